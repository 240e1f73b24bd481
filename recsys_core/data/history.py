"""Who has already had which items."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse


@dataclass(frozen=True, eq=False)
class History:
    seen: sparse.csr_array  # bool [users, items], each row's items in order
    rankable: np.ndarray  # bool [items]: the items that occur in training

    @classmethod
    def of(
        cls, users: np.ndarray, items: np.ndarray, user_count: int, rankable: np.ndarray
    ) -> "History":
        marks = np.ones(len(users), bool)
        seen = sparse.csr_array((marks, (users, items)), shape=(user_count, len(rankable)))
        seen.sum_duplicates()
        return cls(seen, rankable)

    def excluded(self, users: np.ndarray) -> np.ndarray:
        """bool [users, items]: what must not be recommended to each of these users."""
        return self.seen[users].toarray() | ~self.rankable
