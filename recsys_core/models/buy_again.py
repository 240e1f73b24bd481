"""What the user has had before, then recent best-sellers."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from recsys_core.contract.abilities import ReadsHistory
from recsys_core.contract.model import Card
from recsys_core.contract.training_data import TrainingData
from recsys_core.model_parts.ages import ages_of, spans_for
from recsys_core.models.recent import TIE_BREAK, Recent
from recsys_core.scoring.scorers import Candidates, Picks, Scorer
from recsys_core.splits.split import ITEM, UNKNOWN, USER, Rows, Split
from recsys_core.text.finding import Finding
from recsys_core.text.runs import RunNote

FIRST_HALF_LIFE = 90 * 86_400  # while the window is being chosen


class BuyAgain(Recent, ReadsHistory):
    title = "Buy again"
    summary = "Recommends the user's own items, the frequent and recent first, then best-sellers."
    equation = r"\hat y = \sum_{\text{events of } u \text{ with } i} 2^{-\text{age} / h}"
    page_card = Card(
        family="Simple rules",
        plainly="offers each user what they had before",
        worth_trying="When people come back to the same items.",
        diagram=(("history", "count"),),
        score_note="The times that this user had it, older ones counting less: {:,.2f}.",
    )

    def fit(self, data: TrainingData) -> Iterator[float]:
        decay = self._decay(data.events)
        decay(FIRST_HALF_LIFE)
        yield from super().fit(data)
        yield from data.choose(self, "half-life", spans_for(data), decay)

    def read_history(self, past: Split) -> None:
        super().read_history(past)
        self._decay(past.events)(self.arrays["half_life"][0])

    def _decay(self, events: Rows) -> Callable[[float], None]:
        """What counts these events with any half-life."""
        pairs = events.keys[:, USER].astype(np.int64) * self.item_count + events.items
        pair = np.unique(pairs, return_inverse=True)[1]  # in the order of the history's entries
        ages, weights = ages_of(events), 1 if events.weights is None else events.weights

        def count(half_life: float) -> None:
            own = np.bincount(pair, weights * 0.5 ** (ages / half_life)).astype(np.float32)
            self.arrays |= {"own": own, "half_life": np.array([half_life], float)}

        return count

    def warnings(self, data: TrainingData) -> list[Finding]:
        masked = [RunNote.ONLY_BEST_SELLERS()]
        return super().warnings(data) + ([] if self.task.lists_repeats else masked)

    def score(self, keys: Tensor) -> Tensor:
        users, items = self.codes(keys[:, USER]).copy(), self.codes(keys[:, ITEM]).copy()
        scores = self._own[users, items] * (users != UNKNOWN) + self._best_sellers[items]
        return torch.from_numpy(scores * (items != UNKNOWN))

    def scorer(self) -> Scorer:
        own, rest = self._own, self._best_sellers
        own.data = own.data + rest[own.indices]
        return Candidates(own, others=rest, for_anyone=rest, new_user=self._new_user)

    def _new_user(self, picks: Picks) -> np.ndarray | None:
        counted = picks.liked * picks.weights * 0.5 ** (picks.ages / self.arrays["half_life"][0])
        own = np.bincount(picks.items, counted, self.item_count)
        return own + self._best_sellers if own.any() else None

    @property
    def _best_sellers(self) -> np.ndarray:
        return TIE_BREAK * self.arrays["counts"] / self.arrays["counts"].max()

    @property
    def _own(self) -> sparse.csr_array:
        seen = self.history.seen
        return sparse.csr_array((self.arrays["own"], seen.indices, seen.indptr), seen.shape)
