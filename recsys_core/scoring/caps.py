"""Caps on how many items of one kind a list may hold, and the walk down a ranking that keeps them.

The walk takes each item that breaks no cap. A list only grows, so an item that does not fit it now
never will, and may be struck from the rest of the ranking.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias

import numpy as np
from scipy import sparse

from recsys_core.scoring.scorers import row_lengths
from recsys_core.scoring.shortlists import Shortlist, spread

INFINITE = np.float32(np.inf)
PAIRS_PER_BLOCK = 1_000_000
MOST_IN_A_TABLE = 64  # so few items are compared in one call, as a call costs more than its pairs

Alike: TypeAlias = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class ValueCap:
    """At most `limit` items with any one value. An item may have several values, or none."""

    limit: int
    kinds: np.ndarray  # [items]: each one's row of `values`
    values: sparse.csr_array  # [kinds, values]: ones

    @property
    def width(self) -> int:
        """The counts that a list needs."""
        return self.values.shape[1]

    def among(self, items: np.ndarray) -> "ValueCap":
        return replace(self, kinds=self.kinds[items])

    def tally(self, walk: "Walk") -> "Tally":
        return _ValueTally(self, len(walk.lengths))


@dataclass(frozen=True, eq=False)
class LookAlikeCap:
    """No item stands with `limit` or more others that are like it. `alike` is symmetric."""

    limit: int
    alike: Alike
    width = 0

    def among(self, items: np.ndarray) -> "LookAlikeCap":
        return replace(self, alike=lambda a, b: self.alike(items[a], items[b]))

    def tally(self, walk: "Walk") -> "Tally":
        return _LookAlikeTally(self, walk.items, walk.lengths)


Cap: TypeAlias = ValueCap | LookAlikeCap


class Tally(Protocol):
    """One cap's account of some lists. `query` and `item` have a value for each candidate."""

    def expect(self, item: np.ndarray) -> None:
        """Until the next call, there are no other candidates."""

    def fits(self, query: np.ndarray, item: np.ndarray) -> np.ndarray:
        """bool: whether the query's list, as it is, could take the item."""

    def add(self, query: np.ndarray, item: np.ndarray, taken: np.ndarray) -> None:
        """The candidates that `fits` has just seen, one for a query at most. `taken` is bool."""

    def strike(self, queries: np.ndarray, scores: np.ndarray) -> None:
        """In [queries, items], gives -inf to what cannot fit, as far as that is cheap to tell."""

    def is_open(self, queries: np.ndarray) -> np.ndarray | bool:
        """False for a list that plainly can take no item at all."""


class Walk:
    """Lists of up to `length` that grow as they are shown more of each query's ranking."""

    def __init__(self, caps: Sequence[Cap], query_count: int, length: int) -> None:
        self.length, self.lengths = length, np.zeros(query_count, int)
        self.items = np.zeros((query_count, length), int)
        self.scores = np.zeros((query_count, length), np.float32)
        self._tallies = [cap.tally(self) for cap in caps]

    def down(self, ranked: Shortlist) -> None:
        """`ranked` is by query and then by rank, and has nothing that is listed already."""
        for tally in self._tallies:
            tally.expect(ranked.item)
            if self.lengths.any():  # all at once, which saves a step for each
                ranked = ranked.take(tally.fits(ranked.query, ranked.item))
        counts = np.bincount(ranked.query, minlength=len(self.lengths))
        ends = counts.cumsum()
        query = np.flatnonzero((counts > 0) & (self.lengths < self.length))
        at = (ends - counts)[query]
        while len(query):  # a step of every query's walk
            item, taken = ranked.item[at], np.ones(len(query), bool)
            for tally in self._tallies:
                taken &= tally.fits(query, item)
            if taken.any():
                for tally in self._tallies:
                    tally.add(query, item, taken)
                grown = query[taken]
                places = grown, self.lengths[grown]
                self.items[places], self.scores[places] = item[taken], ranked.score[at[taken]]
                self.lengths[grown] += 1
            goes_on = (at + 1 < ends[query]) & (self.lengths[query] < self.length)
            query, at = query[goes_on], at[goes_on] + 1

    def strike(self, queries: np.ndarray, scores: np.ndarray) -> None:
        """In [queries, items], gives -inf to what is listed, and to much that cannot be."""
        row, place = spread(self.lengths[queries])
        scores[row, self.items[queries[row], place]] = -np.inf
        for tally in self._tallies:
            tally.strike(queries, scores)

    def can_grow(self, queries: np.ndarray) -> np.ndarray:
        found = self.lengths[queries] < self.length
        for tally in self._tallies if found.any() else ():
            found[found] = tally.is_open(queries[found])
        return found


class _ValueTally:
    def __init__(self, cap: ValueCap, query_count: int) -> None:
        self.cap = cap
        self.counts = np.zeros((query_count, cap.width), np.min_scalar_type(cap.limit))

    def expect(self, item: np.ndarray) -> None:
        pass

    def fits(self, query: np.ndarray, item: np.ndarray) -> np.ndarray:
        values, kinds = self.cap.values, self.cap.kinds[item]
        owner, place = spread(row_lengths(values, kinds))
        self._seen = owner, query[owner], values.indices[values.indptr[kinds][owner] + place]
        return _all_but(owner[self.counts[self._seen[1:]] >= self.cap.limit], len(query))

    def add(self, query: np.ndarray, item: np.ndarray, taken: np.ndarray) -> None:
        self.counts[self._seen[1:]] += taken[self._seen[0]]

    def strike(self, queries: np.ndarray, scores: np.ndarray) -> None:
        is_full = (self.counts[queries] >= self.cap.limit).T.astype(np.float32, order="C")
        ceilings = np.where((self.cap.values @ is_full).T, -INFINITE, INFINITE)
        for row, own in zip(scores, ceilings, strict=True):  # four times as fast as a mask
            np.minimum(row, own.take(self.cap.kinds, mode="wrap"), out=row)

    def is_open(self, queries: np.ndarray) -> np.ndarray | bool:
        has_blanks = not np.diff(self.cap.values.indptr).all()
        return has_blanks or (self.counts[queries] < self.cap.limit).any(1)


class _LookAlikeTally:
    """`items` and `lengths` are the walk's own, and change with it."""

    def __init__(self, cap: LookAlikeCap, items: np.ndarray, lengths: np.ndarray) -> None:
        self.cap, self.alike, self.items, self.lengths = cap, cap.alike, items, lengths
        self.company = np.zeros(items.shape, int)  # the listed items that are like each

    def expect(self, item: np.ndarray) -> None:
        self.alike = self.cap.alike
        if len(item) + self.lengths.sum() <= MOST_IN_A_TABLE:
            few = np.union1d(item, self.items[spread(self.lengths)])
            table = self.cap.alike(few[:, None], few)
            self.alike = lambda a, b: table[few.searchsorted(a), few.searchsorted(b)]

    def fits(self, query: np.ndarray, item: np.ndarray) -> np.ndarray:
        step = max(1, PAIRS_PER_BLOCK // max(1, self.lengths.max()))
        parts = [np.zeros((2, 0), int)]
        for start in range(0, len(query), step):
            owner, place = spread(self.lengths[query[start : start + step]])
            owner += start
            is_like = self.alike(item[owner], self.items[query[owner], place])
            parts.append(np.array([owner[is_like], place[is_like]]))
        owner, place = self._seen = np.concatenate(parts, axis=1)
        has_enough = self.company[query[owner], place] + 1 >= self.cap.limit
        is_crowded = np.bincount(owner, minlength=len(query)) >= self.cap.limit
        return _all_but(owner[has_enough], len(query)) & ~is_crowded

    def add(self, query: np.ndarray, item: np.ndarray, taken: np.ndarray) -> None:
        owner, place = self._seen[:, taken[self._seen[0]]]
        self.company[query[owner], place] += 1
        self.company[query, self.lengths[query]] = np.bincount(owner, minlength=len(query))

    def strike(self, queries: np.ndarray, scores: np.ndarray) -> None:
        pass

    def is_open(self, queries: np.ndarray) -> np.ndarray | bool:
        return True


def _all_but(positions: np.ndarray, count: int) -> np.ndarray:
    found = np.ones(count, bool)
    found[positions] = False
    return found
