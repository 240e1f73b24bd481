"""Training speed beside other libraries, like for like.

python -m benchmarks.speed FOLDER [--gowalla DIR] [--only PART ...] [--repeats N] [--threads N ...]

FOLDER keeps the splits and the peers' environments. Each side runs in a fresh process, with the
same threads, stopwatch and judge. A row fails if two sides that should be alike differ in size.
"""

import argparse
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from benchmarks import splits
from benchmarks.contests import Referee, as_table
from benchmarks.peers import setups
from benchmarks.peers.environments import CORES
from recsys_core.workers.warm_up import warm_up

GOWALLA_HELP = "a folder with Gowalla's train, valid and test files of user and item"
# A title, the contests, what is measured, and on how many threads.
PARTS = {
    "rates": ("Rows per second on MovieLens-100K", setups.RATES, Referee.rate, 1),
    "hashed": ("Rows per second with hashed ids", setups.HASHED_RATES, Referee.rate, 1),
    "goals": ("Time to a validation figure", setups.GOALS, Referee.time_to_goal, CORES),
    "starts": ("Time to the end of the first epoch", setups.STARTS, Referee.start, CORES),
    "gowalla": ("Ranking on Gowalla", setups.GOWALLA_GOALS, Referee.time_to_goal, CORES),
}


def tables(
    folder: Path,
    gowalla: Path | None,
    repeats: int = 3,
    only: Collection[str] = PARTS,
    thread_counts: Sequence[int] | None = None,
) -> Iterator[str]:
    """One for each part, as soon as it is measured."""
    warm_up()  # a cold start reads the compiled kernels from disk, as it does after `make run`
    for part in only:
        title, contests, measure, usual_threads = PARTS[part]
        if not (split := _split_for(part, folder, gowalla)):
            yield f"{title}: not measured without --gowalla.\n"
            continue
        referee, rows = Referee(split, folder / "peers", repeats), []
        for contest in contests:
            usual = sorted({1, CORES}) if contest.headline else [usual_threads]
            for threads in thread_counts or usual:
                rows += measure(referee, contest, threads)
        yield f"{title}\n\n{as_table(rows)}\n"


def _split_for(part: str, folder: Path, gowalla: Path | None) -> Path | None:
    if part == "gowalla":
        return gowalla
    return splits.many_ids(folder) if part == "hashed" else splits.movielens(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--gowalla", type=Path, help=GOWALLA_HELP)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--threads", type=int, nargs="+", help="for both sides of every row")
    given = parser.parse_args()
    for table in tables(given.folder, given.gowalla, given.repeats, given.only, given.threads):
        print(table, flush=True)


if __name__ == "__main__":
    main()
