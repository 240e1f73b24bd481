"""A store that a release wrote must open, whole, in every later one.

Never write a released sample again. Run as a script, this writes one for a new schema version.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest

import recsys_core as rc
from recsys_core.charts.report import render_report
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.store.database import MIGRATIONS
from recsys_core.store.selections import Selection
from recsys_core.store.store import Store

SAMPLES = Path(__file__).parent / "samples"


def contents(store):
    runs = store.all_runs()
    finished = [run for run in runs if run.finished]
    return {
        "runs": [
            [run.id, run.label, run.note, run.status, run.result.get("test"), store.curve(run.id)]
            for run in runs
        ],
        "lists": [recommender_of(store, r).recommend("C1", 3)["item"].tolist() for r in finished],
        "rows": store.datasets.dataset(runs[0].plan.dataset).to_frame().head(3).to_csv(),
        "selection": Selection(store, "a browser").hidden_by_run(runs[0].plan.protocol_key),
        "setup": Selection(store, "a browser").last_setup(),
        "best": Leaderboard.of(store, runs).verdict.best,
    }


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("*.zip")), ids=lambda path: path.stem)
def test_a_released_store_opens_whole(sample, home):
    shutil.unpack_archive(sample, home)
    store = Store(home)
    assert contents(store) == json.loads(sample.with_suffix(".json").read_bytes())
    assert "My &lt;run&gt;" in render_report(Leaderboard.of(store, store.all_runs()))


def write_sample(path):
    with tempfile.TemporaryDirectory() as home:
        os.environ["RECSYS_HOME"] = home
        small = {"factors": 4, "layers": [4], "epochs": 3, "features": "all"}
        ids = rc.compare("shop:400", ["mf", "nfm"], **small).table["id"]
        rc.compare("shop:400", ["mf"], optimizer="sgd", learning_rate=1000)
        store = Store()
        store.annotate(ids[0], "My <run>", "A note")
        Selection(store, "a browser").add(ids, hidden=True)
        Selection(store, "a browser").remember({"factors": "4"})
        path.with_suffix(".json").write_text(json.dumps(contents(store)) + "\n")
        store.database.query("PRAGMA wal_checkpoint(TRUNCATE)")
        shutil.make_archive(path, "zip", home)


if __name__ == "__main__":
    SAMPLES.mkdir(exist_ok=True)
    write_sample(SAMPLES / f"store-{len(MIGRATIONS)}")
