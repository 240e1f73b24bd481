import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from recsys_core.cli.main import parse

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def code_in(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize("page", ["cli-and-python", "serving"])
def test_the_python_examples_run(tmp_path, monkeypatch, page):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in code_in(f"docs/{page}.md", "python"):
        exec(example.replace('"shop"', '"shop:4000"').replace("seconds=60", "seconds=1"), names)
    assert len(names["model"].recommend("C1")) == 10


@pytest.mark.slow
def test_the_walkthrough_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lots, products = np.random.default_rng(0), [*(f"P{n}" for n in range(60)), "POSTAGE"]
    orders = {"customer": [f"C{n % 80}" for n in range(900)], "product": lots.choice(products, 900)}
    times = pd.date_range("2024-01-01", periods=900, freq="h")
    pd.DataFrame(orders | {"time": times}).to_csv("orders.csv", index=False)
    categories = lots.choice(["Kitchen", "Toys"], len(products))
    pd.DataFrame({"product": products, "category": categories}).to_csv("products.csv", index=False)
    names = {}
    exec("".join(code_in("docs/walkthrough.md", "python")).replace("=60", "=1"), names)
    assert names["model"].refit_of == names["result"].verdict.best


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page, mine):
    text = page.read_text("utf-8")
    for line in re.findall(r"^recsys (.*?)(?: +#.*)?$", text, re.MULTILINE):
        assert parse(line.split()).command
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target


def test_every_file_that_the_architecture_names_exists():
    text = (ROOT / "docs/architecture.md").read_text("utf-8")
    named = set(re.findall(r"`([a-z_/]+(?:\.py|\.js|\.json|/))`", text))
    assert len(named) > 20
    assert {
        n for n in named if not (ROOT / n).exists() and not (ROOT / "recsys_core" / n).exists()
    } == set()
