"""Runs that are trained in case someone asks for them."""

import pytest

from recsys_core.errors import InputError
from tests.driving import wait_for

ENDLESS = {"epochs": 10_000, "patience": 0}


def statuses(store, plans):
    return [run.status for run in store.runs(plan.id for plan in plans)]


def prefetched(store, pool, plans):
    pool.prefetch(plans, "ann")
    wait_for(lambda: statuses(store, plans) == ["finished"] * len(plans))
    return plans


def test_they_are_listed_nowhere_until_someone_asks(store, pool, ask):
    asked, other = prefetched(store, pool, ask("mf,fm", epochs=1).plans())
    assert store.all_runs() == store.runs_on(asked.dataset) == []
    with pytest.raises(InputError):
        store.find(other.id)
    (run,) = pool.complete([asked])
    assert store.all_runs() == [run]


@pytest.mark.parametrize("background", [False, True])
def test_they_give_way_to_whatever_is_asked_for_and_then_go_on(store, pool, ask, background):
    endless, asked = ask(**ENDLESS).plans(), ask(epochs=1).plans()
    pool.prefetch(endless, "ann")
    wait_for(lambda: store.curve(endless[0].id))
    pool.submit(asked, "ben", background)
    wait_for(lambda: statuses(store, [*asked, *endless]) == ["finished", "running"])


def test_one_that_is_asked_for_half_way_is_neither_cancelled_nor_begun_again(store, pool, ask):
    wanted, outdated = plans = ask("mf,fm", **ENDLESS).plans()
    pool.prefetch(plans, "ann")
    first = wait_for(lambda: store.curve(wanted.id))[0]
    pool.submit([wanted], "ann")
    pool.prefetch([], "ann")
    assert statuses(store, plans) == ["running"]
    assert store.curve(wanted.id)[0] == first
    assert not store.folder(outdated.id).exists()


def test_a_run_that_someone_stopped_stays_stopped(store, pool, ask):
    plans = store.enqueue(ask().plans())
    store.stop([plans[0].id])
    pool.prefetch(plans, "ann")
    assert (statuses(store, plans), pool.prefetching("ann")) == (["stopped"], [])


@pytest.mark.parametrize(("limit", "value"), [("", 1), ("_BYTES", 120_000)])
def test_only_the_oldest_that_nobody_asked_for_make_room(
    store, pool, ask, monkeypatch, limit, value
):
    plans = [ask(epochs=1, factors=32, seed=seed).plan("mf") for seed in range(4)]
    kept, oldest, newer = prefetched(store, pool, plans[:3])
    store.keep([kept.id])
    monkeypatch.setattr(f"recsys_core.store.store.MOST_PREFETCHED{limit}", value)
    prefetched(store, pool, plans[3:])
    assert [run.id for run in store.runs([kept.id, oldest.id, newer.id])] == [kept.id, newer.id]
    assert not store.folder(oldest.id).exists()


def test_they_neither_block_nor_outlive_the_deletion_of_their_data(store, pool, ask):
    (plan,) = prefetched(store, pool, ask(epochs=1).plans())
    entry = store.bin.delete_dataset(plan.dataset, [])
    assert store.runs([plan.id]) == []
    assert store.bin.restore(entry)
    assert store.all_runs() == []
