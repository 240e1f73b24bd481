import json
from dataclasses import replace

import pandas as pd
import psutil
import pytest

from recsys_core.errors import StoreError
from recsys_core.readers.builtin.shop import generate_shop
from recsys_core.readers.loading import load
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import split_dataset
from recsys_core.store.datasets import DatasetStore
from recsys_core.store.runs import protocol_key
from recsys_core.store.store import Store
from recsys_core.tasks import Rating
from recsys_core.text.reading import Dropped, FeatureNote
from tests.readers.samples import ratings_with_context


@pytest.fixture
def shelved(home):
    data = generate_shop(500)
    DatasetStore(home).add(data)
    return data


def test_data_survives_a_restart(home, shelved):
    again = DatasetStore(home).dataset(shelved.summary.key)
    assert again.summary == shelved.summary
    pd.testing.assert_frame_equal(again.to_frame(), shelved.to_frame())


def test_a_stored_split_is_the_same_split(home, shelved):
    protocol = Protocol(Rating(), split="leave-last-out")
    stored, fresh = (
        DatasetStore(home).split(shelved.summary.key, protocol),
        split_dataset(shelved, protocol),
    )
    assert (stored.test.keys == fresh.test.keys).all()
    assert (stored.train.ratings == fresh.train.ratings).all()


def test_deleted_data_says_so(home, shelved):
    DatasetStore(home).split(shelved.summary.key, Protocol(Rating()))
    Store(home).bin.delete_dataset(shelved.summary.key, [])
    with pytest.raises(StoreError, match="has been deleted"):
        DatasetStore(home).split(shelved.summary.key, Protocol(Rating()))


def test_data_from_a_newer_release_is_neither_read_nor_overwritten(home, shelved):
    path = home / "datasets" / shelved.summary.key / "summary.json"
    path.write_text(newer := json.dumps({"version": 99}))
    with pytest.raises(StoreError, match="newer"):
        DatasetStore(home).add(shelved)
    assert path.read_text() == newer


@pytest.mark.parametrize("name", ["summary.json", "catalogue.json", "rows.parquet"])
def test_loading_again_mends_a_damaged_data_set(home, shelved, name):
    (home / "datasets" / shelved.summary.key / name).write_text("{")
    DatasetStore(home).add(shelved)
    assert len(DatasetStore(home).dataset(shelved.summary.key).to_frame()) == 500


def test_the_same_rows_under_another_name_keep_the_stored_name(home, shelved):
    again = replace(shelved, summary=replace(shelved.summary, name="copy.csv", source={}))
    assert (
        DatasetStore(home).add(again)
        == DatasetStore(home).summary(shelved.summary.key)
        == shelved.summary
    )


def test_a_new_way_of_splitting_does_not_get_the_cached_split(home, shelved, monkeypatch):
    key, old = shelved.summary.key, Protocol(Rating())
    before = DatasetStore(home).split(key, old)
    monkeypatch.setattr("recsys_core.store.datasets.SPLIT_VERSION", 2)
    monkeypatch.setattr(
        "recsys_core.store.datasets.split_dataset",
        lambda data, protocol: split_dataset(data, replace(protocol, split_seed=7)),
    )
    new = replace(old, split_version=2)
    assert (DatasetStore(home).split(key, new).test.keys != before.test.keys).any()
    assert (DatasetStore(home).split(key, old).test.keys == before.test.keys).all()
    assert protocol_key(key, new) != protocol_key(key, old)
    with pytest.raises(StoreError, match="Another release"):
        DatasetStore(home).split(key, replace(old, split_seed=1))


@pytest.mark.parametrize("kept", [0, 200])
@pytest.mark.parametrize("name", ["train-keys.npy", "test-ratings.npy"])
def test_a_split_that_was_cut_short_is_made_again(store, ask, name, kept):
    request = ask()
    whole = store.datasets.split(request.data.key, request.protocol).train.keys.copy()
    store.datasets.forget_splits()
    (path,) = store.home.rglob(name)
    before = path.read_bytes()
    path.write_bytes(before[:kept])
    assert (store.datasets.split(request.data.key, request.protocol).train.keys == whole).all()
    assert path.read_bytes() == before


@pytest.mark.parametrize("can_delete", [True, False])
def test_no_split_is_mapped_where_that_would_lock_its_files(store, ask, monkeypatch, can_delete):
    monkeypatch.setattr("recsys_core.store.split_files.CAN_DELETE_MAPPED_FILES", can_delete)
    request = ask()
    assert len(store.datasets.split(request.data.key, request.protocol).train)
    mapped = [m.path for m in psutil.Process().memory_maps() if str(store.home) in m.path]
    assert any(path.endswith(".npy") for path in mapped) == can_delete


def test_findings_come_back_as_findings(home):
    rows = ratings_with_context().astype({"rating": float})
    rows.loc[0, "rating"] = None
    data = load(rows)
    DatasetStore(home).add(data)
    notes = DatasetStore(home).summary(data.summary.key).notes
    assert notes == data.summary.notes and notes.dropped == {Dropped.BLANK(role="rating"): 1}
    assert notes.warnings == [FeatureNote.LEAK(feature="context.returned")]


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_releases_sentences_are_kept_unless_they_are_found_anew(home, version):
    data = load(ratings_with_context())
    DatasetStore(home).add(data)
    path = home / "datasets" / data.summary.key / "summary.json"
    notes = {
        "dropped": {"repeat merged": 7, "no user": 1},
        "examples": {"repeat merged": ["1, 2"], "no user": [", 2"]},
        "warnings": ["Old words.", "The feature context.weather all but gives away the label."],
    }
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": version, "notes": notes}))
    for _ in "upgraded", "read again":
        summary = DatasetStore(home).summary(data.summary.key)
        assert summary.to_dict()["dropped"] == notes["dropped"]
        assert summary.to_dict()["warnings"] == ["Old words.", *data.to_dict()["warnings"]]
        assert summary.notes.dropped[Dropped.REPEAT_MERGED()] == 7
