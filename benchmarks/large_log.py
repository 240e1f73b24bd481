"""Comparing and listing on a generated purchase log of two million rows, beside implicit.

python -m benchmarks.large_log FOLDER [--repeats N] [--log FILE]

FOLDER keeps implicit's environment and the logs. FILE is a log of user_id, item_id and timestamp
to use in place of the largest generated one.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil

from benchmarks.memory import MemoryWatch
from benchmarks.peers.environments import CORES, run_script
from benchmarks.targets import Target, with_targets

ROWS, RARE_ITEMS, BOT_EVENTS = 2_000_000, 500_000, 100_000
TASTES, LOYAL_SHARE = 50, 0.6
YEAR_START, YEAR_SECONDS = 1_704_067_200, 365 * 86_400


def purchases(rows: int) -> pd.DataFrame:
    """Ten rows for each user and forty for each item, with long tails and groups of taste."""
    random, users, items = np.random.default_rng(0), rows // 10, rows // 40
    activity = random.lognormal(sigma=0.9, size=users)
    user = np.arange(users).repeat(1 + random.multinomial(rows - users, activity / activity.sum()))
    sales = np.cumsum((10.0 + np.arange(items)) ** -0.8)
    item = np.searchsorted(sales, random.random(rows) * sales[-1])
    item += (random.random(rows) < LOYAL_SHARE) * (user % TASTES - item % TASTES)
    when = YEAR_START + random.integers(YEAR_SECONDS, size=rows)
    return pd.DataFrame({"user_id": user, "item_id": item, "timestamp": when})


def with_rare_items(log: pd.DataFrame) -> pd.DataFrame:
    rare = log.sample(RARE_ITEMS, random_state=0).index
    log.loc[rare, "item_id"] = log["item_id"].max() + 1 + np.arange(RARE_ITEMS)
    return log


def with_a_bot(log: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([log, log.sample(BOT_EVENTS, random_state=0).assign(user_id=-1)])


LOGS = {
    "small": lambda: purchases(ROWS // 10),
    "large": lambda: purchases(ROWS),
    "rare": lambda: with_rare_items(purchases(ROWS)),
    "bot": lambda: with_a_bot(purchases(ROWS)),
}


def written(folder: Path, name: str) -> Path:
    if not (path := folder / f"log-{name}.csv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        LOGS[name]().sort_values("timestamp").to_csv(path, index=False)
    return path


def compare(log: Path, model: str) -> dict[str, float]:
    """The whole command, from its launch, on an empty store. It trains the simple rules too."""
    with TemporaryDirectory() as home:
        command = [sys.executable, "-m", "recsys_core", "compare", log, "--models", model]
        began, environment = time.perf_counter(), os.environ | {"RECSYS_HOME": home}
        process = psutil.Popen(
            command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        with MemoryWatch(process) as memory:
            if process.wait():
                raise RuntimeError(f"recsys compare failed on {log}.")
        return {"seconds": time.perf_counter() - began, "GB": max(memory.together) / 1e9}


def measure(folder: Path, repeats: int = 3, log: Path | None = None) -> dict[str, dict[str, float]]:
    """Medians. The sides take turns, so that a change in the machine's load falls on both."""
    logs = {name: written(folder, name) for name in LOGS} | ({"large": log} if log else {})

    def lists(side: str) -> dict[str, float]:
        return run_script(side, f"log_of_{side}", logs["large"], folder / "peers", threads=CORES)

    def turn() -> dict[str, dict[str, float]]:
        found = {side: lists(side) for side in ("implicit", "ours")}
        for model, names in ("item-knn", "small large bot"), ("popular", "small large rare"):
            found |= {f"{model}, {name}": compare(logs[name], model) for name in names.split()}
        return found

    turns = [turn() for _ in range(repeats)]
    return {
        row: {name: round(median(each[row][name] for each in turns), 2) for name in figures}
        for row, figures in turns[0].items()
    }


def report(figures: dict[str, dict[str, float]]) -> str:
    ours, theirs, rare = figures["ours"], figures["implicit"], figures["popular, rare"]
    their_knn = theirs["knn fit"] + theirs["knn lists"]
    our_knn = figures["item-knn, large"]["seconds"]
    targets = [Target("Comparing item kNN, over implicit's time", our_knn / their_knn, 1.5, "x")]
    for lists in "knn lists", "vector lists":
        targets.append(Target(f"{lists}, over implicit's", ours[lists] / theirs[lists], 1, "x"))
    for model in "popular", "item-knn":
        small, large = (figures[f"{model}, {size}"]["seconds"] for size in ("small", "large"))
        targets.append(Target(f"{model}, time for ten times the rows", large / small, 15, "x"))
    targets += [
        Target("popular with rare items, time", rare["seconds"], 20, " s"),
        Target("popular with rare items, memory", rare["GB"], 2, " GB"),
    ]
    return with_targets(figures, targets)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--log", type=Path)
    given = parser.parse_args()
    print(report(measure(given.folder.absolute(), given.repeats, given.log)))
