import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.errors import InputError
from recsys_core.readers.loading import load
from recsys_core.splits.holdout import hold_out
from recsys_core.splits.protocol import Protocol
from tests.readers.samples import csv, warnings_of

START = pd.Timestamp("2024-01-01")


def trend(days=100, daily=40):
    """Each item sells for eight days."""
    random = np.random.default_rng(0)
    day = np.arange(days).repeat(daily)
    return pd.DataFrame(
        {
            "user": [f"u{n}" for n in random.integers(500, size=len(day))],
            "item": [f"i{n}" for n in day + random.integers(8, size=len(day))],
            "time": START + pd.to_timedelta(1440 * day + random.integers(1440, size=len(day)), "m"),
        }
    )


LOG = trend()
IDS, WHEN = LOG[["user", "item"]], LOG["time"].dt


def with_row(time):
    return pd.concat([LOG, pd.DataFrame([("u1", "i3", pd.Timestamp(time))], columns=LOG.columns)])


@pytest.mark.parametrize(
    "columns",
    [
        {"Date": WHEN.date, "Time": WHEN.time},
        {"Time": WHEN.strftime("%I:%M %p"), "InvoiceDate": WHEN.strftime("%d/%m/%Y")},
        {"注文日": WHEN.strftime("%Y%m%d"), "時刻": WHEN.strftime("%H時%M分")},
        {"date": WHEN.date, "timestamp": LOG["time"]},
        {"date": WHEN.strftime("%m/%d/%Y"), "created_at": LOG["time"]},
    ],
    ids=lambda columns: "+".join(columns),
)
@pytest.mark.parametrize("as_file", [True, False])
def test_the_order_within_a_day_is_kept(save, columns, as_file):
    frame = IDS.assign(**columns)
    data = load(save(csv(frame)) if as_file else frame)
    assert data.to_frame()["time"].tolist() == LOG["time"].tolist()


def test_a_click_table_joins_its_date_and_clock_too():
    clicks = pd.DataFrame({"site": LOG.index % 3, "click": LOG.index % 2})
    data = load(clicks.assign(date=WHEN.date, time=WHEN.time))
    assert data.to_frame()["date"].tolist() == LOG["time"].tolist()
    assert [*data.summary.features] == ["field.site"]


@pytest.mark.parametrize(
    "other",
    [
        {"ship_date": LOG["time"] + pd.Timedelta(days=9)},
        {"ship_time": LOG["time"] + pd.Timedelta(hours=20)},
        {"ship_date": WHEN.date + pd.Timedelta(days=1)},
        {"delivery_time": WHEN.time},
        {"duration": WHEN.time},
        {"Time": WHEN.strftime("%M:%S")},
        {"hour": WHEN.strftime("%H:00-%H:59")},
    ],
    ids=lambda other: next(iter(other)),
)
def test_a_column_about_something_else_does_not_refine_the_date(other):
    data = load(IDS.assign(order_date=WHEN.date, **other))
    assert data.to_frame()["time"].tolist() == WHEN.floor("D").tolist()


@pytest.mark.parametrize("stray", ["2099-12-31", "2025-04-09", "2024-04-20", "1970-01-01"])
def test_a_stray_time_is_named_and_not_believed(stray):
    data = load(with_row(stray))
    assert np.flatnonzero(data.coded["time"].isna()).tolist() == [len(LOG)]
    assert f"(u1, i3, {stray}" in warnings_of(data)


def test_a_pause_or_a_thin_start_is_no_stray():
    paused = LOG.assign(time=LOG["time"] + pd.to_timedelta(14 * (LOG.index >= 3880), "D"))
    for frame in paused, with_row("2023-11-01"):
        assert not load(frame).coded["time"].hasnans


def test_a_stray_time_does_not_move_the_recent_best_sellers():
    result = rc.compare(load(with_row("2099-12-31")), models=["recent"])
    listed = result["recent"].refit().recommend("nobody", k=8)["item"]
    assert sorted(listed) == sorted(f"i{n}" for n in range(99, 107))


@pytest.mark.parametrize("split", ["time", "latest", "leave-last-out"])
def test_a_row_with_no_time_neither_trains_nor_is_scored(split):
    data = load(LOG.assign(time=LOG["time"].astype(str).mask(LOG.index % 10 == 0, "soon")))
    held = hold_out(data, Protocol.from_options(data.summary, {"split": split}))
    assert not held.events["time"].hasnans and held.left_out["no time"] == 400
    assert held.others["time"].isna().sum() == 400


def test_a_click_table_keeps_its_row_numbers_without_its_untimed_rows():
    timed = LOG["time"].mask(LOG.index % 10 == 0)
    data = load(pd.DataFrame({"price": LOG.index + 0.5, "click": LOG.index % 2, "time": timed}))
    train = rc.split(data).train
    assert train["time"].notna().all() and (train["row"] == train["price"] + 0.5).all()


def test_data_with_few_times_is_not_split_in_time_by_default():
    data = load(LOG.assign(time=LOG["time"].where(LOG.index % 10 == 0)))
    assert data.summary.usual_split == "random"


@pytest.mark.parametrize(
    ("form", "cutoff"),
    [(None, 1709251200), (None, "1709251200000"), ("%d/%m/%Y", "01/03/2024"), ("%Y%m%d", 20240301)],
)
def test_a_cutoff_may_be_written_as_the_times_are(form, cutoff):
    data = load(LOG.assign(time=WHEN.strftime(form)) if form else LOG)
    assert Protocol.from_options(data.summary, {"cutoff": cutoff}).cutoff == "2024-03-01"


def test_a_cutoff_that_the_data_does_not_settle_is_refused():
    with pytest.raises(InputError, match="2024-03-01"):
        Protocol.from_options(load(LOG).summary, {"cutoff": "01/03/2024"})


def test_a_row_with_no_time_of_day_keeps_its_date():
    data = load(IDS.assign(Date=WHEN.date, Time=WHEN.strftime("%T").mask(LOG.index < 9, "NULL")))
    assert data.to_frame()["time"].tolist() == LOG["time"].mask(LOG.index < 9, START).tolist()
    assert "midnight stands in 9 rows" in warnings_of(data)


def test_the_finer_column_may_be_in_another_zone():
    data = load(IDS.assign(date=WHEN.date, timestamp=WHEN.tz_localize("Asia/Tokyo")))
    assert data.summary.notes.columns["time"] == "timestamp"


@pytest.mark.parametrize("filler", ["2199-12-31", "1970-01-01", "1900-01-01"])
@pytest.mark.parametrize("days", [1, 100])
def test_a_filler_is_not_believed_however_common(filler, days):
    log = trend(days)
    is_filled = log.index % 4 == 0
    data = load(log.assign(time=log["time"].dt.floor("D").mask(is_filled, pd.Timestamp(filler))))
    assert data.coded["time"].isna().tolist() == is_filled.tolist()
