"""What the user has had before, then recent best-sellers."""

from collections.abc import Iterator

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from recsys_core.data.splits import ITEM, UNKNOWN, USER
from recsys_core.models.custom_model import TrainingData
from recsys_core.models.recent import TIE_BREAK, Recent, ages_of, spans_for
from recsys_core.training.fold_in import Picks

FIRST_HALF_LIFE = 90 * 86_400  # while the window is being chosen


class BuyAgain(Recent):
    title = "Buy again"
    summary = "Recommends the user's own items, the frequent and recent first, then best-sellers."
    family = "Simple rules"
    worth_trying = "When people come back to the same items."
    equation = r"\hat y = \sum_{\text{events of } u \text{ with } i} 2^{-\text{age} / h}"
    diagram = (("history", "count"),)
    score_note = "The times that this user had it, older ones counting less: {:,.2f}."
    lists_repeats = True

    def fit(self, data: TrainingData) -> Iterator[float]:
        events, ages = data.events, ages_of(data.events)
        pairs = events.keys[:, USER].astype(np.int64) * self.item_count + events.items
        pair = np.unique(pairs, return_inverse=True)[1]  # in the order of the history's entries
        weights = np.ones(len(events)) if events.weights is None else events.weights

        def decay(half_life: float) -> None:
            own = np.bincount(pair, weights * 0.5 ** (ages / half_life))
            self.arrays |= {
                "own": own.astype(np.float32),
                "half_life": np.array([half_life], float),
            }

        decay(FIRST_HALF_LIFE)
        yield from super().fit(data)
        yield from data.choose(self, "half-life", spans_for(data), decay)

    def warnings(self, data: TrainingData) -> list[str]:
        masked = ["Repeat items are excluded, so it lists only best-sellers."]
        return super().warnings(data) + masked * (not self.task.lists_repeats)

    def score(self, keys: Tensor) -> Tensor:
        users, items = self.codes(keys[:, USER]).copy(), self.codes(keys[:, ITEM]).copy()
        scores = self._own[users, items] * (users != UNKNOWN) + self.scores_for_anyone()[items]
        return torch.from_numpy(scores * (items != UNKNOWN))

    def score_catalogue(self, queries: Tensor) -> Tensor:
        users = queries[:, USER].numpy()
        own = self._own[users].toarray() * (users != UNKNOWN)[:, None]
        return torch.from_numpy(own + self.scores_for_anyone())

    def scores_for_anyone(self) -> np.ndarray:
        return TIE_BREAK * self.arrays["counts"] / self.arrays["counts"].max()

    def score_new_user(self, picks: Picks, items: np.ndarray) -> np.ndarray | None:
        counted = picks.liked * picks.weights * 0.5 ** (picks.ages / self.arrays["half_life"][0])
        own = np.bincount(picks.items, counted, self.item_count)
        return (own + self.scores_for_anyone())[items] if own.any() else None

    @property
    def _own(self) -> sparse.csr_array:
        seen = self.history.seen
        return sparse.csr_array((self.arrays["own"], seen.indices, seen.indptr), seen.shape)
