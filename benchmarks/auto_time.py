"""Whether `recsys auto` keeps to its time, from its launch to its end, and what it gets judged.

python -m benchmarks.auto_time [--data FILE] [--seconds 60] [other flags of `recsys auto`]

Without FILE it takes the generated log of two million rows. The store starts empty. Compiling the
kernels is on no clock, so take the second run after an installation.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.large_log import written


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--data")
    parser.add_argument("--seconds", default="60")
    given, flags = parser.parse_known_args()
    with TemporaryDirectory() as folder:
        data = given.data or written(Path(folder), "large")
        words = ["auto", data, "--seconds", given.seconds, "--json", *flags]
        environment = os.environ | {"RECSYS_HOME": str(Path(folder, "home"))}
        began = time.perf_counter()
        printed = subprocess.check_output(
            [sys.executable, "-m", "recsys_core", *words], env=environment
        )
        seconds, found = time.perf_counter() - began, json.loads(printed)
    print(f"{seconds:.1f} s of {given.seconds}. {found['verdict']['text']}\n\nTried:")
    for trial in found["tried"]:
        if trial["seconds"]:
            label, outcome, score, *_ = trial.values()
            print(f"  {label}: {outcome}, {score and round(score, 4)}, {trial['seconds']:.1f} s")
    print("Tested:")
    for run in found["runs"]:
        print(f"  {run['label']}:", *(f"{n} {v:.4f}" for n, v in [*run["test"].items()][:1]))


if __name__ == "__main__":
    main()
