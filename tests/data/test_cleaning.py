import pandas as pd
import pytest

from recsys_core.data.loading import load
from tests.data.samples import assert_holds, csv, ratings, refusal, table, warnings_of

ROWS = ratings()


def test_every_row_is_kept_or_counted():
    frame = table("user,item,rating", ",x,1", "a,,1", "a,x,", "a,y,?!", "b,x,2", "b,x,3", "c,y,4")
    data = load(frame)
    assert data.to_frame().values.tolist() == [["b", "x", 3], ["c", "y", 4]]
    reasons = ["no user", "no item", "no rating", "rating is not a number", "repeat merged"]
    assert data.summary.notes.dropped == dict.fromkeys(reasons, 1)
    assert data.summary.notes.examples["repeat merged"] == ["b, x, 2"]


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


def test_a_pair_that_is_trained_on_leaves_the_given_test_file(save):
    test = save(csv(pd.concat([ROWS[50:], ROWS[:1]]).iloc[:, ::-1].rename(columns=str.upper)))
    data = load(ROWS[:40], valid=ROWS[40:50], test=test)
    assert_holds(data, ROWS)
    assert data.coded["part"].value_counts().tolist() == [40, 10, len(ROWS) - 50]
    assert "give both" in str(refusal(ROWS, test=ROWS))
    assert "lacks" in str(refusal(ROWS, valid=ROWS, test=ROWS[["user", "item"]]))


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


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ({"user": ["ann", "Ann"] * 30}, "only in letter case"),
        ({"item": ["1.23457E+12", "5"] * 30}, "rounded by a spreadsheet"),
        ({"item": ["x,4\n2,y", "z"] * 30}, "may have joined rows"),
        ({"user": ["NULL", "7"] * 30}, "'NULL' is read as the id of one user"),
        ({"rating": [1, 2, 3, 4, 5, 99] * 10}, "99 in 'rating' lies apart"),
        ({"timestamp": ["2024-01-31", "soon"] * 30}, "30 rows have no readable time"),
    ],
)
def test_suspicious_values_are_kept_with_a_warning(change, warning):
    assert warning in warnings_of(load(ROWS.assign(**change)))
