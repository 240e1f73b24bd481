import pandas as pd

from recsys_core.data.loading import load
from tests.data.samples import assert_holds, ratings, refusal, table, warnings_of

ROWS = ratings()


def test_dropped_rows_leave_no_trace():
    rows = ROWS.assign(weather=["sun", "rain", "rain"] * 20)
    spoiled = pd.concat([rows[:1].assign(user=99, item=99, rating=None, weather="hail"), rows])
    assert load(spoiled).summary.key == load(rows).summary.key


def test_repeats_are_merged_into_the_latest():
    data = load(table("user,item,rating,date", "a,x,5,2024-02-01", "a,x,1,2024-01-01"))
    assert data.to_frame()["rating"].tolist() == [5]
    assert data.summary.notes.dropped == {"repeat merged": 1}


def test_pairs_stay_apart_when_there_are_over_four_billion_possible():
    ids = [*range(70_000), 69_999]
    assert load(pd.DataFrame({"user": ids, "item": ids})).summary.notes.dropped == {
        "repeat merged": 1
    }


def test_context_tells_repeats_apart():
    frame = table("user,item,weather", "a,x,sun", "a,x,rain", "a,x,RAIN", "a,x,rain")
    data = load(frame)
    assert data.to_frame()["context.weather"].tolist() == ["sun", "rain"]
    assert "in another context" in warnings_of(data)
    assert load(frame, context_columns="none").summary.rows == 1


def test_minimums_hold_together():
    frame = table("user,item", "a,x", "a,y", "b,x", "b,y", "c,x", "c,z")
    data = load(frame, min_user_interactions=2, min_item_interactions=2)
    assert (data.catalogue.user_ids, data.catalogue.item_ids) == (["a", "b"], ["x", "y"])
    assert sum(data.summary.notes.dropped.values()) == 2
    assert "No row is left" in str(refusal(frame, min_user_interactions=9))


def test_a_sample_keeps_whole_users_and_is_repeatable():
    data = load(ROWS, sample_users=3)
    assert data.summary.users == 3 and data.summary.key == load(ROWS, sample_users=3).summary.key
    assert_holds(data, ROWS[ROWS["user"].astype(str).isin(data.catalogue.user_ids)])
