"""A text column as a vector for each item, and as the few rows of a table that stand for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import TypeAlias

import numpy as np
from scipy import sparse

from recsys_core.splits.hashing import fingerprints
from recsys_core.splits.ngrams import NGrams

MOST_LANDMARKS = 1024
ITEMS_PER_BLOCK = 2048
Matrix: TypeAlias = np.ndarray | sparse.csr_array


@dataclass(frozen=True, eq=False)
class Texts:
    """All that is fitted follows from the texts of the `known` items, so it need not be stored."""

    values: list[str | None]
    known: np.ndarray  # bool [items]: those with training rows

    def with_more(self, values: Sequence[str | None]) -> "Texts":
        known = np.pad(self.known, (0, len(values)))
        return replace(self, values=[*self.values, *values], known=known)

    @cached_property
    def vectors(self) -> Matrix:
        """float32 [items, width], of unit length. Zeros where a text tells nothing."""
        return NGrams.of(list(compress(self.values, self.known))).vectors(self.values)

    def nearest_landmarks(self, count: int, first: int = 0) -> tuple[int, np.ndarray, np.ndarray]:
        """How many landmarks there are, and for each item from `first` its nearest, with shares.

        Landmarks are known items, drawn by a hash of their text so that no order matters.
        """
        codes = np.flatnonzero(self.known & np.array([*map(bool, self.values)], bool))
        prints = fingerprints([self.values[code] or "" for code in codes])
        landmarks = codes[np.unique(prints, return_index=True)[1][:MOST_LANDMARKS]]
        count, items = min(count, len(landmarks)), len(self.values) - first
        index, weight = np.zeros((items, max(1, count)), int), np.zeros((items, max(1, count)))
        across = self.vectors[landmarks].T
        across = across if isinstance(across, np.ndarray) else across.tocsr()
        for start in range(0, items if count else 0, ITEMS_PER_BLOCK):
            block = slice(start, start + ITEMS_PER_BLOCK)
            cosines = self.vectors[first + block.start : first + block.stop] @ across
            cosines = cosines if isinstance(cosines, np.ndarray) else cosines.toarray()
            # Ties go to the first landmark, which `argpartition` does not promise on every machine.
            for slot in range(count):
                best = np.arange(len(cosines)), cosines.argmax(1)
                index[block, slot], weight[block, slot] = best[1], cosines[best].clip(0)
                cosines[best] = -1
        return max(1, len(landmarks)), index, weight / weight.sum(1, keepdims=True).clip(1e-20)
