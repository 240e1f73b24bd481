"""Set up .venv with the tested versions. `make run` calls this, and Python 3.7 can still read it.

On Linux with no NVIDIA driver, PyTorch's CPU build is tried first, which saves gigabytes of CUDA.
TORCH_INDEX names another index to take it from, or none if it is empty.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CPU_INDEX = "https://download.pytorch.org/whl/cpu"


def supported_pythons() -> list[str]:
    project = (ROOT / "pyproject.toml").read_text("utf-8")
    low, high = re.findall(r'requires-python = ">=3\.(\d+),<3\.(\d+)"', project)[0]
    return [f"3.{minor}" for minor in range(int(low), int(high))]


def check_python(version: str) -> None:
    supported = supported_pythons()
    if version not in supported:
        found = [f"python{each}" for each in supported if shutil.which(f"python{each}")]
        remedy = f"Try: make run PYTHON={found[-1]}" if found else "Install one of those first."
        sys.exit(
            f"Recsys Arena needs Python {supported[0]} to {supported[-1]}, and this is {version}. "
            + remedy
        )


def torch_index(pip_config: str) -> str:
    """Empty where the usual build is right, or where pip has been told where its packages are."""
    has_gpu = shutil.which("nvidia-smi") or Path("/dev/nvidiactl").exists()
    has_own_source = re.search(r"index-url|find-links|no-index", pip_config)
    usual = "" if sys.platform != "linux" or has_gpu or has_own_source else CPU_INDEX
    return os.environ.get("TORCH_INDEX", usual)


def install(python: Path) -> None:
    pip = [str(python), "-m", "pip"]
    index = torch_index(subprocess.check_output([*pip, "config", "list"], text=True))
    if index:
        torch = re.findall(r"torch==\S+", (ROOT / "requirements.txt").read_text("utf-8"))
        alone = ["--no-deps", "--retries", "1", "--index-url", index, *torch]
        if subprocess.call([*pip, "install", "--quiet", *alone]):
            print("PyTorch's CPU build is out of reach, so the larger one is installed.")
    subprocess.check_call([*pip, "install", "--quiet", "-r", "requirements.txt", "-e", "."])


if __name__ == "__main__":
    check_python("{}.{}".format(*sys.version_info))
    os.chdir(ROOT)
    print("Installing into .venv. This takes a few minutes, once.", flush=True)
    venv.create(".venv", with_pip=True, symlinks=os.name != "nt")
    own = Path(".venv", "Scripts/python.exe" if os.name == "nt" else "bin/python")
    install(own)
    print("Compiling the training code, so that no start has to.", flush=True)
    subprocess.check_call([str(own), "-m", "compileall", "-q", "recsys_core"])
    warm_up = "from recsys_core.workers.warm_up import warm_up; warm_up()"
    subprocess.check_call([str(own), "-c", warm_up])
