"""Small models in files, and services that the tests of a run share."""

import shutil
from functools import cache

import pandas as pd
import pytest

from recsys_core.readers.loading import load
from recsys_core.registry.defaults import resolve
from recsys_core.registry.models import MODELS
from recsys_core.serving.model_file import write_model
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.serving.weights import Fitted
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import split_dataset
from recsys_core.training.job import Job
from recsys_core.training.loop import train
from tests.clicks.tables import clicks
from tests.scoring.logs import log, with_column
from tests.service_process import Service

QUICK = {"factors": 4, "layers": (8,), "epochs": 2, "learning_rate": 0.03, "features": ("all",)}
EVENTS = ["view", "view", "purchase"]


def items():
    """i50 and later are in no row. One title is no product's."""
    titles = ["Postage", *(f"{['Tea', 'Pot', 'Mug'][n % 3]} number {n}" for n in range(1, 54))]
    table = {"item": [f"i{n}" for n in range(54)], "title": titles, "kind": [*"abc"] * 18}
    return pd.DataFrame(table).assign(price=range(54))


@cache
def data(shape):
    if shape == "clicks":
        return load(clicks(600))
    rows, options = log(0, each=14, repeats=shape == "repeats"), {}
    if shape == "ratings":
        rows = with_column(rows, 0, rating=[1, 2, 4, 5, 5])
    elif shape == "events":
        rows = with_column(rows, 0, event=EVENTS)
    elif shape == "context":
        rows, options = (
            with_column(rows, 0, weather=["rain", "sun"]),
            {"context_columns": "weather"},
        )
    return load(rows, items=items(), **options)


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")

    @cache
    def exported(key="mf", task="ranking", shape="plain"):
        rows, file = data(shape), folder / f"{key}-{task}-{shape}.safetensors"
        protocol = Protocol.from_options(rows.summary, {"task": task})
        split = split_dataset(rows, protocol)
        used = resolve(MODELS[key], rows.summary, protocol.task, QUICK)
        *_, outcome = train(Job.of(MODELS[key], used, protocol.task), split)
        fitted = Fitted(outcome.weights, outcome.encoding, outcome.scale)
        write_model(TrainedModel.of(key, used, fitted, split), file)
        return file

    return exported


def started(file, folder, *flags, **environment):
    """Its home is a file, so that any use of a store would fail."""
    (home := folder / "home").touch()
    live = shutil.copy(file, folder / "live.safetensors")
    return Service(live, *flags, RECSYS_HOME=str(home), **environment)


@pytest.fixture(scope="session")
def shared_service(exported, tmp_path_factory):
    with started(exported(), tmp_path_factory.mktemp("service")) as service:
        yield service


@pytest.fixture
def service(shared_service, exported):
    """It serves `exported()`."""
    shared_service.swap(exported())
    return shared_service


@pytest.fixture(scope="session")
def click_service(exported, tmp_path_factory):
    with started(exported("logistic", "like", "clicks"), tmp_path_factory.mktemp("ads")) as service:
        yield service
