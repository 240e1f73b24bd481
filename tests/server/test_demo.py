import pytest

import recsys_core as rc
from recsys_core.cells import limits
from recsys_core.experiments.request import Request
from recsys_core.server import demo, shared_state
from recsys_core.server.config import ServerConfig
from recsys_core.server.shared_state import SharedState
from recsys_core.workers.local import InlineWorker
from tests.conftest import small_shop

pytestmark = pytest.mark.slow


@pytest.fixture
def server(monkeypatch, tmp_path):
    for name in "MAX_ROWS", "MAX_UNPACKED_BYTES":  # so that they are put back
        monkeypatch.setattr(limits, name, getattr(limits, name))
    for name, value in {"DEMO": "true", "THREADS": "1", "DATA_FOLDER": str(tmp_path)}.items():
        monkeypatch.setenv(f"RECSYS_{name}", value)
    yield SharedState.get
    SharedState.shut_down()


@pytest.fixture
def inline(server, monkeypatch):
    monkeypatch.setattr(shared_state, "ProcessWorker", lambda store, plugins: InlineWorker(store))
    return server()


def plans(visitor, **options):
    return Request.of(visitor.add_data(small_shop()), {"models": "mf"} | options).plans()


def test_a_demo_admits_anyone_and_reads_no_path(server):
    config = ServerConfig.from_environment()
    assert config.public and not config.reads_paths
    with pytest.raises(rc.InputError):
        config.readable("ratings.csv")


def test_visitors_share_a_worker_and_nothing_else(server, monkeypatch, home):
    monkeypatch.setenv("RECSYS_WORKERS", "1")
    ann, ben = map(server().for_browser, ["ann", "ben"])
    (run,) = ann.pool.complete(plans(ann, epochs=2))
    assert run.finished and server().for_browser("ann") is ann
    assert not ben.store.all_runs() and not ben.store.datasets.summaries() and not home.exists()

    monkeypatch.setattr(demo, "SECONDS_PER_RUN", 0.2)
    (endless,) = ben.pool.complete(plans(ben, epochs=10_000, patience=0))
    assert endless.status == "failed" and "can train for 0.2 seconds" in endless.error
    assert ann.store.all_runs() == [run]
    SharedState.shut_down()
    assert not ann.store.home.parent.exists()


def test_rows_memory_time_and_disk_are_capped(inline, monkeypatch):
    ann = inline.for_browser("ann")
    with pytest.raises(rc.InputError, match="250,000 rows"):
        rc.load("shop:300000")
    with pytest.raises(rc.InputError, match="a run can have 500 MB"):
        ann.pool.submit(plans(ann, factors=128, bucket_size=500_000))

    monkeypatch.setattr(demo, "SECONDS_PER_VISITOR", 1e-6)
    done = plans(ann, epochs=1)
    assert ann.pool.complete(done)[0].finished
    with pytest.raises(rc.InputError, match="minutes of training"):
        ann.pool.submit(plans(ann, epochs=2))
    ann.pool.submit(done)

    monkeypatch.setattr(demo, "DISK_PER_VISITOR", 1000)
    with pytest.raises(rc.InputError, match="keeps 1 kB"):
        ann.add_data(small_shop())


def test_a_full_demo_makes_room_only_by_forgetting_the_absent(inline, monkeypatch):
    monkeypatch.setattr(demo, "MOST_VISITORS", 2)
    ann, ben = map(inline.for_browser, ["ann", "ben"])
    with pytest.raises(rc.InputError, match="demo is full"):
        inline.for_browser("cy")
    ann.last_seen -= demo.SECONDS_KEPT_WHEN_FULL + 1
    inline.for_browser("cy")
    assert ann.pool.closed and not ann.store.home.exists() and ben.store.home.exists()
