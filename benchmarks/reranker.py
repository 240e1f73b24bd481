"""The reranker beside the simple rules: its test figure, its time and memory, and one user's list.

python -m benchmarks.reranker [--data FILE] [other flags of `recsys compare`]

Without FILE it takes the generated log of two million rows. The store starts empty, and time and
memory are those of the whole command, which also reads the file and trains the rules.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

import recsys_core as rc
from benchmarks.large_log import written
from benchmarks.memory import MemoryWatch
from benchmarks.targets import Target, with_targets

USERS = 300


def recsys(*words: object) -> list[str]:
    return [sys.executable, "-m", "recsys_core", *map(str, words)]


def compare(data: object, flags: list[str]) -> tuple[dict, dict[str, float]]:
    began, used = time.perf_counter(), sum(os.times()[2:4])
    command = recsys("compare", data, "--models", "reranker", "--json", *flags)
    process = psutil.Popen(command, stdout=subprocess.PIPE)
    with MemoryWatch(process) as memory:
        printed = process.communicate()[0]
    costs = {"seconds": time.perf_counter() - began, "CPU seconds": sum(os.times()[2:4]) - used}
    return json.loads(printed), costs | {"GB": max(memory.together) / 1e9}


def milliseconds(path: Path) -> dict[str, float]:
    """Of `recommend`, for users drawn evenly and for the one with the most items."""
    model = rc.load_model(path)
    ids, lengths = model._trained.catalogue.user_ids, np.diff(model._trained.history.seen.indptr)

    def one(code: int) -> float:
        began = time.perf_counter()
        model.recommend(ids[code])
        return 1000 * (time.perf_counter() - began)

    drawn = np.random.default_rng(0).choice(np.flatnonzero(lengths), 1 + USERS)
    median, slow = np.percentile([*map(one, drawn)][1:], [50, 99])
    busiest = np.median([one(lengths.argmax()) for _ in range(20)])
    return {"ms, median": median, "ms, 99th percentile": slow, "ms, busiest user": busiest}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--data")
    given, flags = parser.parse_known_args()
    with TemporaryDirectory() as folder:
        os.environ["RECSYS_HOME"], path = str(Path(folder, "home")), Path(folder, "m.safetensors")
        found, figures = compare(given.data or written(Path(folder), "large"), flags)
        (run,) = (run for run in found["runs"] if run["model"] == "reranker")
        subprocess.check_output(recsys("export", run["id"], "--no-refit", "--output", path))
        figures |= {"file, MB": path.stat().st_size / 1e6} | milliseconds(path)
    print(found["verdict"]["text"])
    figures |= {"test NDCG@10": run["test"]["ndcg@10"]}
    targets = [
        Target("One user's list, 99th percentile", figures["ms, 99th percentile"], 10, " ms"),
        Target("Memory", figures["GB"], 4, " GB"),
    ]
    print(with_targets({name: round(value, 4) for name, value in figures.items()}, targets))


if __name__ == "__main__":
    main()
