import os
import signal

import pytest

import recsys_core as rc
from recsys_core.experiments.request import Request
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.store.store import Store
from recsys_core.training import loop
from recsys_core.workers.pool import Pool
from tests.driving import is_gone, wait_for
from tests.faults.commands import finish, kill_leaving_no_worker, numbers_of, start

pytestmark = pytest.mark.slow
ENDLESS = "--epochs 10000 --patience 0"


def running(store):
    return [run for run in store.all_runs() if run.status == "running" and run.progress]


def test_a_killed_worker_fails_its_run_is_replaced_and_the_others_finish(store, ask):
    (doomed,), others = ask("mlp", epochs=10_000, patience=0).plans(), ask("bias,mf").plans()
    with Pool.start(store, 1) as pool:
        pool.submit([doomed, *others])
        wait_for(lambda: running(store))
        first = pool.workers[0].process
        first.kill()
        assert all(run.finished for run in pool.complete(others))
        assert pool.workers[0].process.pid != first.pid
    assert store.find(doomed.id).status == "failed"
    assert "worker process died" in store.find(doomed.id).error


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_stops_cleanly(home, store):
    command = start(home, f"compare toy --models mlp,gmf --workers 1 {ENDLESS}")
    wait_for(lambda: [run for run in running(store) if run.plan.model == "mlp"])
    workers = command.children()
    command.send_signal(signal.SIGINT)
    assert "interrupted" in finish(command, status=130)
    assert all(map(is_gone, workers))
    assert [run.status for run in store.all_runs()] == ["interrupted", "interrupted", "finished"]


def test_a_killed_command_loses_nothing_and_leaves_no_worker(home, store):
    command = start(home, f"compare shop:4000 --models mlp --workers 1 {ENDLESS}")
    (run,) = wait_for(lambda: [run for run in running(store) if run.plan.model == "mlp"])
    wait_for((store.folder(run.id) / "checkpoint.safetensors").exists)
    assert kill_leaving_no_worker(command)
    interrupted, baseline = Store(home).all_runs()
    assert (interrupted.status, baseline.status) == ("interrupted", "finished")
    assert len(recommender_of(store, baseline).recommend("C1")) == 10

    # It goes on from the checkpoint: the first point is kept, not made again.
    before = store.curve(run.id)
    again = start(home, f"compare shop:4000 --models mlp --workers 1 {ENDLESS}")
    wait_for(lambda: len(store.curve(run.id)) > len(before))
    kill_leaving_no_worker(again)
    assert store.curve(run.id)[0] == before[0]


def test_an_interrupted_run_resumes_to_the_result_it_would_have_had(store, pool, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    data = store.datasets.add(rc.load("shop:20000"))
    settings = {"models": "nfm", "epochs": 20, "patience": 0, "dropout": 0.2}
    (plan,) = Request.of(data, settings).plans()

    def numbers():
        (run,) = pool.complete([plan])
        return numbers_of(run.to_dict(store.curve(run.id)))

    unbroken = numbers()
    store.bin.delete_runs([plan.id])
    pool.submit([plan])
    wait_for(lambda: len(store.curve(plan.id)) > 22)
    store.stop([plan.id], "interrupted")
    first_point = store.curve(plan.id)[0]
    assert store.find(plan.id).status == "interrupted"
    assert numbers() == unbroken
    assert store.curve(plan.id)[0] == first_point
