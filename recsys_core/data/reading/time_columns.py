"""Which columns hold the time, and each row's time from them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys_core.data.dataset import Notes
from recsys_core.data.reading.column_names import best_named, suits
from recsys_core.data.reading.columns import describe_rows, distinct
from recsys_core.data.reading.japanese_dates import respell
from recsys_core.data.reading.options import ReadOptions
from recsys_core.data.reading.times import looks_like_times, read_times
from recsys_core.errors import InputError
from recsys_core.phrases import counted

HOUR, DAY = 3600, 86_400
SAMPLE_ROWS = 1000
SOME_DAY = pd.Timestamp("2024-01-01")
OUTER_SHARE, TIMES_THE_USUAL_GAP, STRAY_PACE = 0.05, 10, 0.01
CELLS_AT_ONCE = 1_000_000


def named_time(table: pa.Table, free: list[str], options: ReadOptions, notes: Notes) -> list[str]:
    """The best-named column of dates, or a finer one that tells the same moments. Or none."""
    dated = [n for n in free if suits(n, "time") and looks_like_times(table[n], named=True)]
    if not dated:
        return []
    time, *rivals = best_named(dated, "time")
    for other in dated:
        time = other if _is_finer(table[other], table[time], options) else time
    if rivals and time not in rivals:
        notes.warn(f"The time is read from {time!r} alone, not {rivals[0]!r}.")
    return [time]


def clock_beside(
    table: pa.Table, time: str, free: list[str], options: ReadOptions
) -> dict[str, str]:
    """A column with the time of day, where the time column has only days."""
    for name in (name for name in free if suits(name, "time", "clock")):
        texts = _clock_texts(table[name].slice(0, SAMPLE_ROWS))[1]
        if texts[texts != ""].str.match(r"\d\d?:\d\d").mean() > 0.9:
            days = _sample(table[time], options)
            return {"clock": name} if days and not (days[0] % DAY > 0).any() else {}
    return {}


def times_of(
    table: pa.Table, roles: Mapping[str, str], options: ReadOptions, notes: Notes
) -> np.ndarray:
    times = read_times(table[roles["time"]], roles["time"], options, notes)
    if clock := roles.get("clock"):
        codes, texts = _clock_texts(table[clock])
        dated = pa.chunked_array([pa.array(f"{SOME_DAY:%F} " + texts)])
        times = times + (read_times(dated, clock, options, notes) - SOME_DAY.timestamp())[codes]
    return times


def check_times(times: np.ndarray, table: pa.Table, kept: np.ndarray, notes: Notes) -> None:
    """Blank the stray times, such as one date in 2099, and name every row that has none."""
    first, last = _usual_span(times)
    strays = (times < first) | (times >= last)
    for rows, what in (
        (np.isnan(times), "no readable time"),
        (strays, "a time far from all others, which is not believed"),
    ):
        if len(found := (rows & kept).nonzero()[0]):
            notes.warn(
                f"{counted(len(found), 'row')} {'has' if len(found) == 1 else 'have'} {what} "
                f"({describe_rows(table, found)[0]}). A split in time leaves such rows out."
            )
    times[strays] = np.nan


def _usual_span(times: np.ndarray) -> tuple[float, float]:
    """Up to a gap that is far longer than any among most rows, and has hardly any rows beyond."""
    blocks = (times[n : n + CELLS_AT_ONCE] for n in range(0, len(times), CELLS_AT_ONCE))
    every = pa.chunked_array(pa.array(np.floor(b[b == b] / HOUR).astype(np.int32)) for b in blocks)
    tally = pc.value_counts(every)
    rows = pd.Series(tally.field("counts"), tally.field("values")).sort_index()
    hours, before, total = rows.index.to_numpy(float), rows.to_numpy().cumsum(), rows.sum()
    gaps, before = np.diff(hours), before[:-1]
    beyond = np.minimum(before, total - before)
    inner = beyond > OUTER_SHARE * total
    if not inner.any():
        return -np.inf, np.inf
    span = gaps[inner].sum()
    is_stray = gaps > max(DAY / HOUR, TIMES_THE_USUAL_GAP * gaps[inner].max())
    is_stray &= beyond < STRAY_PACE * gaps * total / span
    # Many a log starts thinly, so an early gap has to be longer than the log itself.
    early, late = is_stray & (before == beyond) & (gaps > span), is_stray & (before > beyond)
    first, last = hours[1:][early].max(initial=-np.inf), hours[1:][late].min(initial=np.inf)
    return first * HOUR, last * HOUR


def _clock_texts(column: pa.ChunkedArray) -> tuple[np.ndarray, pd.Series]:
    codes, texts = distinct(column)
    return codes, respell(texts.str.normalize("NFKC"))


def _sample(column: pa.ChunkedArray, options: ReadOptions) -> list[np.ndarray]:
    """The first times, in each order that the dates may have."""
    found = []
    for order in [options.date_order] if options.date_order else ["day-first", "month-first"]:
        with suppress(InputError):  # which is asked once the column is read
            spelled = replace(options, date_order=order)
            found.append(read_times(column.slice(0, SAMPLE_ROWS), "", spelled, Notes()))
    return found


def _is_finer(one: pa.ChunkedArray, other: pa.ChunkedArray, options: ReadOptions) -> bool:
    pairs = zip(_sample(one, options), _sample(other, options), strict=False)
    return any(
        (abs(fine - coarse) < 2 * DAY).mean() > 0.9
        and len(np.unique(fine)) > len(np.unique(coarse))
        for fine, coarse in pairs
    )
