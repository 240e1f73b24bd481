import gc
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch

from recsys_core import compiling
from recsys_core.cells import limits
from recsys_core.experiments.request import Request
from recsys_core.readers.builtin.shop import generate_shop
from recsys_core.readers.loading import load
from recsys_core.registry import models as registry
from recsys_core.registry import plugins
from recsys_core.store.store import Store
from recsys_core.workers.local import InlineWorker
from recsys_core.workers.pool import Pool
from tests.plugins.examples import EXAMPLES

torch.set_num_threads(1)
small_shop = cache(lambda: generate_shop(4000))


@cache
def leaky_ratings():
    """Ratings by chance, with a column that gives them away."""
    random = np.random.default_rng(0)
    users, items = np.divmod(random.permutation(60 * 40)[:1500], 40)
    ratings = random.integers(1, 6, 1500)
    rows = pd.DataFrame({"user": users, "item": items, "rating": ratings})
    rows["time"] = pd.date_range("2024-01-01", periods=1500, freq="h")
    return load(rows.assign(mood=np.array(list("abcde"))[ratings - 1]), context_columns="mood")


def pytest_collection_finish():
    gc.freeze()  # or every full collection visits all that the tests import


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's own store."""
    monkeypatch.setenv("RECSYS_HOME", str(tmp_path / "home"))
    for name in "RECSYS_PASSWORD", "RECSYS_PUBLIC", "RECSYS_DEMO", "RECSYS_THREADS":
        monkeypatch.delenv(name, raising=False)
    for name in "MAX_ROWS", "MAX_UNPACKED_BYTES":  # a demo lowers them, and they are put back
        monkeypatch.setattr(limits, name, getattr(limits, name))
    monkeypatch.setattr(compiling, "SECONDS_BETWEEN_KERNELS", 0)  # or it would reach the next test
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


@pytest.fixture
def own_registry(tmp_path, monkeypatch):
    """Whatever a test registers or imports from its own folder is gone after it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    models, installed = dict(registry.MODELS), set(registry.INSTALLED)
    yield
    for held, before in (registry.MODELS, models), (registry.INSTALLED, installed):
        held.clear()
        held.update(before)
    plugins.FILE_MODULES.clear()
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture
def mine(tmp_path, own_registry):
    """The manual's three models, as the file that its commands name."""
    path = tmp_path / "mine.py"
    path.write_text(EXAMPLES, "utf-8")
    return path


@pytest.fixture
def save(tmp_path):
    def write(content, name="export.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
