import time
from pathlib import Path

import pytest

from recsys_core.knobs.presets import OPENING
from recsys_core.registry.models import load_plugins
from recsys_core.workers import local, warm_up
from recsys_core.workers.pool import Pool
from tests.driving import wait_for

PLUGIN = Path(__file__).with_name("slow_to_compile.py")


def test_workers_start_on_different_models_of_the_opening_race_and_stop_for_a_run(monkeypatch):
    trained = []
    monkeypatch.setattr(warm_up, "_train_tiny", lambda *run: trained.append(run))
    workers = [warm_up.WarmUp(place) for place in range(3)]
    for count, worker in enumerate(workers, 1):
        worker.go_on(until=lambda count=count: len(trained) == count)
    assert [run[:2] for run in trained] == [
        (key, "ranking") for key in OPENING["models"].split(",")
    ]
    workers[1].go_on()
    assert sorted(map(str, [trained[1], *trained[3:]])) == sorted(map(str, warm_up.WARM_UP_RUNS))


@pytest.mark.slow
def test_a_compiling_worker_says_so_and_is_not_replaced_for_it(
    store, ask, own_registry, tmp_path, monkeypatch
):
    monkeypatch.setenv("COMPILING_FILE", str(flag := tmp_path / "compiling"))
    monkeypatch.setattr(local, "SECONDS_TO_LET_GO", 0.1)
    load_plugins([PLUGIN])
    flag.touch()
    with Pool.start(store, 1, plugins=[PLUGIN], warm=False) as pool:
        (plan,), process = ask("slow-to-compile").plans(), pool.workers[0].process
        assert not pool.is_compiling
        pool.submit([plan])
        wait_for(lambda: pool.is_compiling)
        store.stop([plan.id])
        time.sleep(0.5)
        assert process.poll() is None and pool.is_compiling
        process.kill()
        wait_for(lambda: not pool.is_compiling)  # or every budget would stand still for ever
