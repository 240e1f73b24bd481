import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from recsys_core.data.loading import load
from recsys_core.data.reading.times import read_times
from recsys_core.errors import InputError
from tests.data.samples import column, csv, moments, ratings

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


JAPANESE = {
    "2024年03月28日(月) 13時05分": "2024-03-28 13:05",
    "２０２４年３月２８日（木）１３時５分７秒": "2024-03-28 13:05:07",
    "2024年3月28日 木曜日 午後1時半": "2024-03-28 13:30",
    "2024/03/28(木) 午前12:05": "2024-03-28 00:05",
    "2024/03/20(水・祝) 9時": "2024-03-20 09:00",
    "令和6年3月28日": "2024-03-28",
    "令和元年5月1日 13:05": "2019-05-01 13:05",
    "平成31年 4月30日": "2019-04-30",
    "昭和64年1月7日": "1989-01-07",
    "R06.03.28": "2024-03-28",
    "H30/3/28 13:05": "2018-03-28 13:05",
}


@pytest.mark.parametrize("text", JAPANESE)
def test_japanese_dates_are_the_time(save, text):
    data = load(save(f"会員ID,商品ID,注文日\na,x,{text}\nb,y,2024-01-01\n"))
    assert data.coded["time"][0] == pd.Timestamp(JAPANESE[text]).timestamp()


@pytest.mark.parametrize("name", ["InvoiceDate", "date_of_purchase", "Bestelldatum", "売上日"])
@pytest.mark.parametrize("saved", [{}, {"sep": ";", "decimal": ","}], ids=str)
def test_day_numbers_under_the_name_of_a_date(save, name, saved):
    rows = ratings()
    days = rows.assign(timestamp=rows["timestamp"] / 86_400 + 25_569)
    data = load(save(csv(days.rename(columns={"timestamp": name}), **saved)))
    assert data.coded["time"].tolist() == rows["timestamp"].tolist()


def test_dates_as_eight_digits_under_the_name_of_a_date(save):
    rows = ratings()
    days = moments(rows).dt.floor("D")
    path = save(csv(rows.drop(columns="timestamp").assign(order_date=days.dt.strftime("%Y%m%d"))))
    assert load(path).to_frame()["time"].tolist() == days.tolist()


@pytest.mark.parametrize("name", ["price", "candidate"])
def test_such_numbers_under_other_names_are_no_time(save, name):
    rows = ratings().drop(columns="timestamp")
    assert not load(save(csv(rows.assign(**{name: 45_000 + rows.index})))).summary.has_time


def test_a_stray_zero_among_day_numbers_is_no_date():
    times = read_times(column(*["45341"] * 20, "0"), "x", None)
    np.testing.assert_array_equal(times, [MIDNIGHT] * 20 + [np.nan])
