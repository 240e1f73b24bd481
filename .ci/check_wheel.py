"""Build the wheel, install it outside the checkout, and use it from an empty folder."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tests.driving import Server, chromium, open_page, wait_until_idle  # noqa: E402


def install(folder: Path) -> Path:
    """Dependencies are borrowed from this environment, but its editable install is not."""
    subprocess.run([sys.executable, "-m", "build", "-q", "--wheel", "-o", folder, ROOT], check=True)
    venv.create(folder / "venv", with_pip=True)
    (packages,) = folder.glob("venv/lib/*/site-packages")
    (wheel,) = folder.glob("*.whl")
    subprocess.run([folder / "venv/bin/pip", "install", "-q", "--no-deps", wheel], check=True)
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "venv/bin"


with tempfile.TemporaryDirectory() as scratch:
    scripts, home = install(Path(scratch)), Path(scratch, "home")
    os.chdir(scratch)
    os.environ["RECSYS_HOME"] = str(home)
    where = "import recsys_core; print(recsys_core.__file__)"
    assert scratch in subprocess.check_output([scripts / "python", "-c", where], text=True)
    command = [scripts / "recsys", "compare", "shop:5000", "--models", "mf", "--json"]
    assert json.loads(subprocess.check_output(command))["runs"][0]["status"] == "finished"
    subprocess.run([scripts / "recsys", "report"], check=True)
    with Server(home, command=[scripts / "recsys"]) as server, chromium() as browser:
        page = open_page(browser, f"{server.url}/?data=toy&models=mf")
        wait_until_idle(page, finished=1)
        page.wait_for_selector(".arena-chart .line")
        assert page.evaluate("getComputedStyle(document.documentElement).fontSize") == "15px"
print("The installed wheel works.")
