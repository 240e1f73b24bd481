"""Top ten lists on Gowalla from our MF, beside implicit's `recommend`.

python -m benchmarks.serving FOLDER GOWALLA [--repeats N] [--threads N ...]

FOLDER keeps implicit's environment. GOWALLA holds train, valid and test files of user and item.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.peers.environments import CORES, run_script
from benchmarks.targets import marked

FACTORS, K = 64, 10
ONE_USER_SECONDS = 0.005
THREADS = sorted({1, CORES})


def measure(
    gowalla: Path, envs_dir: Path, repeats: int = 3, thread_counts: Sequence[int] = THREADS
) -> list[dict[str, Any]]:
    """For each number of threads, both sides' median seconds for everyone and for one user."""

    def timed(side: str, **order: Any) -> dict[str, Any]:
        order |= {"factors": FACTORS, "k": K, "repeats": repeats}
        return run_script(side, f"lists_of_{side}", gowalla, envs_dir, **order)

    rows = []
    for threads in thread_counts:
        ours = timed("ours", threads=threads)
        # It asks for one BLAS thread to train, but its lists may come sooner with more.
        tries = [timed("implicit", threads=threads, blas_threads=n) for n in sorted({1, threads})]
        theirs = {name: min(each[name] for each in tries) for name in ("everyone", "one")}
        rows.append({"threads": threads, "ours": ours, "implicit": theirs})
    return rows


def as_table(rows: list[dict[str, Any]]) -> str:
    lines = ["| Top ten | Threads | Ours | implicit | Ratio | Target |", "|---" * 6 + "|"]
    for row in rows:
        ours, theirs = row["ours"], row["implicit"]
        kinds = (
            (f"All {ours['users']:,} users", "everyone", "s", 1, theirs["everyone"], "1x"),
            ("One user", "one", "ms", 1000, ONE_USER_SECONDS, f"{1000 * ONE_USER_SECONDS:g} ms"),
        )
        for work, name, unit, scale, limit, target in kinds:
            times = (f"{scale * side[name]:.3g} {unit}" for side in (ours, theirs))
            target = marked(target, ours[name] <= limit)
            cells = (work, str(row["threads"]), *times, f"{theirs[name] / ours[name]:.2f}x", target)
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("gowalla", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--threads", type=int, nargs="+", default=THREADS)
    given = parser.parse_args()
    print(as_table(measure(given.gowalla, given.folder / "peers", given.repeats, given.threads)))


if __name__ == "__main__":
    main()
