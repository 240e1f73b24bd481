"""How often a basket's list holds a line that was hidden from a held-out order.

python -m benchmarks.baskets LOG [--task TASK] [--cutoff DATE --test-cutoff DATE] [--settings]

An order is one user's held-out rows at one time, or with --whole-period all of them. Of ratings,
only likes count. --settings compares the item kNN's settings, on the validation rows.
"""

import argparse
import os
import time
import warnings
from dataclasses import replace
from itertools import product
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd

import recsys_core as rc
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.serving import inner_knn
from recsys_core.serving.filters import Filter
from recsys_core.serving.lists import ListRules
from recsys_core.serving.new_user import basket_list
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.splits.holdout import TEST, VALID, hold_out
from recsys_core.store.store import Store

K, MOST_ORDERS, RESAMPLES = 10, 3000, 2000
NEIGHBOURS, SHRINKAGES = (10, 20, 50, 100), (0.0, 5.0, 20.0)


def orders_of(events: pd.DataFrame, trained: TrainedModel, whole_period: bool) -> pd.DataFrame:
    """user, basket, hidden. The hidden item may be one that no model has seen."""
    if not trained.scale.task.ranks:
        events = events[events["rating"] >= trained.ratings.liked_from]
    random, ids = np.random.default_rng(0), np.array(trained.catalogue.item_ids)
    groups = events.groupby(["user"] if whole_period else ["user", "time"])["item"]
    drawn = ((key[0], ids[random.permutation(items.unique())].tolist()) for key, items in groups)
    rows = [(user, items[1:], items[0]) for user, items in drawn if len(items) > 1]
    orders = pd.DataFrame(rows, columns=["user", "basket", "hidden"])
    return orders.sample(min(len(orders), MOST_ORDERS), random_state=0)


def basket_hits(trained: TrainedModel, orders: pd.DataFrame) -> np.ndarray:
    rules = ListRules(trained, K, None, None, Filter())
    lists = (set(basket_list(rules, basket)[0]["item"]) for basket in orders["basket"])
    return np.array([item in top for item, top in zip(orders["hidden"], lists, strict=True)])


def one_list_hits(trained: TrainedModel, orders: pd.DataFrame) -> np.ndarray:
    """Of the list that a stranger gets, less the basket."""
    length = K + orders["basket"].map(len).max()
    best = basket_list(ListRules(trained, length, None, None, Filter()), [])[0]["item"].tolist()
    lists = ([item for item in best if item not in own][:K] for own in map(set, orders["basket"]))
    return np.array([item in top for item, top in zip(orders["hidden"], lists, strict=True)])


def report(hits: dict[str, np.ndarray], users: pd.Series) -> None:
    """Each gap is from the first, with a 95% interval that resamples users."""
    user = pd.factorize(users)[0]
    drawn = np.random.default_rng(0).integers(user.max() + 1, size=(RESAMPLES, user.max() + 1))
    first, counts = next(iter(hits.values())), np.bincount(user)[drawn].sum(1)
    print(f"{len(users):,} orders of {user.max() + 1:,} users. Hit rate@{K}:")
    for name, own in hits.items():
        gaps = np.bincount(user, own.astype(int) - first)[drawn].sum(1) / counts
        low, high = np.percentile(gaps, [2.5, 97.5])
        print(f"{name:50} {own.mean():.3f} ({low:+.3f} to {high:+.3f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log")
    parser.add_argument("--models", default="popular,buy-again")
    parser.add_argument("--task", default="ranking")
    for name in "--cutoff", "--test-cutoff", "--split":
        parser.add_argument(name)
    for name in "--settings", "--whole-period":
        parser.add_argument(name, action="store_true")
    options = vars(parser.parse_args())
    compares_settings, whole_period = options.pop("settings"), options.pop("whole_period")
    warnings.simplefilter("ignore", UserWarning)
    data, keys = rc.load(options.pop("log")), options["models"].split(",")
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["RECSYS_HOME"] = home
        table, store = rc.compare(data, device="cpu", **options).table, Store()
        runs = [store.find(table.set_index("model").loc[key, "id"]) for key in keys]
        models = {run.label: recommender_of(store, run)._trained for run in runs}
    holdout, last = hold_out(data, runs[0].plan.protocol), models[runs[-1].label]
    events = holdout.events[holdout.part == (VALID if compares_settings else TEST)]
    orders = orders_of(events, last, whole_period)
    hits = {f"{label}, one list": one_list_hits(each, orders) for label, each in models.items()}
    if compares_settings:
        for count, shrinkage in product(NEIGHBOURS, SHRINKAGES):
            with patch.dict(inner_knn.SETTINGS["basket"], neighbours=count, shrinkage=shrinkage):
                name = f"{count} neighbours, shrinkage {shrinkage:g}"
                hits[name] = basket_hits(replace(last), orders)
    else:
        began = time.process_time()
        size = sum(array.nbytes for array in inner_knn.knn_arrays(last).values())
        print(f"The kNN inside: {time.process_time() - began:.1f} s of CPU, {size / 1e6:.1f} MB.")
        hits |= {f"{label}, basket": basket_hits(each, orders) for label, each in models.items()}
    report(hits, orders["user"])


if __name__ == "__main__":
    main()
