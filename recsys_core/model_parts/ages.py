"""How old events are, and the spans of time among which a model chooses."""

import math

import numpy as np

from recsys_core.contract.training_data import TrainingData
from recsys_core.splits.split import Rows

HOUR, DAY = 3600, 86_400
ALL_TIME = "all time"
# The longest first: where two do equally well, it is the steadier.
SPANS = {ALL_TIME: math.inf} | {f"{n} days": n * DAY for n in (730, 365, 180, 90, 60, 30, 14, 7, 3)}
SPANS |= {"1 day": DAY, "6 hours": 6 * HOUR, "1 hour": HOUR}


def times_of(rows: Rows) -> np.ndarray:
    """A row with no time is as old as the oldest."""
    if rows.times is None or np.isnan(rows.times).all():
        return np.zeros(len(rows))
    return np.nan_to_num(rows.times, nan=np.nanmin(rows.times))


def ages_of(rows: Rows) -> np.ndarray:
    """Seconds before the last row."""
    times = times_of(rows)
    return times.max(initial=-np.inf) - times


def spans_for(data: TrainingData) -> dict[str, float]:
    """Those that tell these events apart. A refit has older ones, and so every earlier span."""
    oldest = ages_of(data.events).max()
    return {label: span for label, span in SPANS.items() if span < oldest or span == math.inf}
