"""The record of how `samples/` was made, by release 1.1.0. Never run it again.

python -m tests.releases.v1_1_0.write_samples
"""

import io
import json
import os
import shutil
import zipfile
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd

import recsys_core as rc
from recsys_core.cli.main import main
from recsys_core.experiments.request import Request
from recsys_core.store.selections import Selection
from recsys_core.store.store import Store
from recsys_core.training import loop
from recsys_core.training.records import Point
from recsys_core.workers.recording import attempt, train_here
from tests.releases.v1_1_0.frozen import SAMPLES, answers_of, load

BROWSER = "0123456789abcdef0123456789abcdef"
SMALL = {"factors": 4, "epochs": 2, "device": "cpu"}
RANKERS = ["recent", "buy-again", "item-knn", "rp3beta", "ease", "ials", "lightgcn", "sasrec", "mf"]
CLICKERS = ["logistic", "fm", "bayes-fm", "dcn-v2", "deepfm", "lightgbm"]
COMPARISONS = {
    "log": SMALL | {"models": RANKERS, "repeat_items": "include"},
    "clicks": SMALL | {"models": CLICKERS, "layers": [4]},
}
STOPPED = SMALL | {"models": ["deepfm"], "layers": [3], "epochs": 5, "patience": 0}
CHECKPOINT_EPOCH = 2


def write_sources():
    lots, rows = np.random.default_rng(0), 900
    user = lots.integers(40, size=rows)
    item = np.where(lots.random(rows) < 0.7, 10 * (user % 3), 0) + lots.integers(10, size=rows)
    log = {"user": [f"C{n}" for n in user], "item": [f"P{n}" for n in item]}
    log["event"] = lots.choice(["view", "cart", "purchase"], rows)
    log["time"] = pd.date_range("2024-01-01", periods=rows, freq="3h")
    pd.DataFrame(log).to_csv(SAMPLES / "log.csv", index=False)
    items = {"item": [f"P{n}" for n in range(30)], "title": [f"Café № {n}" for n in range(30)]}
    items["category"] = np.repeat(["Audio", "Garden", "Toys"], 10)
    pd.DataFrame(items).to_csv(SAMPLES / "items.csv", index=False)
    site, price = lots.choice(["a", "b", "c"], rows), lots.gamma(2, 10, rows).round(2)
    clicked = (lots.random(rows) < 0.2 + 0.4 * (site == "a") + 0.3 * (price < 12)).astype(int)
    table = {"clicked": clicked, "site": site, "price": price, "hour": lots.integers(24, size=rows)}
    pd.DataFrame(table).to_csv(SAMPLES / "clicks.csv", index=False)


def printed(*arguments):
    with redirect_stdout(io.StringIO()) as output:
        assert main([*arguments, "--json"]) == 0
    return json.loads(output.getvalue())


def stop_part_way(store, data):
    plan = Request.of(data.summary, STOPPED).plans()[0]

    def trainer(*job):
        for step in train_here(*job):
            yield step
            if isinstance(step, Point) and step.values["epoch"] == CHECKPOINT_EPOCH + 1:
                store.stop([plan.id])
                return

    store.enqueue([plan])
    with patch.multiple(loop, CHECKPOINT_SECONDS=0, TRAINING_PER_CHECKPOINT=0):
        assert attempt(store, store.claim(plan.id), trainer) is None
    return plan.id


def fill(store):
    expected = {"comparisons": {}, "model_files": {}}
    for name, call in COMPARISONS.items():
        result = rc.compare(load(name), **call)
        assert set(result.table["status"]) == {"finished"}, result.table
        expected["comparisons"][name] = {"call": call, "ids": result.table["id"].tolist()}
        for key in call["models"]:
            model = result[key].refit()
            model.save(SAMPLES / f"{key}.safetensors")
            run = next(run for run in printed("runs") if run["refit_of"] == model.refit_of)
            about = {"data": name, "run": run["id"], "refit_of": model.refit_of}
            expected["model_files"][key] = about | {"answers": answers_of(model, name)}

    log = load("log")
    scores = rc.split(log, repeat_items="include").test[["user", "item"]].drop_duplicates()
    brought = {"Production": scores.assign(score=1.0)}
    rc.compare(log, ["popular"], repeat_items="include", predictions=brought)
    stopped = stop_part_way(store, load("clicks"))
    expected["stopped"] = {"call": STOPPED, "id": stopped, "checkpoint_epoch": CHECKPOINT_EPOCH}

    shown = store.runs(expected["comparisons"]["log"]["ids"])
    (mf,), (ease,) = ([run for run in shown if run.plan.model == key] for key in ("mf", "ease"))
    setup = {"data": log.summary.key, "models": "mf", "repeat_items": "include"}
    setup |= {"factors": "4", "epochs": "2"}
    selection = Selection(store, BROWSER)
    selection.record(mf.plan.protocol_key, setup, [mf.id])
    selection.add([ease.id])
    selection.remember(setup)
    store.annotate(ease.id, "The <favourite>", "Größer später")
    expected["browser"] = {"id": BROWSER, "names": ["MF", "The <favourite>"]}

    binned = rc.compare(load("clicks"), ["fm"], **SMALL | {"seed": 5})
    (run,) = (run for run in printed("runs") if run["id"] == binned.table["id"][0])
    expected["bin"] = {"id": store.bin.delete_runs([run["id"]]).id, "run": run}
    return expected | {"runs": printed("runs")}


if __name__ == "__main__":
    assert rc.__version__ == "1.1.0"
    SAMPLES.mkdir()
    write_sources()
    with TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        os.environ["RECSYS_HOME"] = str(home)
        store = Store()
        text = json.dumps(fill(store), ensure_ascii=False, allow_nan=False)
        store.database.query("PRAGMA wal_checkpoint(TRUNCATE)")
        left_out = shutil.ignore_patterns("*-wal", "*-shm", "reserve")
        copy = shutil.copytree(home, Path(scratch, "copy"), ignore=left_out)
        shutil.make_archive(SAMPLES / "store", "zip", copy)
    (SAMPLES / "expected.json").write_text(text + "\n", "utf-8")
    with zipfile.ZipFile(SAMPLES / "store.zip") as archive:
        contents = [archive.read(name) for name in archive.namelist()]
    for content in contents + [path.read_bytes() for path in SAMPLES.iterdir()]:
        assert not any(os.fsencode(path) in content for path in (scratch, Path.cwd()))
