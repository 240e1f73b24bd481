"""Loading, splitting and encoding a CSV file of MovieLens-20M's shape, beside pandas.read_csv.

python -m benchmarks.loading [FOLDER] [--repeats N]
"""

import argparse
import multiprocessing
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv

from benchmarks.targets import Target, with_targets
from recsys_core.readers.builtin.shop import generate_shop
from recsys_core.readers.loading import load
from recsys_core.splits.encoding import encode
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import split_dataset

ROWS, USERS, ITEMS = 20_000_000, 138_000, 27_000
FIRST_SECOND, LAST_SECOND = 789_652_004, 1_427_784_002  # 1995 to 2015


def write_csv(path: Path | str, rows: int = ROWS) -> None:
    """Half-star ratings with learnable tastes and long tails, sorted by user as GroupLens's are."""
    share = rows / ROWS
    users, items = max(100, round(USERS * share)), max(100, round(ITEMS * share**0.5))
    coded = generate_shop(rows, users, items).coded
    user, item, stars = (coded[name].to_numpy() for name in ("user", "item", "rating"))
    order = np.argsort(user.astype(np.int64) * items + item)
    random = np.random.default_rng(0)
    half_stars = 2 * stars[order].astype(np.int8) - (random.random(rows) < 0.3)
    columns = {
        "userId": user[order] + 1,
        "movieId": item[order] + 1,
        "rating": pa.array([f"{n / 2:.1f}" for n in range(11)]).take(half_stars),
        "timestamp": random.integers(FIRST_SECOND, LAST_SECOND, rows),
    }
    plain = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
    pyarrow.csv.write_csv(pa.table(columns), path, plain)


def prepare(path: Path) -> None:
    data = load(path)
    encode(split_dataset(data, Protocol.from_options(data.summary, {"split": "random"})), None, ())


def peak_bytes() -> int:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    if sys.platform == "linux":  # where getrusage would count the parent's peak too
        status = Path("/proc/self/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _cost(work: Callable[[Path], object], path: Path) -> dict[str, float]:
    idle, clock, cpu = peak_bytes(), time.perf_counter(), time.process_time()
    work(path)
    return {
        "seconds": time.perf_counter() - clock,
        "cpu_seconds": time.process_time() - cpu,
        "peak_bytes": peak_bytes(),
        "added_bytes": peak_bytes() - idle,
    }


def _in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _measure_file(folder: Path, rows: int, repeats: int) -> dict[str, Any]:
    path = folder / f"ml{rows / 1e6:g}m-shape.csv"
    if not path.exists():
        _in_fresh_process(write_csv, path.with_suffix(".partial"), rows)
        path.with_suffix(".partial").replace(path)
    readers = {"pandas": pd.read_csv, "ours": prepare}
    # In turns, so that a change in the machine's load falls on both.
    turns = [
        {name: _in_fresh_process(_cost, work, path) for name, work in readers.items()}
        for _ in range(repeats)
    ]
    return {"rows": rows, "file_bytes": path.stat().st_size} | {
        name: {figure: median(turn[name][figure] for turn in turns) for figure in costs}
        for name, costs in turns[0].items()
    }


def measure(folder: Path | str, repeats: int = 3, rows: int = ROWS) -> dict[str, Any]:
    """Medians at `rows` and at a tenth of that. The files stay in `folder` for next time."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    small, large = (_measure_file(folder, size, repeats) for size in (rows // 10, rows))

    def growth(figure: str) -> float:
        return large["ours"][figure] / 10 / max(small["ours"][figure], 1e-9)

    return {
        "small": small,
        "large": large,
        "times_pandas": large["ours"]["seconds"] / large["pandas"]["seconds"],
        "time_per_row_growth": growth("seconds"),
        "memory_per_row_growth": growth("added_bytes"),
    }


def report(figures: dict[str, Any]) -> str:
    targets = [
        Target("Time, over that of pandas.read_csv", figures["times_pandas"], 5, "x"),
        Target("Growth of the time per row", figures["time_per_row_growth"], 1.5, "x"),
        Target("Growth of the memory per row", figures["memory_per_row_growth"], 1.5, "x"),
    ]
    return with_targets(figures, targets)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", default=tempfile.gettempdir())
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    print(report(measure(given.folder, given.repeats)))
