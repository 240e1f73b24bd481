"""Times that are missing, or too far from all others to be believed."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys_core.cells.columns import describe_rows
from recsys_core.data.notes import Notes
from recsys_core.text.phrases import counted

HOUR = 3600
DAY, DECADE = 24, 3650 * 24  # in hours
OUTER_SHARE = 0.05  # of the rows at either end, among which strays are looked for
TIMES_THE_USUAL_GAP = 10
STRAY_PACE = 0.01  # of the rows that the gap would hold at the usual pace
CELLS_AT_ONCE = 1_000_000


def check_times(times: np.ndarray, table: pa.Table, kept: np.ndarray, notes: Notes) -> None:
    """Blank the stray times, such as one date in 2099, and name every row that has none."""
    strays = _find_strays(times)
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


def _find_strays(times: np.ndarray) -> np.ndarray:
    blocks = (times[n : n + CELLS_AT_ONCE] for n in range(0, len(times), CELLS_AT_ONCE))
    every = pa.chunked_array(pa.array(np.floor(b[b == b] / HOUR).astype(np.int32)) for b in blocks)
    tally = pc.value_counts(every)
    rows = pd.Series(tally.field("counts"), tally.field("values")).sort_index()  # by hour
    # However many rows have it, a moment that stands alone for decades is a filler.
    is_apart = np.diff(rows.index, prepend=-np.inf, append=np.inf) > DECADE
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
    is_stray = gaps > max(DAY, TIMES_THE_USUAL_GAP * gaps[inner].max())
    is_stray &= beyond < STRAY_PACE * gaps * total / span
    # Many a log starts thinly, so an early gap has to be longer than the log itself.
    early, late = is_stray & (before == beyond) & (gaps > span), is_stray & (before > beyond)
    return hours[1:][early].max(initial=hours[0]), hours[:-1][late].min(initial=hours[-1])
