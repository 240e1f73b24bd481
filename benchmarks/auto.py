"""`auto` beside every single model at its defaults, on one core.

python -m benchmarks.auto DATA [--seconds 60] [--task TASK] [--label-column NAME]
"""

import argparse
import os
import time
from tempfile import TemporaryDirectory

import recsys_core as rc
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.request import Request
from recsys_core.metrics import direction
from recsys_core.store.store import Store


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--models", help="the single models to set beside it; by default all")
    for name in "--task", "--split", "--label-column":
        parser.add_argument(name)
    given = parser.parse_args()
    data = rc.load(given.data, **{"label_column": given.label_column} if given.label_column else {})
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["RECSYS_HOME"] = home
        began = time.monotonic()
        options = {"task": given.task, "split": given.split}
        found = rc.auto(data, given.seconds, **options)
        print(f"auto took {time.monotonic() - began:.1f} s\n{found!r}\n", flush=True)
        request = Request.of(data.summary, options, every_model=True)
        singles = rc.compare(data, given.models or request.models, **options).table
        metric = request.protocol.task.metric
        # The best on test, which is the hardest to match.
        best = singles.loc[(direction(metric) * singles[f"test_{metric}"]).idxmax()]
        pair = Leaderboard(
            Store(), data.summary, request.protocol, [found.verdict.best, best["id"]]
        )
        print(singles[["label", f"valid_{metric}", f"test_{metric}", "train_seconds"]].to_string())
        for standing in pair.verdict.standings:
            print(standing.label, standing.test[metric], "less the leader:", standing.from_leader)


if __name__ == "__main__":
    main()
