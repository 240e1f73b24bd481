"""A small world with a known right answer: users like the items of their own camp."""

import json
from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from recsys_core.contract.abilities import NeedsTimes
from recsys_core.readers.loading import load
from recsys_core.registry.defaults import resolve
from recsys_core.registry.models import MODELS
from recsys_core.serving.recommender import restore
from recsys_core.serving.weights import save_weights
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import split_dataset
from recsys_core.training.job import Job
from recsys_core.training.loop import train

GENRES = ("Cartoon", "Horror", "Western")


@pytest.fixture(scope="session")
def camps():
    return in_camps()


@cache
def in_camps(timed=False):
    """Users are 100 to 219 and items 500 to 559, so no id is a code. id % 3 is the camp."""
    random = np.random.default_rng(0)
    users, items = (grid.ravel() for grid in np.mgrid[100:220, 500:560])
    own = users % 3 == items % 3
    ratings = np.where(own, 4, 1) + random.integers(0, 2, len(own))
    rows = pd.DataFrame({"user": users, "item": items, "rating": ratings})
    rows = rows[random.random(len(own)) < np.where(own, 0.6, 0.15)].sample(frac=1, random_state=0)
    if timed:
        rows["time"] = pd.date_range("2024", periods=len(rows), freq="h")
    films = [(n, f"{GENRES[n % 3]} {n}", GENRES[n % 3]) for n in range(500, 560)]
    return load(rows, items=pd.DataFrame(films, columns=["item", "title", "genre"]))


@pytest.fixture(scope="session")
def shop():
    """Customers come back for the items of their own aisle, which is id % 3."""
    random = np.random.default_rng(0)
    users = random.integers(100, 220, 4000)
    aisles = np.where(random.random(len(users)) < 0.9, users, random.integers(0, 3, len(users))) % 3
    items = 501 + 3 * random.integers(0, 20, len(users)) + aisles
    times = pd.date_range("2024", periods=len(users), freq="h")
    rows = pd.DataFrame({"user": users, "item": items, "time": times})
    table = [(n, f"Product {n}", f"aisle {n % 3}") for n in range(501, 561)]
    return load(rows, items=pd.DataFrame(table, columns=["item", "title", "aisle"]))


@pytest.fixture(scope="session")
def fit(tmp_path_factory):
    def fit(data, key, task, **chosen):
        protocol = Protocol.from_options(data.summary, {"task": task})
        split = split_dataset(data, protocol)
        quick = {"factors": 8, "layers": (16,), "epochs": 8, "learning_rate": 0.03}
        used = resolve(
            MODELS[key], data.summary, protocol.task, quick | {"batch_size": 512} | chosen
        )
        *_, outcome = train(Job.of(MODELS[key], used, protocol.task), split)
        path = tmp_path_factory.mktemp("run") / "weights.safetensors"
        save_weights(path, outcome)
        recipe = (key, json.loads(json.dumps(used)), protocol, split)
        model = restore(path, *recipe)
        return SimpleNamespace(model=model, outcome=outcome, split=split, path=path, recipe=recipe)

    return fit


@pytest.fixture(scope="session")
def trained(fit, camps):
    @cache
    def trained(key, task=None, **chosen):
        data = in_camps(timed=True) if issubclass(MODELS[key], NeedsTimes) else camps
        return fit(data, key, task or MODELS[key].tasks[0], **chosen)

    return trained
