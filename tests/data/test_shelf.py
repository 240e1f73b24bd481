import json

import pandas as pd
import pytest

from recsys_core.data.problem import Problem
from recsys_core.data.shelf import Shelf
from recsys_core.data.shop import generate_shop
from recsys_core.data.splits import split_dataset
from recsys_core.errors import StoreError


@pytest.fixture
def shelved(home):
    data = generate_shop(500)
    Shelf(home).add(data)
    return data


def test_data_survives_a_restart(home, shelved):
    again = Shelf(home).dataset(shelved.summary.key)
    assert again.summary == shelved.summary
    pd.testing.assert_frame_equal(again.to_frame(), shelved.to_frame())


def test_a_stored_split_is_the_same_split(home, shelved):
    problem = Problem(split="leave-last-out")
    stored, fresh = Shelf(home).split(shelved.summary.key, problem), split_dataset(shelved, problem)
    assert (stored.test.keys == fresh.test.keys).all()
    assert (stored.train.ratings == fresh.train.ratings).all()


def test_deleted_data_says_so(home, shelved):
    Shelf(home).split(shelved.summary.key, Problem())
    Shelf(home).delete(shelved.summary.key)
    with pytest.raises(StoreError, match="has been deleted"):
        Shelf(home).split(shelved.summary.key, Problem())


def test_data_from_a_newer_release_is_neither_read_nor_overwritten(home, shelved):
    path = home / "datasets" / shelved.summary.key / "summary.json"
    path.write_text(newer := json.dumps({"version": 99}))
    with pytest.raises(StoreError, match="newer"):
        Shelf(home).add(shelved)
    assert path.read_text() == newer


@pytest.mark.parametrize("name", ["summary.json", "catalogue.json", "rows.parquet"])
def test_loading_again_mends_a_damaged_data_set(home, shelved, name):
    (home / "datasets" / shelved.summary.key / name).write_text("{")
    Shelf(home).add(shelved)
    assert len(Shelf(home).dataset(shelved.summary.key).to_frame()) == 500
