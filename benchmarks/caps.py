"""What a cap costs on a log: in accuracy, in value and in time.

python -m benchmarks.caps LOG [--column NAME] [--limits N ...] [--cutoff DATE --test-cutoff DATE]
"""

import argparse
import os
import time
import warnings
from statistics import median
from tempfile import TemporaryDirectory

import pandas as pd

import recsys_core as rc
from recsys_core.evaluation.figures import finished
from recsys_core.experiments.filter_cost import filter_cost
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.serving.filters import Filter
from recsys_core.store.runs import Run
from recsys_core.store.store import Store

FIGURES = ("ndcg@10", "value@10", "variety@10", "look_alikes@10")
USERS = 200


def measure(store: Store, run: Run, at_most: dict[str, int] | None) -> dict[str, object]:
    cost, model = (
        finished(filter_cost(store, run, Filter(at_most=at_most))),
        recommender_of(store, run),
    )
    users = model._trained.catalogue.user_ids

    def seconds(whose: object) -> float:
        began = time.perf_counter()
        model.recommend(whose, at_most=at_most)
        return time.perf_counter() - began

    row: dict[str, object] = {"model": run.label, "cap": at_most, "short lists": cost.short_lists}
    for name in (name for name in FIGURES if name in cost.filtered.values):
        _, low, high = cost.change(name)
        row[name] = f"{cost.filtered.values[name]:.3f} ({low:+.3f} to {high:+.3f})"
    row["everyone, s"] = seconds(users)
    return row | {"one list, ms": 1000 * median(map(seconds, users[:: 1 + len(users) // USERS]))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log")
    parser.add_argument("--models", default="ease")
    parser.add_argument("--column", default="title")
    parser.add_argument("--limits", type=int, nargs="+", default=[3, 2, 1])
    for name in "--cutoff", "--test-cutoff", "--repeat-items":
        parser.add_argument(name)
    options = vars(parser.parse_args())
    caps = [None, *({options["column"]: limit} for limit in options.pop("limits"))]
    del options["column"]
    warnings.simplefilter("ignore", UserWarning)
    data = rc.load(options.pop("log"))
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["RECSYS_HOME"] = home
        table = rc.compare(data, task="ranking", device="cpu", **options).table
        store = Store()
        runs = store.runs(table.loc[table["model"].isin(options["models"].split(",")), "id"])
        rows = [measure(store, run, at_most) for run in runs for at_most in caps]
    print(pd.DataFrame(rows).round(2).to_string(index=False))


if __name__ == "__main__":
    main()
