"""Where the oldest supported libraries would give another result without a word."""

import uuid

import pandas as pd
import pytest

import recsys_core as rc

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TEN_IN_LONDON = 1_708_250_400  # on 18 February 2024


def rows(**columns):
    """Each column's cells are repeated to fill 12 rows."""
    cells = {"user": ["a", "b", "c"], "item": list(range(12))} | columns
    return pd.DataFrame({name: (some * 12)[:12] for name, some in cells.items()})


@pytest.mark.parametrize(
    "ids",
    [
        [1, "a"],
        [uuid.UUID(int=1), uuid.UUID(int=2)],
        [pd.Interval(0.5, 1.5), pd.Interval(1.5, 2.5)],
    ],
    ids=["mixed", "uuid", "interval"],
)
def test_a_missing_id_does_not_become_a_user_called_none(ids):
    data = rc.load(rows(user=[*ids, None]))
    assert sorted(data.catalogue.user_ids) == [str(each) for each in ids]
    assert data.summary.rows == 8


@pytest.mark.parametrize(
    "times",
    [
        ["2024-02-18 10:00+09:00", "2024-02-18 10:00"],
        ["20240218T100000+0900", "20240218T100000"],
    ],
)
def test_a_time_with_no_offset_does_not_take_that_of_the_row_before(times):
    read = rc.load(rows(time=times)).coded["time"]
    assert read.tolist() == [TEN_IN_LONDON - 9 * 3600, TEN_IN_LONDON] * 6


def test_a_time_beyond_the_range_of_nanoseconds_comes_back():
    times = rc.load(rows(time=["2300-01-01", "2300-01-02"])).to_frame()["time"]
    assert set(times.dt.year) == {2300}


def test_lists_hold_ids_as_the_text_that_pandas_itself_makes():
    model = rc.compare("shop:2000", models=["mf"], epochs=1)["mf"]
    top = model.recommend(["nobody"], k=3)
    assert set(top.dtypes[["user", "item", "title"]]) == {pd.Series(["text"]).dtype}
    first = top["item"][0]
    top.loc[0, ["item", "title"]] = "changed"
    assert model.recommend(["nobody"], k=3)["item"][0] == first
