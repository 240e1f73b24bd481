import numpy as np
import pandas as pd
import pytest

from recsys_core.readers.loading import load
from tests.readers.samples import csv, feature_values, ratings, refusal, warnings_of

ROWS = ratings(users=20, items=20)
IDS = np.random.default_rng(0).permutation(20) + 1
NAMES = [f"Book {item}" for item in IDS]


def assert_titles_match(data):
    assert data.catalogue.titles == [f"Book {item}" for item in data.catalogue.item_ids]


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize(
    ("counter", "key"), [("No.", "Ref"), ("#", "Shelf mark"), ("id", "Code"), ("Row", "SKU ref")]
)
def test_where_two_columns_fit_the_ids_one_is_asked_for(counter, key, start):
    items = pd.DataFrame({counter: range(start, start + 20), key: IDS, "Name": NAMES})
    error = refusal(ROWS, items=items)
    assert (error.option, {*error.choices}) == ("item_join_column", {counter, key})
    data = load(ROWS, items=items, item_join_column=key.lower())
    assert_titles_match(data)
    assert data.to_dict()["columns"]["item join"] == key


def test_a_table_with_no_header_is_asked_about_too(save):
    items = save(csv(pd.DataFrame({"n": range(1, 21), "id": IDS, "name": NAMES}), header=False))
    assert refusal(ROWS, items=items).choices == ["column 2", "column 1"]
    assert_titles_match(load(ROWS, items=items, item_join_column="column 2"))


def test_row_numbers_in_a_user_table_are_no_feature():
    users = pd.DataFrame({"No.": range(1, 21), "Ref": IDS, "plan": np.where(IDS % 2, "a", "b")})
    assert refusal(ROWS, users=users).option == "user_join_column"
    data = load(ROWS, users=users, user_join_column="Ref")
    assert [*data.summary.features] == ["user.plan"] and "row numbers" in warnings_of(data)
    assert feature_values(data, "user.plan")[:2] == ["a", "b"]


def test_the_only_column_that_fits_is_taken():
    items = pd.DataFrame({"No.": range(1, 21), "Ref": IDS + 500, "Name": NAMES})
    data = load(ROWS.assign(item=ROWS["item"] + 500), items=items)
    assert data.summary.notes.columns["item join"] == "Ref"


@pytest.mark.parametrize(
    ("key", "other"), [("item_id", "Ref"), ("id", "price"), ("Ref", "rank"), ("code", "No.")]
)
def test_a_well_named_column_needs_no_question(key, other):
    data = load(ROWS, items=pd.DataFrame({key: IDS, other: range(1, 21), "title": NAMES}))
    assert_titles_match(data)
    assert data.summary.notes.columns["item join"] == key


def test_a_join_column_needs_its_table_and_must_be_in_it():
    items = pd.DataFrame({"item": IDS, "title": NAMES})
    assert refusal(ROWS, items=items, item_join_column="Ref").choices == ["item", "title"]
    assert "none is given" in str(refusal(ROWS, item_join_column="Ref"))
