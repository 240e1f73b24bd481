import pytest

from recsys_core import InputError, parallel
from recsys_core.workers import fair_queue
from recsys_core.workers.fair_queue import FairQueue, Priority, QueuedRun
from recsys_core.workers.local import InlineWorker
from recsys_core.workers.pool import Pool
from recsys_core.workers.recording import attempt, train_here
from tests.driving import wait_for

ENDLESS = {"epochs": 10_000, "patience": 0}


def test_watched_runs_go_first_and_clients_take_turns():
    queue = FairQueue()
    for run in ("sweep", "ann 1", "ann 2", "ann 3", "ben 1", "ben 2"):
        queue.put(QueuedRun(run, run.split()[0], Priority(run == "sweep")))
    order = [queue.take().run for _ in range(6)]
    assert order == ["ann 1", "ben 1", "ann 2", "ben 2", "ann 3", "sweep"]


def test_the_queue_is_bounded_for_each_client_and_stopped_runs_free_it(store, ask, monkeypatch):
    monkeypatch.setattr(fair_queue, "MOST_PER_CLIENT", 3)
    with Pool(store, []) as pool:
        pool.submit(ask(seeds=3).plans(), "ann")
        with pytest.raises(InputError, match="limit is 3"):
            pool.submit(ask("nfm").plans(), "ann")
        assert len(store.all_runs()) == 3
        pool.submit(ask("fm").plans(), "ben")
        store.stop(plan.id for plan in ask(seeds=3).plans())
        pool.submit(ask("nfm").plans(), "ann")
        assert sum(run.active for run in store.all_runs()) == 2


@pytest.mark.slow
def test_a_sweep_gives_way_to_a_single_run_and_then_goes_on(store, ask):
    with Pool.start(store, 1) as pool:
        (cell,) = ask(**ENDLESS).plans()
        pool.submit([cell], "ann", background=True)
        wait_for(lambda: store.curve(cell.id))
        (single,) = pool.complete(ask("bias").plans())
        assert single.finished
        wait_for(lambda: store.find(cell.id).status == "running")
    assert store.find(cell.id).status == "interrupted"


def test_a_diverging_run_fails_with_its_cause_and_the_others_go_on(pool, ask):
    wild = ask(optimizer="sgd", learning_rate=1000).plans()
    failed, finished = pool.complete([*wild, *ask().plans()])
    assert (failed.status, failed.diverged, finished.status) == ("failed", True, "finished")
    assert "epoch 1" in failed.error
    assert "learning rate" in failed.error


def test_a_run_deleted_while_training_leaves_nothing_behind(store, pool, ask):
    (plan,) = ask(**ENDLESS).plans()
    pool.submit([plan])
    wait_for(lambda: store.curve(plan.id))
    store.bin.delete_runs([plan.id])
    assert pool.complete(ask("bias").plans())[0].finished
    assert store.runs([plan.id]) == []
    assert not store.folder(plan.id).exists()


def test_a_run_that_another_pool_abandons_is_taken_over(store, ask):
    plans, other = ask().plans(), Pool(store, [])
    other.submit(plans)
    with Pool(store, [InlineWorker(store)]) as pool:
        (run,) = pool.complete(plans, lambda runs: other.closed or other.close())
    assert run.finished


def test_a_run_takes_the_cores_that_other_runs_leave_idle(store, ask, monkeypatch):
    monkeypatch.setattr("recsys_core.machine.cores", lambda: 4)
    own, other = ask("mf,nfm", epochs=3).plans()[-2:]
    seen = []

    def trainer(job, split, resume):
        for record in train_here(job, split, resume):
            seen.append(parallel.thread_count())
            if len(seen) == 1:
                store.claim(other.id)
            if len(seen) == 2:
                monkeypatch.setenv("RECSYS_THREADS", "1")
            yield record

    store.enqueue([own, other])
    assert attempt(store, store.claim(own.id), trainer) is None
    assert seen[:3] == [4, 2, 1] and parallel.thread_count() == 1
    monkeypatch.setenv("RECSYS_THREADS", "all")
    store.stop([other.id])
    store.enqueue([other])
    assert "RECSYS_THREADS must be a whole number" in attempt(store, store.claim(other.id))
