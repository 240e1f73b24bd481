from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from recsys_core.cells.times import read_times
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import ReadOptions, parse_read_options
from recsys_core.errors import InputError
from recsys_core.readers.loading import load
from tests.readers.samples import column, csv, moments, ratings, refusal

NOON = pd.Timestamp("2024-02-19 12:00").timestamp()
MIDNIGHT = NOON - 43_200


def times(cells, date_order=None, **options):
    return read_times(cells, "x", ReadOptions(date_order=date_order, **options), Notes())


SPELLINGS_OF_NOON = [
    *(f"{NOON:.0f}{zeros}" for zeros in ("", ".0", "000", "000000", "000000000")),
    *("1,708,344,000", "1.708344E+09", "20240219120000", "45341.5"),
    *("2024-02-19 12:00", "2024-02-19T12:00:00Z", "2024-02-19T21:00:00+09:00", "2024/2/19 12:00"),
    *("19.02.2024 12:00", "19/02/24 12:00", "2/19/2024 12:00 PM", "2024年2月19日 12:00"),
    *("2/19/2024 11:00:00 p.m. +11:00", "2024-02-19T12:00:00.000000000", "19/Feb/2024:12:00:00"),
    *("Feb 19, 2024 12:00", "19-Feb-2024 12:00", "Mon Feb 19 12:00:00 +0000 2024"),
    *("2024-02-19 21:00, GMT+9", "20240219 210000 GMT+9", "2024-02-19 21:00 GMT + 9"),
    *("2024-02-19 17:30 GMT+530", "2024-02-19 17:30 UTC+5.5", "19.02.2024 12:00 Uhr"),
    *("19/02/2024 12:00:00 p. m.", "12:00 19/02/2024", "Mon, 19/02/2024 12:00"),
    *("2024-02-19T12:00Z[UTC]", "2024-02-19 21:00 (GMT+09:00) Osaka, Sapporo, Tokyo"),
    *("2024021912", "20240219120000.000", "202402191200", "20240219120000000", "20240219T120000Z"),
    *("2024/02/19 09:00:00 PM GMT+9", "2024-02-19 06:30 UTC-5:30", "2024-02-19 21:00 jst"),
    *("Mon Feb 19 07:00:00 EST 2024", "2024-02-19 21:00:00 +0900 JST", "2024-02-19 12:00 Mon"),
    *("Mon Feb 19 2024 21:00:00 GMT+0900 (Japan Standard Time)", "Feb 19 2024 9 PM GMT+9"),
    *("2024-02-19 21:00 Asia/Tokyo", "2024-02-19T13:00+01:00[Europe/Paris]"),
    *("2024-02-19 21:00 (JST)", "2024-02-19 21:00 Etc/GMT-9", "2024-02-19 12:00:00,000"),
]


@pytest.mark.parametrize("text", SPELLINGS_OF_NOON)
def test_times_as_people_spell_them(text):
    np.testing.assert_array_equal(times(column(text, "")), [NOON, np.nan])


def test_twelve_hour_clocks():
    cells = [
        f"2/19/2024 {clock}" for clock in ("12:30 AM", "1:00:01am", "12:30 PM", "1:00 pm", "1:75")
    ]
    seconds = times(column(*cells)) - MIDNIGHT
    np.testing.assert_array_equal(seconds, [1800, 3601, 45_000, 46_800, np.nan])


def test_spellings_can_be_mixed():
    cells = ["2024-02-19", "19/02/2024", "19 February 2024", "45341", "02 19, 2024", "soon"]
    np.testing.assert_array_equal(times(column(*cells[:4])), [MIDNIGHT] * 4)
    np.testing.assert_array_equal(times(column(*cells[4:])), [MIDNIGHT, np.nan])
    chunks = pa.chunked_array([[f"{NOON:.0f}"], [f"{NOON:.0f}000"], ["2024-02-19 12:00:00"]])
    assert times(chunks).tolist() == [NOON] * 3


@pytest.mark.parametrize("cells", [["01/02/2024", "03/04/2024"], ["13/02/2024", "02/13/2024"]])
def test_an_unclear_date_order_is_a_question(cells):
    with pytest.raises(InputError) as caught:
        times(column(*cells))
    assert caught.value.choices == ["day-first", "month-first"]


def test_a_short_year_may_come_first():
    cells = column("24-02-19", "24-02-20")
    with pytest.raises(InputError, match="year-first"):
        times(cells)
    assert times(cells, "year-first")[0] == MIDNIGHT


def test_the_date_order_can_be_given_and_an_impossible_date_is_no_date():
    read = times(column("01/02/2024", "02/13/2024", "31/02/2024"), "day-first")
    np.testing.assert_array_equal(read, [pd.Timestamp("2024-02-01").timestamp(), np.nan, np.nan])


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
    read = times(column(*["45341"] * 20, "0"))
    np.testing.assert_array_equal(read, [MIDNIGHT] * 20 + [np.nan])


def test_a_word_is_no_time_and_a_bare_date_may_have_a_zone():
    read = times(column("now", "today", "19 Feb 2024 EST", "2024-02-19 GMT+9"))
    np.testing.assert_array_equal(read - MIDNIGHT, [np.nan, np.nan, 5 * 3600, -9 * 3600])


def test_a_stray_zero_among_dates_in_digits_is_no_date():
    read = times(column(*["20240219"] * 20, "0", "99991231"))
    np.testing.assert_array_equal(read, [MIDNIGHT] * 20 + [np.nan] * 2)


def test_seconds_that_could_pass_for_digits_stay_seconds():
    seconds = 2_024_021_802 + 3600 * np.arange(500)
    assert times(column(*map(str, seconds))).tolist() == seconds.tolist()


def test_a_name_of_several_zones_is_a_question_until_each_is_settled():
    cells = column("2024-02-19 20:00 CST", "2024-02-19 17:30 IST")
    with pytest.raises(InputError, match="CST") as first:
        times(cells)
    assert first.value.option == "zone_offsets" and {"CST=-6", "CST=8"} <= {*first.value.choices}
    with pytest.raises(InputError, match="IST") as second:
        times(cells, zone_offsets={"CST": 8})
    assert "CST=8;IST=5.5" in second.value.choices
    options = parse_read_options({"zone_offsets": "CST=8;IST=5.5"})
    assert read_times(cells, "x", options, Notes()).tolist() == [NOON] * 2


def test_a_summer_name_tells_which_zone_the_winter_name_is():
    assert times(column("2024-02-19 04:00 PST", "2024-07-01 00:00 PDT"))[0] == NOON


def test_an_unknown_zone_is_asked_for():
    cells = column("19.02.2024 13:00 MEZ")
    with pytest.raises(InputError, match="no zone that we know"):
        times(cells)
    assert times(cells, zone_offsets={"mez": 1})[0] == NOON


CLOCKS = ["%H:%M:%S", "%I:%M:%S %p", "%H時%M分%S秒"]
DAYS = {
    **dict.fromkeys(["%Y-%m-%d ", "%Y-%m-%dT", "%Y/%m/%d ", "%Y年%m月%d日 ", "%d %b %Y "]),
    **dict.fromkeys(["%B %d, %Y ", "%a, %d %b %Y ", "%d/%b/%Y:", "%d-%b-%Y "]),
    **dict.fromkeys(["%d.%m.%Y ", "%d/%m/%Y ", "%d/%m/%y "], "day-first"),
    "%m/%d/%Y ": "month-first",
    "%m/%d/%y, ": "month-first",
    "%y-%m-%d ": "year-first",
}
PLACES = ["Asia/Tokyo", "Europe/London", "Europe/Berlin", "America/New_York", "Asia/Kathmandu"]
PLACES += ["America/St_Johns", "Australia/Adelaide", "America/Sao_Paulo", "UTC"]
ZONES = ["%z", " %z", " %Z", " (%Z)", " GMT%z", " UTC{hours}", "{offset}", " {place}", " %z %Z"]
MOMENTS = st.lists(st.integers(1_420_070_400, 1_798_761_599), min_size=1, max_size=6)
SEEDED = settings(max_examples=400, derandomize=True, deadline=None, database=None)


def written(second, place, form):
    local = datetime.fromtimestamp(second, ZoneInfo(place))
    assume(not (local.fold and "{place}" in form))  # a place does not tell that hour's two turns
    offset = local.isoformat()[-6:]
    hours = f"{offset[0]}{int(offset[1:3])}{offset[3:].removesuffix(':00')}"
    return local.strftime(form).format(place=place, offset=offset, hours=hours)


@pytest.mark.slow
@SEEDED
@given(MOMENTS, *map(st.sampled_from, ([*DAYS], CLOCKS, PLACES, ZONES)))
def test_times_come_back_from_every_spelling_and_zone(seconds, day, clock, place, zone):
    cells = column(*(written(second, place, day + clock + zone) for second in seconds))
    assert times(cells, DAYS[day]).tolist() == seconds


NUMBERS = {
    "seconds": (1, str),
    "milliseconds": (1, lambda second: f"{second}000"),
    "nanoseconds": (1, lambda second: f"{second}000000000"),
    "spreadsheet days": (1, lambda second: repr(second / 86_400 + 25_569)),
    "to the day": (86_400, lambda second: written(second, "UTC", "%Y%m%d")),
    "to the hour": (3600, lambda second: written(second, "UTC", "%Y%m%d%H")),
    "to the minute": (60, lambda second: written(second, "UTC", "%Y%m%d%H%M")),
    "to the second": (1, lambda second: written(second, "UTC", "%Y%m%d%H%M%S")),
    "with no zone": (1, lambda second: written(second, "UTC", "%Y-%m-%d %H:%M:%S")),
    "as date writes it": (1, lambda second: written(second, "Asia/Tokyo", "%a %b %d %T %Z %Y")),
}


@pytest.mark.slow
@SEEDED
@given(MOMENTS, st.sampled_from([*NUMBERS]))
def test_times_come_back_from_every_other_form(seconds, form):
    step, write = NUMBERS[form]
    seconds = [second // step * step for second in seconds]
    assert times(column(*map(write, seconds))).tolist() == seconds


@pytest.mark.parametrize("text", ["11:12 05/03/2024", "Tue 05/03/2024 11:12"])
def test_the_date_order_holds_wherever_the_date_stands(text):
    assert times(column(text), "day-first")[0] == pd.Timestamp("2024-03-05 11:12").timestamp()


@pytest.mark.parametrize(
    ("form", "order"),
    [("%d%m%Y", None), ("%m%d%Y", None), ("%y%m%d", "year-first"), ("%y%m%d%H", None)],
)
@pytest.mark.parametrize("kind", [str, int])
def test_digits_that_do_not_start_with_a_whole_year(form, order, kind):
    days = pd.date_range("2024-01-01", periods=100)
    cells = column(*map(kind, days.strftime(form)))
    assert times(cells, order).tolist() == [day.timestamp() for day in days]
    if order:
        with pytest.raises(InputError, match="start with"):
            times(cells)


def test_many_fillers_among_dates_in_digits_are_no_dates():
    read = times(column(*["20240219", "20240220", "0"] * 20, "20240219120000.5"))
    np.testing.assert_allclose(read[[0, 2, -1]], [MIDNIGHT, np.nan, NOON + 0.5], 0, 0.01)


@pytest.mark.parametrize("odd", ["2024-01-03 TBD", "2024-02-19 21:00 local GMT+9"])
def test_one_odd_cell_is_unread_and_no_question(odd):
    days = pd.date_range("2024-01-01", periods=30).strftime("%F 12:00")
    assert np.isnan(times(column(*days, odd))).tolist() == [False] * 30 + [True]


def test_week_numbers_keep_their_order():
    weeks = list(range(202401, 202420))
    assert times(column(*weeks)).tolist() == weeks


def test_times_that_cannot_be_read_do_not_lead_to_a_random_split_unasked():
    rows = ratings().assign(timestamp="JST 2024-02-19 21:00")
    assert refusal(rows).choices == ["none"]
    assert not load(rows, time_column="none").summary.has_time
    long_name = rows.assign(timestamp="2024-02-19 21:00 Japan Standard Time")
    assert refusal(long_name).option == "zone_offsets"
    assert load(long_name, zone_offsets="Japan Standard Time=9").coded["time"][0] == NOON
