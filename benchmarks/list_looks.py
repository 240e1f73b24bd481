"""How the test lists of a log look, and the CPU time that measuring that adds to each run.

python -m benchmarks.list_looks LOG [--cutoff DATE --test-cutoff DATE] [--repeat-items exclude]
"""

import argparse
import os
import time
import warnings
from collections.abc import Callable
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import recsys_core as rc
from recsys_core.evaluation import ranking_evaluator
from recsys_core.metrics.metric import METRICS
from recsys_core.tasks.ranking import LOOKS

spent: list[float] = []


def timed(work: Callable[..., Any]) -> Callable[..., Any]:
    def call(*given: Any) -> Any:
        began = time.thread_time()
        found = work(*given)
        spent.append(time.thread_time() - began)
        return found

    return call


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log")
    parser.add_argument("--models", default="popular,recent,ease,ials")
    for name in "--items", "--cutoff", "--test-cutoff", "--repeat-items":
        parser.add_argument(name)
    options = vars(parser.parse_args())
    warnings.simplefilter("ignore", UserWarning)
    data = rc.load(options.pop("log"), items=options.pop("items"))
    steps: dict[str, Any] = {
        name: timed(getattr(ranking_evaluator, name)) for name in ("shown", "about_looks")
    }
    formulas = {name: (METRICS[name][0], timed(METRICS[name][1])) for name in LOOKS}
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as home,
        patch.multiple(ranking_evaluator, **steps),
        patch.dict(METRICS, formulas),
    ):
        os.environ["RECSYS_HOME"] = home
        result = rc.compare(data, task="ranking", device="cpu", **options)
        board, table = result._board, result.table
        names = [f"test_{name}@10{end}" for name in LOOKS for end in ("", "_low", "_high")]
        shown = ["label", "test_ndcg@10", *(name for name in names if name in table)]
        print(table[shown].round(3).to_string(index=False))
        print(*board.looks.terms(), *board.looks.notes, sep="\n")
        runs = {run.id for run in (*board.runs, *board.rules)}
        print(f"{1000 * sum(spent) / len(runs):.0f} ms of CPU time for each of {len(runs)} runs")


if __name__ == "__main__":
    main()
