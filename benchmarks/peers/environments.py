"""Create the peers' environments, and run one side's script in a fresh process."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

TORCH = "torch==2.13.0"
PACKAGES = {
    "recbole": [TORCH, "recbole==1.2.1", "numpy<2", "pandas<3", "setuptools<81"],
    "deepctr": [TORCH, "deepctr-torch==0.3.0"],
    "cornac": [TORCH, "cornac==3.0.1"],
    "classic": ["myfm==0.4.0"],
    "topn": ["implicit==0.7.3", "irspack==0.5.2"],
}
# A side that is not named here runs in this project's own environment.
ENVIRONMENT_OF = {
    "recbole": "recbole",
    "deepctr": "deepctr",
    "cornac": "cornac",
    "myfm": "classic",
    "implicit": "topn",
    "irspack": "topn",
}
TITLES = {
    "ours": "Recsys Arena",
    "torch": "Plain PyTorch",
    "recbole": "RecBole",
    "deepctr": "DeepCTR-Torch",
    "cornac": "Cornac",
    "myfm": "myFM",
    "implicit": "implicit",
    "irspack": "irspack",
}
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def python_for(side: str, envs_dir: Path) -> Path:
    """The side's interpreter. Its environment is created if it is missing or out of date."""
    if side not in ENVIRONMENT_OF:
        return Path(sys.executable)
    name = ENVIRONMENT_OF[side]
    folder = envs_dir.absolute() / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    receipt, wanted = folder / "installed.txt", "\n".join(PACKAGES[name])
    if not receipt.exists() or receipt.read_text() != wanted:
        print(f"Installing {TITLES[side]} in {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        install = [python, "-m", "pip", "install", "--quiet", *PACKAGES[name]]
        subprocess.run(install, check=True, stdout=sys.stderr)
        receipt.write_text(wanted)
    return python


def run_script(
    side: str, script: str, split_dir: Path, envs_dir: Path, **order: Any
) -> dict[str, Any]:
    """Hand `order` to a script of this package, and return its report."""
    python = python_for(side, envs_dir)
    threads = {f"{name}_NUM_THREADS": str(order["threads"]) for name in ("OMP", "MKL", "OPENBLAS")}
    environment = os.environ | threads
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # compiling imports would slow its start
    order |= {"split_dir": str(split_dir.absolute()), "launched": time.time()}
    finished = subprocess.run(
        [python, "-m", f"benchmarks.peers.{script}"],
        input=json.dumps(order),
        capture_output=True,
        text=True,
        env=environment,
        cwd=Path(__file__).parents[2],
    )
    if finished.returncode:
        raise RuntimeError(f"{TITLES[side]} failed:\n{finished.stderr[-2000:]}")
    return json.loads(finished.stdout.splitlines()[-1])
