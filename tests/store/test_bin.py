import time

import pytest

from recsys_core.errors import InputError, StoreError
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.store import bin as bin_module
from recsys_core.store.selections import Selection
from recsys_core.store.store import Store


@pytest.fixture
def runs(store, pool, ask):
    trained = pool.complete(ask("mf,gmf", epochs=2).plans())
    store.annotate(trained[0].id, "Mine", "A note")
    Selection(store, "ann").add([trained[0].id], hidden=True)
    return store.runs(run.id for run in trained)


def everything(store):
    return [
        (
            run,
            store.curve(run.id),
            store.influence(run.id)["rmse"].tolist(),
            recommender_of(store, run).recommend("C1")["item"].tolist(),
            Selection(store, "ann").hidden_by_run(run.plan.protocol_key),
        )
        for run in store.all_runs()
    ]


def test_undo_brings_a_run_back_whole_and_in_its_place(store, runs):
    before = everything(store)
    entry = store.bin.delete_runs([runs[0].id])
    assert entry.label == f"the run Mine ({runs[0].id[:6]})"
    assert store.all_runs() == [runs[1]]
    assert store.bin.delete_runs([runs[0].id]) is None
    assert store.bin.restore(entry) and not store.bin.restore(entry)
    assert everything(store) == before
    assert list(store.bin.folder.iterdir()) == []


def test_undo_brings_a_data_set_back_with_its_runs(store, runs):
    before, key = everything(store), runs[0].plan.dataset
    entry = store.bin.delete_dataset(key, store.runs_on(key))
    assert store.all_runs() == store.datasets.summaries() == []
    assert store.bin.delete_dataset(key, []) is None
    assert Store(store.home).bin.entries() == [entry]
    store.bin.restore(entry)
    assert everything(store) == before


def test_a_data_set_with_runs_that_were_not_shown_stays(store, runs):
    with pytest.raises(InputError, match="has new runs"):
        store.bin.delete_dataset(runs[0].plan.dataset, [runs[0].id])
    assert len(store.all_runs()) == 2


def test_a_run_waits_in_the_bin_for_its_data_set(store, runs):
    first = store.bin.delete_runs([runs[0].id])
    second = store.bin.delete_dataset(runs[0].plan.dataset, [runs[1].id])
    with pytest.raises(InputError, match="Restore that first"):
        store.bin.restore(first)
    assert store.bin.restore(second) and store.bin.restore(first)
    assert len(everything(store)) == 2


def test_a_run_trained_again_meanwhile_gets_both_names_and_notes(store, pool, runs):
    entry = store.bin.delete_runs([runs[0].id])
    pool.complete([runs[0].plan])
    store.annotate(runs[0].id, "Newer", "Another")
    store.bin.restore(entry)
    run = store.find(runs[0].id)
    assert (run.name, run.note) == ("Newer", "Another · Mine · A note")


def test_a_finished_run_takes_the_place_of_an_unfinished_twin(store, runs):
    before = everything(store)
    entry = store.bin.delete_runs([runs[0].id])
    store.enqueue([runs[0].plan])
    store.bin.restore(entry)
    assert everything(store) == before


def test_a_run_deleted_under_way_comes_back_stopped(store, ask):
    (plan,) = store.enqueue(ask().plans())
    lease = store.claim(plan.id)
    store.bin.restore(store.bin.delete_runs([plan.id]))
    assert store.find(plan.id).status == "stopped"
    assert not store.holds(lease)


def test_a_deletion_that_fails_half_way_changes_nothing(store, runs, monkeypatch):
    before, moves, move = everything(store), [], bin_module.move

    def fails_on_the_second(source, target):
        moves.append(source)
        if len(moves) == 2:
            raise StoreError("in use")
        move(source, target)

    monkeypatch.setattr(bin_module, "move", fails_on_the_second)
    with pytest.raises(StoreError, match="in use"):
        store.bin.delete_dataset(runs[0].plan.dataset, [run.id for run in runs])
    assert everything(store) == before
    assert store.bin.entries() == []


def test_the_bin_keeps_things_for_seven_days(store, runs, monkeypatch):
    entry, now = store.bin.delete_runs([runs[0].id]), time.time()
    monkeypatch.setattr(time, "time", lambda: now + 6.9 * 86_400)
    assert Store(store.home).bin.entries() == [entry]
    monkeypatch.setattr(time, "time", lambda: now + 7.1 * 86_400)
    Store(store.home)
    assert list(store.bin.folder.iterdir()) == []


def test_emptying_spares_what_was_deleted_after_the_list_was_shown(store, runs):
    store.bin.delete_runs([runs[0].id])
    shown = store.bin.entries()
    later = store.bin.delete_runs([runs[1].id])
    store.bin.empty(shown)
    assert store.bin.entries() == [later]
