import re
import shlex
from pathlib import Path

import pytest

from examples import make_orders
from recsys_core.cli.main import parse
from scripts import reference_tables

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
GUIDE = ["first-race", "your-own-data", "verdict", "shipping", "hosting"]
CODE_BLOCK = re.compile(r"```.*?```", re.DOTALL)

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def code_in(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def run_examples(*pages):
    """On small data and for a short time. Gives the names that they define."""
    names = {}
    for page in pages:
        for example in code_in(f"docs/{page}.md", "python"):
            quick = re.sub(r'"(shop|movielens-small)"', '"shop:4000"', example)
            exec(quick.replace("seconds=60", "seconds=1"), names)
    return names


def prose_of(page):
    return CODE_BLOCK.sub("", page.read_text("utf-8"))


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.slow
@pytest.mark.parametrize("page", ["python", "serving"])
def test_the_python_examples_run(tmp_path, monkeypatch, page):
    monkeypatch.chdir(tmp_path)
    assert len(run_examples(f"reference/{page}")["model"].recommend("C1")) == 10


@pytest.mark.slow
def test_the_example_of_predictions_runs():
    assert run_examples("reference/predictions")["scores"]["score"].notna().any()


@pytest.mark.slow
def test_the_guide_runs_and_its_story_holds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_orders.write(tmp_path)
    names = run_examples(*(f"guide/{page}" for page in GUIDE))
    data, result, model = names["data"], names["result"], names["model"]
    reading = f"{data}\n{data.to_dict()['dropped']}\n"
    assert reading in code_in("docs/guide/your-own-data.md", "text")
    assert (result.table["from_baseline_low"] > 0).all() and result.verdict.tied_with
    quoted = [" ".join(each.split()) for each in code_in("docs/guide/verdict.md", "text")]
    assert names["rc"].ab_test_size(data).text in quoted
    assert model.refit_of == result.verdict.best
    assert model.recommend("C9999")["item"][0] == "POSTAGE"
    assert (tmp_path / "model.onnx").exists()


@every_page
def test_commands_parse(page, mine):
    for line in re.findall(r"^recsys (.*)", page.read_text("utf-8").replace("\\\n", ""), re.M):
        assert parse(shlex.split(line, comments=True)).command


@every_page
def test_links_and_their_anchors_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_the_readme_links_every_page():
    linked = set(re.findall(r"\]\(([^)#]+)", prose_of(ROOT / "README.md")))
    assert {page.relative_to(ROOT).as_posix() for page in PAGES} - linked == {"README.md"}


def test_every_screenshot_is_small_and_shown_with_a_description():
    guide = "".join(prose_of(ROOT / f"docs/guide/{page}.md") for page in GUIDE)
    shown = set(re.findall(r"!\[[^\]]+\]\(\.\./images/(.+?)\)", guide))
    sizes = {image.name: image.stat().st_size for image in ROOT.glob("docs/images/*.png")}
    assert shown == set(sizes)
    assert max(sizes.values()) < 150_000


def test_the_tables_of_options_are_up_to_date():
    """Not that of the models' own settings, so that a new model needs no edit of the docs."""
    page = reference_tables.PAGE.read_text("utf-8")
    fresh = reference_tables.with_tables(page, reference_tables.shared_tables())
    assert page == fresh, "run python -m scripts.reference_tables"


def test_every_file_that_the_architecture_names_exists():
    text = (ROOT / "docs/architecture.md").read_text("utf-8")
    named = set(re.findall(r"`([a-z_/]+(?:\.py|\.js|\.json|/))`", text))
    assert len(named) > 20
    assert {
        n for n in named if not (ROOT / n).exists() and not (ROOT / "recsys_core" / n).exists()
    } == set()
