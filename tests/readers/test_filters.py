import pandas as pd

from recsys_core.readers.loading import load
from tests.readers.samples import assert_holds, ratings, refusal, table

ROWS = ratings()


def test_dropped_rows_leave_no_trace():
    rows = ROWS.assign(weather=["sun", "rain", "rain"] * 20)
    spoiled = pd.concat([rows[:1].assign(user=99, item=99, rating=None, weather="hail"), rows])
    assert load(spoiled).summary.key == load(rows).summary.key


def test_a_minimum_counts_different_items():
    frame = table("user,item", "a,x", "a,x", "a,x", "b,x", "b,y")
    assert load(frame, min_user_interactions=2).catalogue.user_ids == ["b"]


def test_minimums_hold_together():
    frame = table("user,item", "a,x", "a,y", "b,x", "b,y", "c,x", "c,z")
    data = load(frame, min_user_interactions=2, min_item_interactions=2)
    assert (data.catalogue.user_ids, data.catalogue.item_ids) == (["a", "b"], ["x", "y"])
    assert sum(data.to_dict()["dropped"].values()) == 2
    assert "No row is left" in str(refusal(frame, min_user_interactions=9))


def test_a_sample_keeps_whole_users_and_is_repeatable():
    data = load(ROWS, sample_users=3)
    assert data.summary.users == 3 and data.summary.key == load(ROWS, sample_users=3).summary.key
    assert_holds(data, ROWS[ROWS["user"].astype(str).isin(data.catalogue.user_ids)])
