"""Install outside the checkout, from a wheel and from a git URL, and use it from an empty folder.

With --lowest it installs once, each dependency at its lower bound, and also tests the core.
"""

import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tests.driving import Server, chromium, open_page, wait_until_idle  # noqa: E402

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
# sentence-transformers is large, and has lower bounds of its own above ours.
EXTRAS = {
    n: of for n, of in PROJECT["optional-dependencies"].items() if n != "sentence-transformers"
}
SCRIPTS = Path("venv/bin")
TESTED_AT_LOWEST = ["test_lower_bounds.py", "test_spreadsheets.py", "cli", "clicks", "data"]
TESTED_AT_LOWEST += ["cells", "readers", "splits", "kernels"]
TESTED_AT_LOWEST += ["evaluation", "models", "scoring", "serving", "store", "training", "ui"]


def install(*wanted: object) -> None:
    subprocess.run([SCRIPTS / "pip", "install", "-q", "-c", "versions.txt", *wanted], check=True)


def lower_bounds() -> str:
    ranges = [*PROJECT["dependencies"], *(each for extra in EXTRAS.values() for each in extra)]
    return "\n".join(re.sub(r">=([\d.]+).*", r"==\1", each) for each in ranges)


def use(home: Path, default_data: str) -> None:
    os.environ["RECSYS_HOME"] = str(home)
    recsys = (SCRIPTS / "recsys").absolute()
    # The first command, so it also compiles the kernels, which must not take the search's time.
    found = subprocess.check_output([recsys, "auto", "shop:5000", "--seconds", "20", "--json"])
    assert {run["status"] for run in json.loads(found)["runs"]} == {"finished"}, found
    subprocess.run([recsys, "report"], check=True)
    with Server(home, command=[recsys]) as server, chromium() as browser:
        page = open_page(browser, f"{server.url}/?models=mf")
        wait_until_idle(page, finished=1)
        page.wait_for_selector(".arena-chart .line")
        assert f"data={default_data}" in page.url and not page.faults
        assert page.evaluate("getComputedStyle(document.documentElement).fontSize") == "15px"


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    is_lowest, pins = "--lowest" in sys.argv, (ROOT / "requirements.txt").read_text("utf-8")
    Path("versions.txt").write_text(lower_bounds() if is_lowest else pins, "utf-8")
    subprocess.run([sys.executable, "-m", "build", "-q", "--wheel", "-o", ".", ROOT], check=True)
    (wheel,) = Path().glob("*.whl")
    sources = {"a wheel": wheel.absolute().as_uri(), "a git URL": f"git+file://localhost{ROOT}"}
    venv.create("venv", with_pip=True)
    choices = ("", "shop"), (f"[{','.join(EXTRAS)}]", "movielens-small")
    ways = list(itertools.product(choices, sources))
    for number, ((extras, default_data), source) in enumerate(ways[-1:] if is_lowest else ways):
        subprocess.run([SCRIPTS / "pip", "uninstall", "-qqy", PROJECT["name"]], check=True)
        install(f"{PROJECT['name']}{extras} @ {sources[source]}")
        use(Path(scratch, f"home-{number}"), default_data)
        print(f"From {source}, with {extras or 'no extras'}, it works.", flush=True)
    if is_lowest:
        install("pytest", "pytest-xdist", "hypothesis", "openpyxl", "playwright", "scikit-learn")
        tests = [f"tests/{each}" for each in TESTED_AT_LOWEST]
        python = (SCRIPTS / "python").absolute()
        subprocess.run([python, "-m", "pytest", "-q", "-n", "2", *tests], cwd=ROOT, check=True)
