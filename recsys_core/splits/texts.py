"""A text column as a vector for each item, and as the few rows of a table that stand for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import TypeAlias

import numpy as np
from scipy import sparse

from recsys_core.errors import InputError
from recsys_core.splits.hashing import fingerprints
from recsys_core.splits.ngrams import NGrams
from recsys_core.splits.text_encoder import are_same, cached_vectors, encoded

MOST_LANDMARKS = 1024
ITEMS_PER_BLOCK = 2048
Matrix: TypeAlias = np.ndarray | sparse.csr_array


@dataclass(frozen=True, eq=False)
class Texts:
    """By n-grams, and by any text encoder. All that is fitted follows from the `known` items."""

    values: list[str | None]
    known: np.ndarray  # bool [items]: those with training rows
    encoder: str = ""
    # float16 [items, width], from the encoder. They are kept, so that a model does not need it.
    embedded: np.ndarray | None = None

    @classmethod
    def of(cls, values: list[str | None], known: np.ndarray, encoder: str = "") -> "Texts":
        embedded = cached_vectors(encoder, [text or "" for text in values]) if encoder else None
        return cls(values, known, encoder, embedded)

    def with_more(self, values: Sequence[str | None]) -> "Texts":
        embedded = self.embedded
        if embedded is not None:
            sample = max(range(len(self.values)), key=lambda code: bool(self.values[code]))
            more = encoded(self.encoder, [text or "" for text in (self.values[sample], *values)])
            if not are_same(more[0], embedded[sample]):
                raise InputError(
                    f"The text encoder {self.encoder} has changed since this model was trained, so "
                    "it cannot describe new items to it. Train the model again."
                )
            embedded = np.concatenate([embedded, more[1:]])
        known = np.pad(self.known, (0, len(values)))
        return replace(self, values=[*self.values, *values], known=known, embedded=embedded)

    @cached_property
    def vectors(self) -> list[Matrix]:
        """float32 [items, width] each. Side by side, an item's have unit length, or are zeros.

        An encoder joins the n-grams, since alone it did worse than they do on product titles.
        """
        ngrams = NGrams.of(list(compress(self.values, self.known))).vectors(self.values)
        if self.embedded is None:
            return [ngrams]
        half = np.float32(0.5**0.5)
        return [half * ngrams, half * self.embedded.astype(np.float32) * self._has_text[:, None]]

    @property
    def _has_text(self) -> np.ndarray:
        return np.array([*map(bool, self.values)], bool)

    def nearest_landmarks(self, count: int, first: int = 0) -> tuple[int, np.ndarray, np.ndarray]:
        """How many landmarks there are, and for each item from `first` its nearest, with shares.

        Landmarks are known items, drawn by a hash of their text so that no order matters.
        """
        codes = np.flatnonzero(self.known & self._has_text)
        prints = fingerprints([self.values[code] or "" for code in codes])
        landmarks = codes[np.unique(prints, return_index=True)[1][:MOST_LANDMARKS]]
        count, items = min(count, len(landmarks)), len(self.values) - first
        index, weight = np.zeros((items, max(1, count)), int), np.zeros((items, max(1, count)))
        across = [_turned(part[landmarks]) for part in self.vectors]
        for start in range(0, items if count else 0, ITEMS_PER_BLOCK):
            block = slice(start, start + ITEMS_PER_BLOCK)
            parts = (part[first + block.start : first + block.stop] for part in self.vectors)
            cosines = np.sum([*map(_product, parts, across)], axis=0)
            # Ties go to the first landmark, which `argpartition` does not promise on every machine.
            for slot in range(count):
                best = np.arange(len(cosines)), cosines.argmax(1)
                index[block, slot], weight[block, slot] = best[1], cosines[best].clip(0)
                cosines[best] = -1
        return max(1, len(landmarks)), index, weight / weight.sum(1, keepdims=True).clip(1e-20)


def _turned(matrix: Matrix) -> Matrix:
    return matrix.T if isinstance(matrix, np.ndarray) else matrix.T.tocsr()


def _product(left: Matrix, right: Matrix) -> np.ndarray:
    product = left @ right
    return product if isinstance(product, np.ndarray) else product.toarray()
