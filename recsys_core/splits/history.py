"""Who has already had which items."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

# A predicted rating is trusted once the item has this many ratings, or fewer on sparse data.
TRUSTED_COUNT = 20
TRUSTED_SHARE_OF_ROWS = 0.8
FEWEST_CANDIDATES = 200


@dataclass(frozen=True, eq=False)
class History:
    seen: sparse.csr_array  # bool [users, items], each row's items in order
    rankable: np.ndarray  # bool [items]: the items that occur in training
    weights: np.ndarray | None = None  # float32, one for each of `seen`, if kinds of event differ

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """float32 [users, items]: each pair's weight, or 1."""
        seen = self.seen
        values = np.ones(seen.nnz, np.float32) if self.weights is None else self.weights
        return sparse.csr_array((values, seen.indices, seen.indptr), seen.shape)

    def knows(self, users: np.ndarray) -> np.ndarray:
        """bool: whether each of these codes has an item. -1 has none."""
        starts = self.seen.indptr
        return (users >= 0) & (starts[users + 1] > starts[users])


def trusted_count(item_counts: np.ndarray, k: int) -> int:
    """The users that an item needs before a list of k trusts its predicted rating."""
    counts = np.sort(item_counts)[::-1]
    most_rows = np.searchsorted(counts.cumsum(), TRUSTED_SHARE_OF_ROWS * counts.sum())
    last = min(max(most_rows, FEWEST_CANDIDATES, 10 * k), len(counts) - 1)
    return int(np.clip(counts[last], 1, TRUSTED_COUNT))
