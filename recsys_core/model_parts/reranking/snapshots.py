"""Moments inside the training period, each with what came before it and what came next."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from recsys_core.model_parts.ages import times_of
from recsys_core.splits.split import USER, Rows, Split

SNAPSHOTS = 6
LABEL_SHARE = 1 / 8  # of the training events. By default the validation period holds as many


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Features may come from `past` alone, and labels from `following` alone."""

    past: Split
    following: Rows


def moments_of(events: Rows) -> np.ndarray:
    """The start of each period of labels that has a past, and then the end."""
    times = times_of(events)
    starts = np.quantile(times, 1 - LABEL_SHARE * np.arange(1, SNAPSHOTS + 1), method="higher")
    return np.append(np.unique(starts[starts > times.min()]), np.inf)


def horizon_of(events: Rows) -> float:
    """The usual length of those periods, in seconds. Every window and half-life is a multiple."""
    times = times_of(events)
    lengths = np.diff(moments_of(events).clip(max=times.max()))
    return float(np.median(lengths[lengths > 0]) if lengths.any() else max(np.ptp(times), 1))


def periods_of(events: Rows) -> list[tuple[float, float]]:
    """The latest first."""
    return list(pairwise(moments_of(events)))[::-1]


def snapshot(split: Split, start: float, end: float) -> Snapshot:
    events, times = split.events, times_of(split.events)
    before = _taken(events, np.flatnonzero(times < start))
    following = _taken(events, np.flatnonzero((times >= start) & (times < end)))
    return Snapshot(as_split(split, before), following)


def as_split(split: Split, events: Rows) -> Split:
    """One that trains on these events. A pair has its last time and its weightiest event."""
    numbers = events.keys[:, USER].astype(np.int64) * len(split.item_counts) + events.items
    order = np.lexsort((times_of(events), numbers))
    starts = np.flatnonzero(np.diff(numbers[order], prepend=-1))
    pairs = _taken(events, order[np.append(starts[1:], len(order)) - 1])
    if events.weights is not None:
        weights = np.maximum.reduceat(events.weights[order], starts)
        # The scale that training gave them comes from later events too.
        pairs = Rows(pairs.keys, pairs.ratings, weights / weights.mean(), pairs.times)
        events = Rows(events.keys, events.ratings, events.weights / weights.mean(), events.times)
    nothing = events.take(order[:0])
    return Split(split.catalogue, pairs, nothing, nothing, events)


def _taken(rows: Rows, positions: np.ndarray) -> Rows:
    weights = None if rows.weights is None else rows.weights[positions]
    return Rows(rows.keys[positions], rows.ratings[positions], weights, times_of(rows)[positions])
