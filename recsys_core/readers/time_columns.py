"""Which columns hold the time, and each row's time from them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.cells.column_names import best_named, plain, suits
from recsys_core.cells.columns import distinct
from recsys_core.cells.japanese_dates import respell
from recsys_core.cells.numbers import BLANK_WORDS
from recsys_core.cells.times import looks_like_times, read_times
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError
from recsys_core.text.phrases import counted

HOUR, DAY = 3600, 86_400
SAMPLE_ROWS = 1000
SOME_DAY = pd.Timestamp("2024-01-01")
ONLY_A_CLOCK = (
    r"(?i)([01]?\d|2[0-4]):\d\d(:\d\d([.,]\d+)?( ?[-+]\d\d(:?\d\d)?)?)?"
    r" ?([ap]\.? ?m\.?)? ?[a-z]{0,4}"
)
WORDS_FOR_TIME = "date|time|ofday|day|hour|clock|datum|uhrzeit|zeit|heure|hora|日付?|時[刻間]"


def named_time(table: pa.Table, free: list[str], options: ReadOptions, notes: Notes) -> list[str]:
    """The best-named column of dates, or a finer one that tells the same moments. Or none."""
    dated = [n for n in free if suits(n, "time") and looks_like_times(table[n], named=True)]
    if not dated:
        return []
    time, *rivals = best_named(dated, "time")
    for other in dated:
        if other != time and _is_finer(table[other], table[time], options):
            notes.warn(f"The time is read from {other!r}, which is finer than {time!r}.")
            return [other]
    if rivals:
        notes.warn(f"The time is read from {time!r} alone, not {rivals[0]!r}.")
    return [time]


def clock_beside(
    table: pa.Table, time: str, free: list[str], options: ReadOptions
) -> dict[str, str]:
    """A column with the time of day, where the time column has only days."""
    for name in free:
        # A delivery's time is no part of the order's date.
        if suits(name, "time", "clock") and _subject(name) in ("", _subject(time)):
            texts = _clock_texts(table[name].slice(0, SAMPLE_ROWS))[1]
            if texts[~texts.str.lower().isin(BLANK_WORDS)].str.fullmatch(ONLY_A_CLOCK).mean() > 0.9:
                days = _sample(table[time], options)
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
            notes.warn(
                f"With no time of day in {clock!r}, midnight stands in {counted(unread, 'row')}."
            )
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
