"""Whether an export has the rows that it should, in the periods that it should."""

from collections.abc import Iterator

import numpy as np

from recsys_core.retraining.checks.margins import FAR, FEWEST_TO_DOUBT, LEAST_SHARE_KEPT
from recsys_core.retraining.export import Export
from recsys_core.splits.periods import date_text
from recsys_core.text.finding import Finding
from recsys_core.text.retraining import Fault

LEAST_OVERLAP = 0.1  # of the old rows. The model's record of their times is too coarse for less
# A few moments are far ahead if the gap before them is this many times the longest of late.
FEW_MOMENTS, LONG_GAP, LEAST_GAP_SECONDS = 3, 3, 2 * 86_400


def faults(export: Export) -> Iterator[Finding]:
    yield from _other_size(export)
    yield from _nothing_new(export)
    if export.is_dated:
        yield from _lost_times(export)
        yield from _far_ahead(export)


def _other_size(export: Export) -> Iterator[Finding]:
    origin, rows = export.live.origin, export.data.summary.rows
    # A file that lacks the count had at least a row for each pair.
    before = origin.rows or export.live.exclusions.matrix("seen").nnz
    has_periods = export.is_dated and origin.marks
    # A rolling window shrinks when a busy period leaves it, so periods are compared if they can be.
    if rows < before * (1 / 2 if has_periods else LEAST_SHARE_KEPT):
        yield Fault.FEWER_ROWS(rows=rows, before=before)
    elif has_periods:
        yield from _other_past(export)
    elif rows > FAR * before and _has_each_pair_twice(export):
        yield Fault.WRITTEN_TWICE(rows=rows, before=before)


def _has_each_pair_twice(export: Export) -> bool:
    """With no periods to compare, growth alone is no sign."""
    return bool(export.ids) and not (export.rows.groupby(export.ids).size() % 2).any()


def _other_past(export: Export) -> Iterator[Finding]:
    origin, times = export.live.origin, export.data.coded["time"].dropna().to_numpy()
    first, last = origin.marks[0], origin.marks[-1]
    # A window's start moves on as far as its end does. Any further, and the export was cut.
    start = max(first, min(times.min(), first + times.max() - last))
    rows, before = np.count_nonzero((times >= start) & (times <= last)), origin.rows_from(start)
    if before >= LEAST_OVERLAP * origin.dated_rows:
        days = {"start": date_text(start)[:10], "end": date_text(last)[:10]}
        if rows < LEAST_SHARE_KEPT * before:
            yield Fault.MISSING_ROWS(rows=rows, before=before, **days)
        elif rows > FAR * before:
            yield Fault.MORE_ROWS(rows=rows, before=before, **days)


def _nothing_new(export: Export) -> Iterator[Finding]:
    origin, summary = export.live.origin, export.data.summary
    if export.ids or export.is_later.any():  # rows that are written twice are not new
        has_more = len(export.new_rows) > 0
    elif export.is_dated:  # a click table's last day may have gone on
        has_more = summary.rows > (origin.rows or 0) and export.ends >= max(origin.marks, default=0)
    else:
        has_more = summary.key != origin.data
    if not has_more and export.is_dated:
        yield Fault.NO_LATER_ROWS(ends=date_text(export.ends), trained_until=origin.trained_until)
    elif not has_more:
        yield Fault.NO_NEW_ROWS()


def _lost_times(export: Export) -> Iterator[Finding]:
    """With no times, they would pass for a quiet night."""
    untimed = np.count_nonzero(export.new_rows["time"].isna())
    if untimed > max(FEWEST_TO_DOUBT, export.is_later.sum()):
        yield Fault.LOST_TIMES(rows=untimed)


def _far_ahead(export: Export) -> Iterator[Finding]:
    """A slip in one date would make its item the latest best-seller, and later rows look old."""
    times = export.rows["time"].dropna().to_numpy()
    gaps = np.diff(moments := np.unique(times[-max(2 * export.is_later.sum(), len(times) // 5) :]))
    # The gap lies among the new rows, so a shop that opens again after a holiday has none.
    last = min(FEW_MOMENTS, len(np.unique(export.rows["time"][export.is_later])) - 1)
    if 0 < last < len(gaps):
        place = len(gaps) - last + int(gaps[-last:].argmax())
        ahead = np.count_nonzero(times > moments[place])
        is_long = gaps[place] > max(LEAST_GAP_SECONDS, LONG_GAP * gaps[:-last].max())
        if is_long and ahead < export.is_later.sum() / FEWEST_TO_DOUBT:
            dates = {"date": date_text(moments[place + 1]), "rest": date_text(moments[place])}
            yield Fault.FAR_AHEAD(rows=ahead, **dates)
