"""Create the peers' environments, and run one trial in one of them."""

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
}
ENVIRONMENT_OF = {"recbole": "recbole", "deepctr": "deepctr", "cornac": "cornac", "myfm": "classic"}
TITLES = {"recbole": "RecBole", "deepctr": "DeepCTR-Torch", "cornac": "Cornac", "myfm": "myFM"}


def python_for(peer: str, envs_dir: Path) -> Path:
    """The peer's interpreter. Its environment is created if it is missing or out of date."""
    name = ENVIRONMENT_OF[peer]
    folder = envs_dir.absolute() / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    receipt, wanted = folder / "installed.txt", "\n".join(PACKAGES[name])
    if not receipt.exists() or receipt.read_text() != wanted:
        print(f"Installing {TITLES[peer]} in {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        install = [python, "-m", "pip", "install", "--quiet", *PACKAGES[name]]
        subprocess.run(install, check=True, stdout=sys.stderr)
        receipt.write_text(wanted)
    return python


def run_trial(peer: str, split_dir: Path, envs_dir: Path, **trial: Any) -> dict[str, Any]:
    """Run `trial.Trial(**trial)` in a fresh process, and return its report."""
    python = python_for(peer, envs_dir)
    threads = {f"{name}_NUM_THREADS": str(trial["threads"]) for name in ("OMP", "MKL", "OPENBLAS")}
    environment = os.environ | threads
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # compiling imports would slow its start
    order = trial | {"split_dir": str(split_dir.absolute()), "launched": time.time()}
    finished = subprocess.run(
        [python, "-m", f"benchmarks.peers.with_{peer}"],
        input=json.dumps(order),
        capture_output=True,
        text=True,
        env=environment,
        cwd=Path(__file__).parents[2],
    )
    if finished.returncode:
        raise RuntimeError(f"{TITLES[peer]} failed:\n{finished.stderr[-2000:]}")
    return json.loads(finished.stdout.splitlines()[-1])
