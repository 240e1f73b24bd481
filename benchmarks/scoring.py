"""Scoring every test user of Gowalla, beside doing so with NumPy on implicit's vectors.

python -m benchmarks.scoring FOLDER GOWALLA [--repeats N]

FOLDER keeps implicit's environment. GOWALLA holds train, valid and test files of user and item.
"""

import argparse
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.peers.environments import CORES, run_script
from benchmarks.targets import marked

SIDES = ("ours", "implicit")


def measure(gowalla: Path, envs_dir: Path, repeats: int = 3) -> list[dict[str, Any]]:
    """In turns, so that a change in the machine's load falls on both."""
    rows = []
    for threads in sorted({1, CORES}):
        turns = [
            [run_script(s, f"scoring_of_{s}", gowalla, envs_dir, threads=threads) for s in SIDES]
            for _ in range(repeats)
        ]
        if len(users := {report["users"] for turn in turns for report in turn}) > 1:
            raise AssertionError(f"The sides scored different numbers of users: {users}.")
        times = (median(each["seconds"] for each in side) for side in zip(*turns, strict=True))
        rows.append(
            {"threads": threads, "users": users.pop(), **dict(zip(SIDES, times, strict=True))}
        )
    return rows


def as_table(rows: list[dict[str, Any]]) -> str:
    lines = [
        "| Test users scored | Threads | Ours | implicit and NumPy | Target |",
        "|---" * 5 + "|",
    ]
    line = "| {users:,} | {threads} | {ours:.3g} s | {implicit:.3g} s | {target} |"
    for row in rows:
        target = marked("No slower", row["ours"] <= row["implicit"])
        lines.append(line.format(**row, target=target))
    return "\n".join(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("gowalla", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    print(as_table(measure(given.gowalla, given.folder / "peers", given.repeats)))
