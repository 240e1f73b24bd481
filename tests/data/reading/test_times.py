import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from recsys_core.data.reading.times import read_times
from recsys_core.errors import InputError
from tests.data.samples import column

NOON = pd.Timestamp("2024-02-19 12:00").timestamp()
MIDNIGHT = NOON - 43_200


SPELLINGS_OF_NOON = [
    *(f"{NOON:.0f}{zeros}" for zeros in ("", ".0", "000", "000000", "000000000")),
    *("1,708,344,000", "1.708344E+09", "20240219120000", "45341.5"),
    *("2024-02-19 12:00", "2024-02-19T12:00:00Z", "2024-02-19T21:00:00+09:00", "2024/2/19 12:00"),
    *("19.02.2024 12:00", "19/02/24 12:00", "2/19/2024 12:00 PM", "2024年2月19日 12:00"),
    *("2/19/2024 11:00:00 p.m. +11:00", "2024-02-19T12:00:00.000000000", "19/Feb/2024:12:00:00"),
    *("Feb 19, 2024 12:00", "19-Feb-2024 12:00", "Mon Feb 19 12:00:00 +0000 2024"),
]


@pytest.mark.parametrize("text", SPELLINGS_OF_NOON)
def test_times_as_people_spell_them(text):
    np.testing.assert_array_equal(read_times(column(text, ""), "x", None), [NOON, np.nan])


def test_twelve_hour_clocks():
    cells = [
        f"2/19/2024 {clock}" for clock in ("12:30 AM", "1:00:01am", "12:30 PM", "1:00 pm", "1:75")
    ]
    seconds = read_times(column(*cells), "x", None) - MIDNIGHT
    np.testing.assert_array_equal(seconds, [1800, 3601, 45_000, 46_800, np.nan])


def test_spellings_can_be_mixed():
    cells = ["2024-02-19", "19/02/2024", "19 February 2024", "45341", "02 19, 2024", "soon"]
    np.testing.assert_array_equal(read_times(column(*cells[:4]), "x", None), [MIDNIGHT] * 4)
    np.testing.assert_array_equal(read_times(column(*cells[4:]), "x", None), [MIDNIGHT, np.nan])
    chunks = pa.chunked_array([[f"{NOON:.0f}"], [f"{NOON:.0f}000"], ["2024-02-19 12:00:00"]])
    assert read_times(chunks, "x", None).tolist() == [NOON] * 3


@pytest.mark.parametrize("cells", [["01/02/2024", "03/04/2024"], ["13/02/2024", "02/13/2024"]])
def test_an_unclear_date_order_is_a_question(cells):
    with pytest.raises(InputError) as caught:
        read_times(column(*cells), "x", None)
    assert caught.value.choices == ["day-first", "month-first"]


def test_a_short_year_may_come_first():
    cells = column("24-02-19", "24-02-20")
    with pytest.raises(InputError, match="year-first"):
        read_times(cells, "x", None)
    assert read_times(cells, "x", "year-first")[0] == MIDNIGHT


def test_the_date_order_can_be_given_and_an_impossible_date_is_no_date():
    times = read_times(column("01/02/2024", "02/13/2024", "31/02/2024"), "x", "day-first")
    np.testing.assert_array_equal(times, [pd.Timestamp("2024-02-01").timestamp(), np.nan, np.nan])
