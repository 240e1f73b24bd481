"""Texts as TF-IDF vectors of their character n-grams, which suit any script.

A model file holds texts, and works their vectors out again. So a change here changes what saved
models say of items that are added to them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

LONGEST = 6  # and the shortest has two characters
FEWEST_TEXTS = 2  # an n-gram of one text alone links it to no other
MOST_PER_TEXT = 256  # the weightiest, so that long descriptions cost little more than titles
HASH_BITS = 22
MIXER = np.uint64(0x9E3779B97F4A7C15)
CHARACTERS_PER_BLOCK = 200_000
BETWEEN_WORDS = r"[\p{P}\p{Z}\p{Cc}|]+"


@dataclass(frozen=True, eq=False)
class NGrams:
    """The n-grams of some texts, by which any text can then be described."""

    hashes: np.ndarray  # ascending
    rarity: np.ndarray  # float32: the root of each one's inverse document frequency

    @classmethod
    def of(cls, texts: Sequence[str | None]) -> "NGrams":
        texts_with = np.zeros(2**HASH_BITS, np.int32)
        for counts in _counted_in_blocks(texts):
            np.add.at(texts_with, counts.indices, np.int32(1))
        hashes = np.flatnonzero(texts_with >= FEWEST_TEXTS)
        rarity = np.sqrt(1 + np.log((1 + len(texts)) / (1 + texts_with[hashes])))
        return cls(hashes, rarity.astype(np.float32))

    def vectors(self, texts: Sequence[str | None]) -> sparse.csr_array:
        """float32 [texts, n-grams], of unit length. A text with none of them has zeros."""
        blocks = [self._weighted(counts[:, self.hashes]) for counts in _counted_in_blocks(texts)]
        return sparse.vstack(blocks, "csr")

    def _weighted(self, counts: sparse.csr_array) -> sparse.csr_array:
        weights = counts.data = (1 + np.log(counts.data)) * self.rarity[counts.indices]
        for row in np.flatnonzero(np.diff(counts.indptr) > MOST_PER_TEXT):
            own = weights[counts.indptr[row] : counts.indptr[row + 1]]
            own[np.argsort(-own, kind="stable")[MOST_PER_TEXT:]] = 0
        counts.eliminate_zeros()
        return with_unit_rows(counts)


def with_unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """Scaled in place. It must hold no explicit zeros."""
    matrix.data /= np.sqrt(matrix.power(2).sum(axis=1)).repeat(np.diff(matrix.indptr))
    return matrix


def _counted_in_blocks(texts: Sequence[str | None]) -> Iterator[sparse.csr_array]:
    plain = pc.utf8_normalize(pa.array(texts, pa.large_string()).fill_null(""), "NFKC")
    plain = pc.replace_substring_regex(pc.utf8_lower(plain), BETWEEN_WORDS, " ")
    padded = [f" {text.strip()} " if text.strip() else " " for text in plain.to_pylist()]
    ends = np.cumsum([*map(len, padded)], dtype=int)
    edges = 1 + np.flatnonzero(np.diff(ends // CHARACTERS_PER_BLOCK))
    for start, stop in pairwise([0, *edges, len(padded)]):
        yield _counted(padded[start:stop])


def _counted(texts: list[str]) -> sparse.csr_array:
    """float32 [texts, hashes]. An n-gram may span words, and so tells a phrase from its parts."""
    characters = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32).astype(np.uint64)
    owners = np.arange(len(texts)).repeat(np.fromiter(map(len, texts), int))
    hashes, found = characters * MIXER, []
    for last in range(1, LONGEST):
        hashes = (hashes[:-1] ^ (hashes[:-1] >> np.uint64(29)) ^ characters[last:]) * MIXER
        in_one_text = owners[: len(hashes)] == owners[last:]
        columns = (hashes[in_one_text] >> np.uint64(64 - HASH_BITS)).astype(int)
        found.append(owners[last:][in_one_text] << HASH_BITS | columns)
    cells, counts = np.unique(np.concatenate(found), return_counts=True)
    starts = np.searchsorted(cells >> HASH_BITS, np.arange(len(texts) + 1)).astype(np.int32)
    parts = counts.astype(np.float32), (cells % 2**HASH_BITS).astype(np.int32), starts
    return sparse.csr_array(parts, (len(texts), 2**HASH_BITS))
