"""Which columns hold the time, each row's time from them, and which times are not believed."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys_core.cells.column_names import best_named, plain, suits
from recsys_core.cells.columns import describe_rows, distinct
from recsys_core.cells.numbers import BLANK_WORDS
from recsys_core.cells.times import looks_like_times, read_times, respell
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import NONE, ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers.rows import Rows
from recsys_core.text.reading import RoleNote, ValueNote

HOUR, DAY = 3600, 86_400
SAMPLE_ROWS = 1000
SOME_DAY = pd.Timestamp("2024-01-01")
ONLY_A_CLOCK = (
    r"(?i)([01]?\d|2[0-4]):\d\d(:\d\d([.,]\d+)?( ?[-+]\d\d(:?\d\d)?)?)?"
    r" ?([ap]\.? ?m\.?)? ?[a-z]{0,4}"
)
WORDS_FOR_TIME = "date|time|ofday|day|hour|clock|datum|uhrzeit|zeit|heure|hora|日付?|時[刻間]"
DECADE_IN_HOURS = 3650 * 24
OUTER_SHARE = 0.05  # of the rows at either end, among which strays are looked for
TIMES_THE_USUAL_GAP = 10
STRAY_PACE = 0.01  # of the rows that the gap would hold at the usual pace
CELLS_AT_ONCE = 1_000_000


def named_time(rows: Rows, free: list[str]) -> list[str]:
    """The best-named column of dates, or a finer one that tells the same moments. Or none."""
    table = rows.table
    dated = [n for n in free if suits(n, "time") and looks_like_times(table[n], named=True)]
    if not dated:
        return []
    time, *rivals = best_named(dated, "time")
    for other in dated:
        if other != time and _is_finer(table[other], table[time], rows.options):
            rows.notes.warn(RoleNote.FINER_TIME(column=other, other=time))
            return [other]
    if rivals:
        rows.notes.warn(RoleNote.ONE_TIME(column=time, other=rivals[0]))
    return [time]


def clock_beside(rows: Rows, time: str, free: list[str]) -> dict[str, str]:
    """A column with the time of day, where the time column has only days."""
    for name in free:
        # A delivery's time is no part of the order's date.
        if suits(name, "time", "clock") and _subject(name) in ("", _subject(time)):
            texts = _clock_texts(rows.table[name].slice(0, SAMPLE_ROWS))[1]
            if texts[~texts.str.lower().isin(BLANK_WORDS)].str.fullmatch(ONLY_A_CLOCK).mean() > 0.9:
                days = _sample(rows.table[time], rows.options)
                return {"clock": name} if days and _are_days(days[0]) else {}
    return {}


def times_of(
    table: pa.Table, roles: Mapping[str, str], options: ReadOptions, notes: Notes
) -> np.ndarray:
    times = read_times(table[roles["time"]], roles["time"], options, notes)
    if clock := roles.get("clock"):
        codes, texts = _clock_texts(table[clock])
        is_clock = texts.str.fullmatch(ONLY_A_CLOCK).to_numpy()
        dated = pa.chunked_array([pa.array(f"{SOME_DAY:%F} " + texts.where(is_clock, ""))])
        since_midnight = read_times(dated, clock, options, notes) - SOME_DAY.timestamp()
        if unread := int((~is_clock | np.isnan(since_midnight))[codes].sum()):
            notes.warn(ValueNote.NO_CLOCK(column=clock, rows=unread))
        times = times + np.nan_to_num(since_midnight)[codes]
    return times


def _subject(name: str) -> str:
    return re.sub(WORDS_FOR_TIME, "", plain(name))


def _are_days(times: np.ndarray) -> bool:
    return not (times % DAY > 0).any()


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
    """Whether it has times within the other's days, as they are in some zone."""
    for times, days in zip(_sample(one, options), _sample(other, options), strict=False):
        gaps = (times - days)[np.isfinite(times - days)]
        if len(gaps) and _are_days(days) and not _are_days(times):
            low, high = np.quantile(gaps, [0.01, 0.99])
            if high - low < DAY and abs(low) <= 14 * HOUR:
                return True
    return False


def keep_times(rows: Rows, times: np.ndarray) -> None:
    """Blank the stray times, such as one date in 2099, and name every row that has none."""
    table, name = rows.table, rows.roles["time"]
    if (np.isnan(times) | ~rows.kept).all():
        if looks_like_times(table[name]):  # and the split would be random without them
            raise InputError(
                f"The times in {name!r}, such as {table[name][int(rows.kept.argmax())]}, "
                "cannot be read. Write them as 2024-03-01 13:05, or go on with no time.",
                "time_column",
                [NONE],
            )
        del rows.roles["time"]
        rows.roles.pop("clock", None)
        rows.notes.warn(RoleNote.NO_DATES(column=name))
        return
    strays = _find_strays(times)
    for odd, note in (np.isnan(times), ValueNote.NO_TIME), (strays, ValueNote.STRAY_TIME):
        if len(found := (odd & rows.kept).nonzero()[0]):
            rows.notes.warn(note(rows=len(found), example=describe_rows(table, found)[0]))
    times[strays] = np.nan
    rows.columns["time"] = times


def _find_strays(times: np.ndarray) -> np.ndarray:
    blocks = (times[n : n + CELLS_AT_ONCE] for n in range(0, len(times), CELLS_AT_ONCE))
    every = pa.chunked_array(pa.array(np.floor(b[b == b] / HOUR).astype(np.int32)) for b in blocks)
    tally = pc.value_counts(every)
    rows = pd.Series(tally.field("counts"), tally.field("values")).sort_index()  # by hour
    # However many rows have it, a moment that stands alone for decades is a filler.
    is_apart = np.diff(rows.index, prepend=-np.inf, append=np.inf) > DECADE_IN_HOURS
    is_filler = is_apart[1:] & is_apart[:-1]
    rows = rows.nlargest(1) if is_filler.all() else rows[~is_filler]
    first, last = _usual_hours(rows)
    return (times < first * HOUR) | (times >= (last + 1) * HOUR)


def _usual_hours(rows: pd.Series) -> tuple[float, float]:
    """Up to a gap that is far longer than any among most rows, and has hardly any rows beyond."""
    hours, before, total = rows.index.to_numpy(float), rows.to_numpy().cumsum(), rows.sum()
    gaps, before = np.diff(hours), before[:-1]
    beyond = np.minimum(before, total - before)
    inner = beyond > OUTER_SHARE * total
    if not inner.any():
        return hours[0], hours[-1]
    span = gaps[inner].sum()
    is_stray = gaps > max(DAY / HOUR, TIMES_THE_USUAL_GAP * gaps[inner].max())
    is_stray &= beyond < STRAY_PACE * gaps * total / span
    # Many a log starts thinly, so an early gap has to be longer than the log itself.
    early, late = is_stray & (before == beyond) & (gaps > span), is_stray & (before > beyond)
    return hours[1:][early].max(initial=hours[0]), hours[:-1][late].min(initial=hours[-1])
