"""How far honest models get above the simple rules, and how far those that saw the test rows do.

python -m benchmarks.outside_lists DATA --models A,B [--valid FILE --test FILE] [OPTION=VALUE ...]

Each model is judged honestly. Then its refit on every row is brought back as predictions. The
options are those of `compare`.
"""

import argparse
import os
import warnings
from tempfile import TemporaryDirectory

import pandas as pd

import recsys_core as rc
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.serving.recommender import Recommender
from recsys_core.splits.protocol import Protocol
from recsys_core.store.store import Store

LIST_LENGTH = 100  # which leaves ten when the evaluator has taken a user's own items out


def leaked(model: Recommender, rows: pd.DataFrame, protocol: Protocol) -> pd.DataFrame:
    if protocol.task.ranks:
        lists = model.recommend(rows["user"].unique(), LIST_LENGTH, exclude="nothing")
        return lists[["user", "item", "rank"]]
    if protocol.task.resampled:
        return rows[["row"]].assign(score=model.predict(rows)["score"])
    pairs = rows[["user", "item"]].drop_duplicates()
    return model.predict(pairs["user"], pairs["item"])[["user", "item", "score"]]


def measure(data: object, models: list[str], options: dict[str, str]) -> pd.DataFrame:
    honest, store = rc.compare(data, models, **options), Store()
    protocol = store.runs(honest.table["id"])[0].plan.protocol
    parts = rc.split(data, **options)
    rows = pd.concat([parts.valid, parts.test], ignore_index=True)
    brought = {f"{key}, leaked": leaked(honest[key].refit(), rows, protocol) for key in models}
    table = rc.compare(data, models, predictions=brought, **options).table
    board = Leaderboard.of(store, store.runs(table["id"]))
    runs = dict.fromkeys([*board.rules, *board.runs])
    return pd.DataFrame(
        {"run": run.label, "is flagged": bool(board.doubt(run))}
        | {part: run.result[part].get(board.metric) for part in ("valid", "test")}
        for run in runs
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("options", nargs="*", metavar="OPTION=VALUE")
    parser.add_argument("--models", required=True)
    for name in "--valid", "--test", "--label-column":
        parser.add_argument(name)
    given = vars(parser.parse_intermixed_args())
    options = dict(each.split("=", 1) for each in given.pop("options"))
    source, models = given.pop("data"), given.pop("models").split(",")
    warnings.simplefilter("ignore", UserWarning)
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["RECSYS_HOME"] = home
        table = measure(rc.load(source, **given), models, options)
    print(table.round(4).to_string(index=False))


if __name__ == "__main__":
    main()
