"""Stand-ins take the place of the card, so these need none."""

from unittest.mock import Mock

import pytest
import torch

from recsys_core.workers import gpu, recording
from recsys_core.workers.fair_queue import FairQueue, Priority, QueuedRun
from recsys_core.workers.local import InlineWorker, Worker
from recsys_core.workers.pool import Pool
from tests.driving import wait_for


class Holding(Worker):
    """Keeps a run until it is stopped or has to give way, and notes who else was training."""

    shares_gpu = True

    def __init__(self, store, training, together):
        self.store, self.training, self.together = store, training, together

    def train(self, lease, wanted):
        self.training.add(lease.run)
        self.together.append(set(self.training))
        wait_for(lambda: not wanted())
        self.training.remove(lease.run)


@pytest.fixture
def card(monkeypatch):
    found = Mock(return_value=gpu.Gpu(1e12))
    for name in "own_gpu", "for_training":
        monkeypatch.setattr(gpu, name, found)
    return found


@pytest.fixture
def large(card, store, ask):
    """Three runs, and a card with room for two."""
    plans = ask("fm", factors=512, seeds=3).plans()
    card.return_value = gpu.Gpu(2.5 * 1e12 * gpu.share_needed(store, plans[0]))
    assert {plan.device for plan in plans} == {"cuda"}
    return plans


@pytest.fixture
def held(store):
    training, together = set(), []
    with Pool(store, [Holding(store, training, together) for _ in range(4)]) as pool:
        yield pool, training, together


def test_runs_share_the_gpus_memory_and_those_on_the_cpu_go_past(large, held, ask, store):
    (pool, training, together), (on_cpu,) = held, ask(device="cpu").plans()
    first, second, third = (plan.id for plan in large)
    pool.submit([*large, on_cpu])
    wait_for(lambda: training == {first, second, on_cpu.id})
    store.stop([first])
    wait_for(lambda: training == {second, third, on_cpu.id})
    assert max(map(len, together)) == 3


def test_a_sweep_gives_its_room_on_the_gpu_to_a_watched_run(large, held):
    pool, training, together = held
    pool.submit(large[:2], background=True)
    wait_for(lambda: len(training) == 2)
    pool.submit(large[2:])
    wait_for(lambda: large[2].id in training)
    assert max(map(len, together)) == 2 and len(together) == 3


def test_small_runs_do_not_keep_a_large_one_waiting_for_ever():
    queue = FairQueue()
    for run, share in ("large", 0.9), ("small", 0.1):
        queue.put(QueuedRun(run, "ann", Priority.WATCHED, share))
    assert queue.take(0.5) is None and queue.ahead_of(Priority.SWEEP, 0.5) == 0
    assert queue.take(1).run == "large"


@pytest.mark.parametrize("device", ["cuda", "cpu"])
def test_a_run_leaves_the_callers_generators_as_they_were(card, store, ask, monkeypatch, device):
    generator = torch.Generator().manual_seed(7)
    before, read = generator.get_state(), Mock(side_effect=lambda _: generator.get_state())
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "manual_seed", generator.manual_seed)
    monkeypatch.setattr(torch.cuda, "get_rng_state", read)
    monkeypatch.setattr(torch.cuda, "set_rng_state", lambda state, _: generator.set_state(state))
    (plan,) = store.enqueue(ask("fm", device=device).plans())
    monkeypatch.setattr(recording, "record", lambda *_: recording.job_of(plan).seed(0, 1))
    assert InlineWorker(store).train(store.claim(plan.id), lambda: True) is None
    assert torch.equal(generator.get_state(), before)
    assert read.called == (device == "cuda")
