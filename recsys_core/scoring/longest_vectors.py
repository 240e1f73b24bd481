"""Most lists can be made from the few items that have the longest vectors.

No inner product is above the product of the two lengths, and rare items have short vectors. So a
list whose last score is above that bound for all other items is that of the whole catalogue.
"""

from dataclasses import dataclass

import numpy as np

from recsys_core.scoring.scorers import Scorer, Vectors

SHARE = 8  # one item in this many is scored
FEWEST_ITEMS, FEWEST_QUERIES = 8000, 1000  # with fewer, there is little to save
ROUNDING = 1.01  # which covers a GPU's shorter products too


@dataclass(frozen=True, eq=False)
class LongestVectors(Scorer):
    """Scores for `items` alone."""

    whole: Vectors
    items: np.ndarray
    next_length: float  # of the longest vector that is left out

    @classmethod
    def of(cls, scorer: Scorer, query_count: int) -> "LongestVectors | None":
        if not isinstance(scorer, Vectors) or query_count < FEWEST_QUERIES:
            return None
        if (count := scorer.model.item_count) < FEWEST_ITEMS:
            return None
        lengths = scorer.item_lengths()
        order = np.argsort(-lengths, kind="stable")
        return cls(scorer, np.sort(order[: count // SHARE]), lengths[order[count // SHARE]])

    def scores(self, queries: np.ndarray) -> np.ndarray:
        return self.whole.scores_among(queries, self.items)

    def bounds(self, queries: np.ndarray) -> np.ndarray:
        """For each query, what no other item can score."""
        return ROUNDING * self.next_length * self.whole.query_lengths(queries)
