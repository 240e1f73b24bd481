"""The lists as their users would see them, for the metrics of how they look."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

EMPTY = -1
LONGEST_COMPARED = 100  # the pairs of a list grow with the square of its length
MOST_PAIRS = 2_250_000  # those of 50,000 lists of ten
PAIRS_PER_BLOCK = 500_000


@dataclass(frozen=True, eq=False)
class Shown:
    items: np.ndarray  # [lists, places]: a short list ends in EMPTY
    user: np.ndarray  # of each list. With context, a user has several
    is_best_seller: np.ndarray  # bool [items]
    alike: Callable[[np.ndarray, np.ndarray], np.ndarray] | None  # if anything describes items
    k: int

    @cached_property
    def lengths(self) -> np.ndarray:
        return (self.items != EMPTY).sum(1)

    @cached_property
    def compared(self) -> np.ndarray:
        """The lists whose items are compared. Of very many, those of a fixed sample of users."""
        if self.alike is None or not 2 <= self.k <= LONGEST_COMPARED:
            return np.zeros(0, int)
        # By users and not by lists, since only some models have a list for each context.
        users, most = self.user.max() + 1, MOST_PAIRS // (self.k * (self.k - 1) // 2)
        return np.flatnonzero(np.random.default_rng(0).permutation(users)[self.user] < most)

    @cached_property
    def look_alikes(self) -> np.ndarray:
        """[compared lists, places]: how many other items of its list each one is like."""
        items = self.items[self.compared]
        found = np.zeros(items.shape, np.int16)
        if self.alike is None or not len(items):
            return found
        first, second = np.triu_indices(items.shape[1], 1)
        places = np.eye(items.shape[1], dtype=np.float32)
        size, of_pair = PAIRS_PER_BLOCK // max(1, len(first)), places[first] + places[second]
        for start in range(0, len(items), size):
            a, b = items[start : start + size, first], items[start : start + size, second]
            alike = b != EMPTY
            alike[b != EMPTY] = self.alike(a[alike], b[alike])
            found[start : start + size] = alike @ of_pair
        return found
