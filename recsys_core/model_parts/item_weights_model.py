"""Models in which each item that a user has had adds its weights to the others' scores.

Recent events can count for more in two places. In a user's history that needs no new fit, so it
is tried first. In the fit it costs a whole fit for each half-life.
"""

import math
from collections.abc import Callable, Iterator
from typing import ClassVar

import numpy as np
from scipy import sparse

from recsys_core.contract.abilities import ReadsHistory
from recsys_core.contract.custom_model import CustomModel
from recsys_core.contract.training_data import TrainingData
from recsys_core.model_parts.ages import ALL_TIME, SPANS, ages_of
from recsys_core.scoring.scorers import Picks
from recsys_core.settings import Setting
from recsys_core.splits.split import USER, Rows, Split

HISTORY, FIT = "history half-life", "fit half-life"
HISTORY_SPANS = ("365 days", "90 days", "30 days", "7 days", "1 day", "1 hour")
HISTORY_ARRAYS = ("had", "half_life")
LEAST_WEIGHT = 1e-6  # so that the oldest events still break ties
MOST_ITEMS_TO_FIT_AGAIN = 5000  # with more, only once time has been seen to matter in histories
FIRST_FIT_SHARE = 0.8  # of the progress
USUAL_LOOKS = 10  # at validation, for all its choices


class ItemWeightsModel(CustomModel, ReadsHistory):
    tasks = ("ranking",)
    # The half-lives that a fit tries, as shares of the time that the training rows cover.
    fit_half_lives: ClassVar[tuple[float, ...]]
    recency = Setting(
        True, "Let recent events count for more, where that is clearly better on validation."
    )

    def solve(self, x: sparse.csr_array) -> Iterator[float]:
        """Put new weights in `self.arrays`, from a copy of float32 [users, items]."""
        raise NotImplementedError

    def choose_own(self, data: TrainingData) -> Iterator[float]:
        """What else is chosen on validation. It follows each fit, and chooses after the first."""
        return iter(())

    def fit(self, data: TrainingData) -> Iterator[float]:
        for share in self.solve(_weighted(data, SPANS[data.chosen.get(FIT, ALL_TIME)])):
            yield FIRST_FIT_SHARE * share
        for _ in self.choose_own(data):
            yield FIRST_FIT_SHARE
        if self.recency and data.pairs.times is not None and data.validates_later:
            for share in self._choose_half_lives(data):
                yield FIRST_FIT_SHARE + (1 - FIRST_FIT_SHARE) * share
        elif data.chosen.get(HISTORY, ALL_TIME) != ALL_TIME:
            self._history_weigher(data.pairs)(SPANS[data.chosen[HISTORY]])

    def _choose_half_lives(self, data: TrainingData) -> Iterator[float]:
        covered = ages_of(data.pairs).max()
        spans = {n: SPANS[n] for n in HISTORY_SPANS if SPANS[n] < covered}
        if not spans:
            return
        plain, weigh = {ALL_TIME: math.inf}, self._history_weigher(data.pairs)
        for _ in data.choose(self, HISTORY, plain | spans, weigh, cautious=True):
            yield 0
        if data.chosen[HISTORY] == ALL_TIME and self.item_count > MOST_ITEMS_TO_FIT_AGAIN:
            return
        labels = (_longest_within(share * covered) for share in self.fit_half_lives)
        spans, fitted = {n: SPANS[n] for n in labels if n}, {math.inf: dict(self.arrays)}

        def fit(half_life: float) -> Iterator[float]:
            if half_life not in fitted:
                for share in self.solve(_weighted(data, half_life)):
                    yield (len(fitted) - 1 + share) / len(spans)
                yield from self.choose_own(data)
                fitted[half_life] = dict(self.arrays)
            self.arrays = dict(fitted[half_life])

        done = 0.0
        for share in data.choose(self, FIT, plain | spans, fit, cautious=True):
            yield (done := max(done, share))

    def read_history(self, past: Split) -> None:
        super().read_history(past)
        if "half_life" in self.arrays:
            self._history_weigher(past.train)(self.arrays["half_life"][0])

    def _history_weigher(self, pairs: Rows) -> Callable[[float], None]:
        """Ages run from each user's own last event, as those of a new user's history do."""
        matrix, ages = self.history.matrix, _ages_by_entry(pairs)
        lengths = np.diff(matrix.indptr)
        newest = np.minimum.reduceat(ages, matrix.indptr[:-1][lengths > 0])
        ages -= newest.repeat(lengths[lengths > 0])

        def weigh(half_life: float) -> None:
            self.arrays = {n: each for n, each in self.arrays.items() if n not in HISTORY_ARRAYS}
            if half_life < math.inf:
                self.arrays["had"] = matrix.data * _decayed(ages, half_life)
                self.arrays["half_life"] = np.array([half_life], float)

        return weigh

    @property
    def had(self) -> sparse.csr_array:
        """float32 [users, items]: how much each item of a history counts."""
        matrix = self.history.matrix
        if "had" not in self.arrays:
            return matrix
        return sparse.csr_array((self.arrays["had"], matrix.indices, matrix.indptr), matrix.shape)

    def weigh_picks(self, picks: Picks) -> np.ndarray:
        """A new user's row of `had`, for `picks.chosen`."""
        if "half_life" not in self.arrays or not picks.liked.any():
            return picks.chosen_weights
        ages = np.full(picks.items.max() + 1, np.inf)
        np.minimum.at(ages, picks.items, np.where(picks.liked, picks.ages, np.inf))
        ages = ages[picks.chosen] - ages.min()
        return picks.chosen_weights * _decayed(ages, self.arrays["half_life"][0])

    def parameter_count(self) -> int:
        return self.arrays["weights"].size


def _weighted(data: TrainingData, half_life: float) -> sparse.csr_array:
    """The sum of squares stays about as it was, so that a ridge or a shrinkage means the same."""
    x = data.matrix
    if half_life < math.inf:
        weights = _decayed(_ages_by_entry(data.pairs), half_life)
        x.data *= weights / np.sqrt(np.mean(weights**2))
    return x


def _ages_by_entry(pairs: Rows) -> np.ndarray:
    """In the order of the history's entries."""
    numbers = pairs.keys[:, USER].astype(np.int64) << 32 | pairs.items
    return ages_of(pairs)[numbers.argsort()].astype(float)


def _decayed(ages: np.ndarray, half_life: float) -> np.ndarray:
    return np.exp2(-ages / half_life).clip(LEAST_WEIGHT).astype(np.float32)


def _longest_within(seconds: float) -> str | None:
    return next((label for label, span in SPANS.items() if span <= seconds), None)
