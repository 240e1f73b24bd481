"""One validation loss for every model that ranks: the held-out item's log loss over its candidates.

Counts, cosines and logits are on no common scale, so the chances come from the order alone. They
fall with the place in the list as a power law, whose steepness is fitted like a temperature.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy import sparse

from recsys_core.scoring.scorers import Scores, filled_in

MOST_ITEMS, FEWEST_ITEMS, SCORES = 4000, 600, 800_000  # held-out ones, and all that they meet
SCORES_AT_ONCE = 200_000  # which stay in the processor's cache
STEEPEST = 12.0
SEARCH_STEPS = 14


def loss_sample(units: np.ndarray, candidates: int) -> np.ndarray:
    """The rows that the loss is of, spread over as many users as can be. `units` are the users."""
    shuffled = np.random.default_rng(0).permutation(len(units))
    by_unit = shuffled[np.argsort(units[shuffled], kind="stable")]
    turn = np.empty(len(units), int)
    turn[by_unit] = np.arange(len(units)) - np.searchsorted(units[by_unit], units[by_unit])
    # Drawing the users too keeps those with many rows from coming first.
    lots = np.random.default_rng(1).random(units.max(initial=0) + 1)[units]
    count = min(max(SCORES // max(candidates, 1), FEWEST_ITEMS), MOST_ITEMS)
    return np.lexsort((lots, turn))[:count]


class HeldOutPlaces:
    """Where some held-out items stand among their candidates. Filled in a block at a time."""

    def __init__(self, units: np.ndarray) -> None:
        self.units = units
        self.above, self.tied, self.candidates = np.zeros((3, len(units)), int)
        self.no_numbers = np.zeros(len(units), bool)

    def note(
        self, which: np.ndarray, scores: np.ndarray, items: np.ndarray, candidates: np.ndarray
    ) -> None:
        """`scores` has a row for each of `which`, with -inf for what is no candidate."""
        own = scores[np.arange(len(scores)), items]
        least = np.fmax(own, -np.inf)[:, None]  # what the model lists nowhere ties for last place
        above, tied = _counts(scores > least), _counts(scores == least)
        self.above[which], self.candidates[which] = above, candidates
        self.tied[which] = np.where(own > -np.inf, tied, candidates - above)
        self.no_numbers[which] = np.isnan(own) & (above == 0)

    def loss(self, known: np.ndarray) -> float | None:
        """Averaged over users. NaN if no score is a number for the users that are `known`."""
        if not len(self.units):
            return None
        if known.any() and self.no_numbers[known].all():
            return math.nan
        weights = 1 / np.bincount(self.units)[self.units]
        return log_loss(self.above, self.tied, self.candidates, weights / weights.sum())


class CatalogueSample:
    """The held-out items whose places in the whole catalogue are looked up, for every model."""

    def __init__(
        self, query: np.ndarray, items: np.ndarray, listable: np.ndarray, excluded: sparse.csr_array
    ) -> None:
        """`query` ascends. `excluded` is bool, with a row for each of these held-out items."""
        self.query, self.items, self.barred = query, items, np.flatnonzero(~listable)
        self.candidates = listable.sum() - excluded @ listable.astype(int)
        self.excluded = excluded

    def look_up(
        self, places: HeldOutPlaces, queries: np.ndarray, scores: Scores, others: np.ndarray | None
    ) -> None:
        """In the scores of these ascending queries, which stay as they are."""
        row = np.searchsorted(queries, self.query).clip(max=len(queries) - 1)
        found = np.flatnonzero(queries[row] == self.query)
        starts, had = self.excluded.indptr, self.excluded.indices
        step = max(1, SCORES_AT_ONCE // scores.shape[1])
        for start in range(0, len(found), step):
            which = found[start : start + step]
            own = filled_in(scores[row[which]], others).astype(np.float32, copy=False)
            own[:, self.barred] = -np.inf
            lengths = starts[which + 1] - starts[which]
            left_out = np.concatenate([had[starts[n] : starts[n + 1]] for n in which.tolist()])
            own[np.arange(len(which)).repeat(lengths), left_out] = -np.inf
            places.note(which, own, self.items[which], self.candidates[which])


def log_loss(
    above: np.ndarray, tied: np.ndarray, candidates: np.ndarray, weights: np.ndarray
) -> float:
    """Place r has the area under x ** -steepness from r to r + 1. Tied items share their places.

    A steepness of 0 is a blind guess, so no model does worse than log(candidates).
    """
    start, whole = np.log1p(above), np.log1p(candidates)
    span, shared = np.log1p(above + tied) - start, weights @ np.log(tied)
    mean_start = weights @ start

    def at(steepness: float) -> float:
        power = 1 - steepness
        shares = np.expm1(power * span) / np.expm1(power * whole)
        return float(shared - power * mean_start - weights @ np.log(shares))

    # By its logarithm, since most models are near 0.5 and a few are far steeper.
    fitted = _least(lambda x: at(math.expm1(x)), 0, math.log1p(STEEPEST))
    return max(0.0, min(at(0), fitted))


def _least(function: Callable[[float], float], low: float, high: float) -> float:
    """A golden-section search. SciPy's takes longer to import than a small run takes to train."""
    ratio = (math.sqrt(5) - 1) / 2
    best = low + ratio * (high - low)
    value = function(best)
    for _ in range(SEARCH_STEPS):
        mirrored = low + high - best
        if (other := function(mirrored)) < value:
            best, mirrored, value = mirrored, best, other
        low, high = (mirrored, high) if mirrored < best else (low, mirrored)
    return value


def _counts(marks: np.ndarray) -> np.ndarray:
    """For each row. Several times quicker than a sum along it."""
    return np.bitwise_count(np.packbits(marks, axis=1)).sum(1)
