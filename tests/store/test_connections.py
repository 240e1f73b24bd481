import gc
import shutil
from pathlib import Path

import psutil
import pytest

import recsys_core as rc
from recsys_core.errors import StoreError
from recsys_core.store.store import Store
from tests.conftest import small_shop

CALLS = {
    "compare": lambda: rc.compare(small_shop(), "bias"),
    "model": lambda: rc.compare(small_shop(), "bias")["bias"],
    "sweep": lambda: rc.sweep(small_shop(), "mf", {"factors": [2]}, epochs=1),
    "tune": lambda: rc.tune(small_shop(), "bias", 1),
    "auto": lambda: rc.auto(small_shop(), 1, models="bias"),
}


def open_databases(folder):
    paths = (Path(file.path) for file in psutil.Process().open_files())
    return sorted(p.name for p in paths if p.is_relative_to(folder) and "sqlite" in p.name)


@pytest.mark.parametrize(
    "call", [n if n == "compare" else pytest.param(n, marks=pytest.mark.slow) for n in CALLS]
)
def test_calls_share_one_connection_which_goes_with_their_results(call, store):
    store.all_runs()
    at_first = open_databases(store.home)
    results = [CALLS[call]() for _ in range(3)]
    assert open_databases(store.home) == at_first != []
    store.database.close()
    del results
    gc.collect()
    assert open_databases(store.home) == []


def test_closing_one_holder_leaves_the_others_working(store):
    other = Store(store.home)
    other.database.close()
    assert store.all_runs() == []
    with pytest.raises(StoreError, match="closed"):
        other.all_runs()


def test_a_store_that_was_deleted_meanwhile_starts_afresh(store, ask):
    store.enqueue(ask().plans())
    shutil.rmtree(store.home)
    assert Store(store.home).all_runs() == []
