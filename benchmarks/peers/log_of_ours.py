"""Everyone's top ten from item kNN and from iALS, refitted on a whole log, as a user gets them."""

import json
import os
import sys
import time
from tempfile import TemporaryDirectory

import recsys_core as rc


def report(split_dir: str, **_: object) -> dict[str, float]:
    data, found = rc.load(split_dir), {}
    result = rc.compare(data, {"item-knn": {}, "ials": {"epochs": 2}}, split="random")
    for name, key in ("knn lists", "item-knn"), ("vector lists", "ials"):
        model = result[key].refit()
        began = time.perf_counter()
        lists = model.recommend(data.catalogue.user_ids, 10)
        found[name] = time.perf_counter() - began
        if len(lists) != 10 * data.summary.users or lists["fallback"].any():
            raise AssertionError("Some user has no list of their own.")
    return found


if __name__ == "__main__":
    with TemporaryDirectory() as home:
        os.environ["RECSYS_HOME"] = home
        print("\n" + json.dumps(report(**json.load(sys.stdin))))
