"""The record of how `samples/` was made. It runs only at commit df15675, release 1.0.0.

It uses that commit's private modules, which later ones do not have. Never run it again: the
samples are worth something only because that release wrote them.

    PYTHONPATH=. python tests/releases/v1_0_0/write_samples.py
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
from recsys_core.runs.board import recommender_of
from recsys_core.runs.planning import Request
from recsys_core.runs.recording import attempt, train_here
from recsys_core.runs.selections import Selection
from recsys_core.runs.store import Store
from recsys_core.ui.draft import Draft

import recsys_core as rc
from recsys_core.cli.main import main
from recsys_core.models import models_for
from recsys_core.training import loop
from recsys_core.training.records import Point

SAMPLES = Path(__file__).parent / "samples"
USERS, ITEMS = 60, 40
BROWSER = "0123456789abcdef0123456789abcdef"

SMALL = {"factors": 4, "layers": [4], "epochs": 3, "batch_size": 64, "learning_rate": 0.02}
COMPARISONS = {
    **{
        task: {"models": models_for(task), "task": task, "features": "all", **SMALL}
        for task in ("rating", "like", "ranking")
    },
    "every setting": {
        "models": ["nfm"],
        "task": "like",
        "threshold": 3,
        "split": "per-user",
        "split_seed": 1,
        "seeds": 2,
        "factors": 3,
        "layers": [6, 3],
        "learning_rate": 0.03,
        "bucket_size": 32,
        "features": ["item.genre", "context.weather"],
        "epochs": 2,
        "batch_size": 128,
        "l2": 0.01,
        "dropout": 0.1,
        "activation": "tanh",
        "batch_norm": True,
        "optimizer": "adagrad",
        "loss": "cross-entropy",
        "patience": 2,
        "pretrain": False,
        "seed": 7,
    },
    "ranking settings": {
        "models": ["mf", "ease"],
        "task": "ranking",
        "split": "time",
        "cutoff": "2024-03-01",
        "k": 5,
        "sampled": True,
        "factors": 3,
        "epochs": 2,
        "loss": "bpr",
        "negatives": 2,
        "ridge": 20,
    },
}
GRID = {"models": ["mf"], "grid": {"factors": [2, 3], "bucket_size": [16, None]}, "epochs": 2}
SEARCH = {"models": ["mf"], "seconds": 1, "epochs": 6}
FAILING = {"models": ["mf"], "factors": 4, "optimizer": "sgd", "learning_rate": 1000}
STOPPED = SMALL | {
    "models": ["nfm"],
    "features": "all",
    "epochs": 6,
    "patience": 0,
    "l2": 0.05,
    "learning_rate": 0.005,
}
CHECKPOINT_EPOCH = 8  # six epochs of the FM, then two of NFM's own
MODEL_FILES = {
    "gradient": ("like", "nfm"),
    "gradient-towers": ("ranking", "two-tower"),
    "gibbs": ("like", "bayes-fm"),
    "solved": ("ranking", "ease"),
}
PAIRS = [["C1", "C2", "C3", "nobody", "C4"], ["P1", "P2", "P3", "P4", "nothing"]]
CONTEXT = {"weather": "rain"}


def write_sources():
    random = np.random.default_rng(0)
    tastes, traits = random.normal(size=(USERS, 2)), random.normal(size=(ITEMS, 2))
    quality, rows = random.normal(size=ITEMS), []
    for user in range(USERS):
        for item in random.choice(ITEMS, 15, replace=False):
            weather = random.choice(["rain", "sun", "snow"])
            liking = (
                0.6 * tastes[user] @ traits[item] + 0.7 * quality[item] + (weather == "sun") / 2
            )
            stars = int(np.clip(round(3.1 + liking + random.normal(0, 0.4)), 1, 5))
            time = pd.Timestamp("2024-01-01") + pd.Timedelta(hours=int(random.integers(80 * 24)))
            rows.append([f"C{user + 1}", f"P{item + 1}", stars, time, weather])
    tables = {
        "ratings": pd.DataFrame(rows, columns=["user", "item", "rating", "time", "weather"]),
        "users": pd.DataFrame(
            {
                "user": [f"C{n + 1}" for n in range(USERS)],
                "age": random.integers(18, 80, USERS),
                "region": random.choice(["north", "south", "east"], USERS),
            }
        ),
        "items": pd.DataFrame(
            {
                "item": [f"P{n + 1}" for n in range(ITEMS)],
                "title": [f"Café № {n + 1}" for n in range(ITEMS)],
                "genre": random.choice(["drama", "comedy", "drama|comedy", "horror"], ITEMS),
                "price": random.integers(100, 5000, ITEMS) / 100,
            }
        ),
    }
    for name, table in tables.items():
        table.to_csv(SAMPLES / f"{name}.csv", index=False)
    with pd.ExcelWriter(SAMPLES / "workbook.xlsx") as workbook:
        for sheet, count in (("Spring", 30), ("Autumn", 45)):
            tables["ratings"].iloc[:count, :3].to_excel(workbook, sheet_name=sheet, index=False)


def upload():
    """What the Data page does with three uploads and a context column."""
    draft = Draft()
    for role, name in {"source": "ratings", "users": "users", "items": "items"}.items():
        with (SAMPLES / f"{name}.csv").open("rb") as content:
            draft.upload(role, f"{name}.csv", content)
    draft.override({"context_columns": ["weather"]})
    return draft.read()


def printed(*arguments):
    with redirect_stdout(io.StringIO()) as output:
        assert main([*arguments, "--json"]) == 0
    return json.loads(output.getvalue())


def stop_part_way(store, data):
    """Press Stop one epoch after a checkpoint, so that a point lies beyond it."""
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


def listed(frame):
    return [[item, title, round(score, 6)] for item, title, score in frame.to_numpy()]


def results_of(model):
    columns = ["item", "title", "score"]
    return {
        "list": listed(model.recommend("C1", 6)[columns]),
        "scores": model.predict(*PAIRS, CONTEXT)["score"].round(6).tolist(),
    }


def more_results_of(model, has_embeddings):
    columns = ["item", "title", "score"]
    return {
        "list in context": listed(model.recommend("C2", 6, CONTEXT)[columns]),
        "fallback": listed(model.recommend("nobody", 6)[columns]),
        "similar": listed(model.similar_items("P1", 6)[columns]),
        "embedding": model.embeddings("item").loc["P1"].tolist() if has_embeddings else None,
    }


def fill(store, data):
    expected = {"data": store.shelf.add(data).key, "pairs": PAIRS, "context": CONTEXT}
    expected["inspect"] = data.to_dict()
    compared = expected["comparisons"] = {}
    for name, call in COMPARISONS.items():
        result = rc.compare(data, **call)
        assert set(result.table["status"]) == {"finished"}, result.table
        ids = result.table["id"].tolist()
        compared[name] = {"call": call, "ids": ids, "best": result.verdict.best}
    expected["grid"] = {"call": GRID, "cells": rc.sweep(data, **GRID).to_dict("records")}
    (best,) = rc.tune(data, **SEARCH).to_dict("records")
    expected["search"] = {"call": SEARCH, "best": best}
    expected["failed"] = {"call": FAILING, "id": rc.compare(data, **FAILING).table["id"][0]}
    stopped = stop_part_way(store, data)
    expected["stopped"] = {"call": STOPPED, "id": stopped, "checkpoint_epoch": CHECKPOINT_EPOCH}

    notes = {
        best["id"]: ["Found by the search", "Keep it for the spring review"],
        stopped: ["Half way <there>", "Stopped for lunch, größer später"],
        compared["rating"]["best"]: ["The favourite", ""],
    }
    for run, (name, note) in notes.items():
        store.annotate(run, name, note)
    expected["names_and_notes"] = notes

    shown, hidden = compared["like"]["ids"][:2], compared["like"]["ids"][-1:]
    setup = {"data": data.summary.key, "task": "like", "models": "gmf", "factors": "8"}
    selection = Selection(store, BROWSER)
    selection.add(shown)
    selection.add(hidden, hidden=True)
    selection.remember(setup)
    expected["browser"] = {"id": BROWSER, "setup": setup, "shown": shown, "hidden": hidden}

    expected["runs"] = printed("runs")
    models = {run.id: recommender_of(store, run) for run in store.all_runs() if run.finished}
    expected["results"] = {run: results_of(model) for run, model in models.items()}
    expected["model_files"] = {}
    for learner, (task, key) in MODEL_FILES.items():
        (run,) = (run.id for run in store.runs(compared[task]["ids"]) if run.plan.model == key)
        path = SAMPLES / f"{learner}.safetensors"
        assert main(["export", run, "-o", str(path)]) == 0
        more = more_results_of(models[run], key not in ("ease", "bayes-fm"))
        expected["model_files"][path.name] = results_of(models[run]) | more
    return expected


def check_no_path_is_inside(*folders):
    with zipfile.ZipFile(SAMPLES / "store.zip") as archive:
        contents = [name.encode() + archive.read(name) for name in archive.namelist()]
    for content in contents + [path.read_bytes() for path in SAMPLES.iterdir()]:
        assert not any(os.fsencode(folder) in content for folder in folders)


def write_samples():
    assert rc.__version__ == "1.0.0"
    SAMPLES.mkdir()
    write_sources()
    data = upload()
    with TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        os.environ["RECSYS_HOME"] = str(home)
        store = Store()
        expected = fill(store, data)
        store.database.query("PRAGMA wal_checkpoint(TRUNCATE)")
        copy = shutil.copytree(
            home, Path(scratch, "copy"), ignore=shutil.ignore_patterns("*-wal", "*-shm")
        )
        shutil.make_archive(SAMPLES / "store", "zip", copy)

        os.environ["RECSYS_HOME"] = str(Path(scratch, "unbroken"))
        rc.compare(data, **STOPPED)
        expected["stopped"]["unbroken"] = printed("runs")[0]
    text = json.dumps(expected, ensure_ascii=False, allow_nan=False, default=float)
    (SAMPLES / "expected.json").write_text(text + "\n", "utf-8")
    check_no_path_is_inside(Path(scratch).parent, Path.cwd(), Path.home())


if __name__ == "__main__":
    write_samples()
