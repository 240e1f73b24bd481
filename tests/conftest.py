from functools import cache

import pytest
import torch

from recsys_core.data.shop import generate_shop
from recsys_core.experiments.request import Request
from recsys_core.store.store import Store
from recsys_core.workers.local import InlineWorker
from recsys_core.workers.pool import Pool

torch.set_num_threads(1)
small_shop = cache(lambda: generate_shop(4000))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's own store."""
    monkeypatch.setenv("RECSYS_HOME", str(tmp_path / "home"))
    for name in "RECSYS_PASSWORD", "RECSYS_PUBLIC":
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


@pytest.fixture
def store(home):
    opened = Store(home)
    yield opened
    opened.database.close()


@pytest.fixture
def ask(store):
    """Makes a request on a small shop that is already stored."""
    data = store.datasets.add(small_shop())
    return lambda models="mf", **options: Request.of(data, {"models": models} | options)


@pytest.fixture
def pool(store):
    with Pool(store, [InlineWorker(store)]) as started:
        yield started
