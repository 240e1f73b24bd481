"""The one routine that turns scores into top lists: exclusions, ties, caps and the fallback."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse

from recsys_core.parallel import in_parallel, thread_count
from recsys_core.scoring import shortlists
from recsys_core.scoring.caps import Cap, Walk
from recsys_core.scoring.longest_vectors import LongestVectors
from recsys_core.scoring.scorers import Candidates, Scorer, Scores, filled_in, row_lengths
from recsys_core.scoring.shortlists import Shortlist, scores_of, sort_keys, spread
from recsys_core.splits.split import UNKNOWN, USER, Split
from recsys_core.tasks import Task

FALLBACK_PRIOR_ROWS = 20
SCORES_PER_BLOCK = 4_000_000
SORTED_SCORE_COST = 8  # a score that is sorted, in scores that are only looked at
COUNTS_PER_SCORE = 4  # of a cap's, by the memory that they take
BLOCKS_PER_THREAD = 4  # between two reports
PROBED_QUERIES, LEAST_SETTLED = 200, 0.3  # the longest vectors must settle this share of them
FIRST_DEPTH = 3  # in lists' lengths: how much of a ranking a capped list is tried from


class Entries(NamedTuple):
    """One value for each place in each list, by query and then by rank."""

    query: np.ndarray
    rank: np.ndarray  # from 1
    item: np.ndarray
    score: np.ndarray

    @classmethod
    def joined(cls, parts: list["Entries"]) -> "Entries":
        if len(parts) == 1:
            return parts[0]
        whole = cls(*map(np.concatenate, zip(*parts or [cls(*np.zeros((4, 0), int))], strict=True)))
        if (whole.query[1:] < whole.query[:-1]).any():
            return whole.take(np.argsort(whole.query, kind="stable"))
        return whole

    def take(self, positions: np.ndarray) -> "Entries":
        return Entries(*(column[positions] for column in self))


class TieOrder:
    """Of items with equal scores, the one that more users have goes first, then the lower code."""

    def __init__(self, item_counts: np.ndarray) -> None:
        self.items = np.argsort(-item_counts, kind="stable")
        self.places = np.empty(len(item_counts), np.uint64)
        self.places[self.items] = np.arange(len(item_counts))
        self.bits = len(item_counts).bit_length()
        self.most_queries = 2 ** (32 - self.bits)  # whose numbers fit in a key beside an item

    def ranked(self, found: Shortlist) -> Entries:
        keys = sort_keys(found.query, found.score) << self.bits | self.places[found.item]
        keys.sort()
        query = (keys >> 32 + self.bits).astype(np.int64)
        item = self.items[(keys & 2**self.bits - 1).astype(np.int64)]
        return Entries(query, spread(np.bincount(query))[1] + 1, item, scores_of(keys >> self.bits))


@dataclass(frozen=True, eq=False)
class Cut:
    """Makes lists of `k` from scores. An item that scores NaN or -inf is in none."""

    k: int
    listable: np.ndarray  # bool [items]
    ties: TieOrder
    spare: np.ndarray | None = None  # bool [items]: they fill up a list that would be short
    keeps_ties: bool = False  # whether a list goes on while items tie with its last
    caps: tuple[Cap, ...] = ()  # an item that would break one is passed over

    def __call__(
        self,
        scores: Scores,
        excluded: sparse.csr_array | None = None,
        others: np.ndarray | None = None,
    ) -> Entries:
        """`excluded` is bool [queries, items]. `others` is as in `Scorer`."""
        assert scores.shape[0] <= self.ties.most_queries
        if self.caps:
            return self._capped(scores, excluded, others)
        if self.spare is None:
            return self._best(scores, excluded, others)
        entries = self._best(scores.copy(), excluded, others)
        lengths = np.bincount(entries.query, minlength=scores.shape[0])
        if (lengths >= self.k).all():
            return entries
        more = replace(self, listable=self.spare, spare=None)(scores, excluded, others)
        more = more._replace(rank=more.rank + lengths[more.query])
        return Entries.joined([entries, more.take(more.rank <= self.k)])

    @cached_property
    def length(self) -> int:
        """The most that a list can have."""
        return min(self.k, len(self.listable))

    @cached_property
    def _barred(self) -> torch.Tensor:
        return torch.from_numpy(np.flatnonzero(~self.listable))

    @cached_property
    def _rankings(self) -> list["Cut"]:
        """What a capped list is taken from, in turn."""
        parts = [self.listable] if self.spare is None else [self.listable, self.spare]
        return [Cut(FIRST_DEPTH * self.length, part, self.ties) for part in parts]

    def _capped(
        self, scores: Scores, excluded: sparse.csr_array | None, others: np.ndarray | None
    ) -> Entries:
        """Most lists fill from the top of their ranking. Only the rest look at every item."""
        walk = Walk(self.caps, scores.shape[0], self.length)
        queries, size = np.arange(scores.shape[0]), max(1, SCORES_PER_BLOCK // scores.shape[1])
        for top in self._rankings:
            own = scores if top is self._rankings[-1] else scores.copy()
            rest = top._walked(walk, queries, top(own, excluded, others))
            for start in range(0, len(rest), size):
                some = rest[start : start + size]
                had = None if excluded is None else excluded[some]
                top._walk_on(walk, some, filled_in(scores[some], others), had)
            if not walk.can_grow(queries).any():
                break
        query, place = spread(walk.lengths)
        return Entries(query, place + 1, walk.items[query, place], walk.scores[query, place])

    def _walk_on(
        self, walk: Walk, queries: np.ndarray, scores: np.ndarray, excluded: sparse.csr_array | None
    ) -> None:
        """To the end of these queries' lists or rankings, twice as far at each turn."""
        cut, scores = self, np.ascontiguousarray(scores, np.float32)
        while len(queries):
            walk.strike(queries, scores)
            entries = cut(scores, excluded)  # which strikes the excluded for good
            scores[entries.query, entries.item] = -np.inf
            rest = cut._walked(walk, queries, entries)
            cut, excluded = replace(cut, k=2 * cut.length), None
            if len(rest) < len(queries):
                queries, scores = queries[rest], scores[rest]

    def _walked(self, walk: Walk, queries: np.ndarray, entries: Entries) -> np.ndarray:
        """Walks down this cut's entries. Says which lists can grow, and have more to see."""
        walk.down(Shortlist(queries[entries.query], entries.item, entries.score))
        has_more = np.bincount(entries.query, minlength=len(queries)) == self.k
        return np.flatnonzero(has_more & walk.can_grow(queries))

    def _best(
        self, scores: Scores, excluded: sparse.csr_array | None, others: np.ndarray | None
    ) -> Entries:
        if isinstance(scores, np.ndarray):
            found = self._from_every_item(np.ascontiguousarray(scores, np.float32), excluded)
        else:
            found = self._from_candidates(scores, excluded, others)
        entries = self.ties.ranked(found)
        kept = entries.rank <= self.length
        if self.keeps_ties:
            beyond = np.flatnonzero(~kept)
            last = beyond - (entries.rank[beyond] - self.length)
            kept[beyond] = entries.score[beyond] == entries.score[last]
        return entries.take(kept)

    def _from_every_item(self, scores: np.ndarray, excluded: sparse.csr_array | None) -> Shortlist:
        if len(self._barred):
            torch.from_numpy(scores).index_fill_(1, self._barred, -np.inf)
        if excluded is not None:
            queries = np.arange(len(scores)).repeat(np.diff(excluded.indptr))
            scores[queries, excluded.indices] = -np.inf
        return shortlists.of_every_item(scores, self.length)

    def _from_candidates(
        self, scores: sparse.csr_array, excluded: sparse.csr_array | None, others: np.ndarray | None
    ) -> Shortlist:
        """Going as much deeper as a query has exclusions costs less than finding them all."""
        depths = np.full(scores.shape[0], self.length)
        if excluded is not None:
            depths += np.diff(excluded.indptr)
        if len(self._barred):
            scores.data[~self.listable.take(scores.indices)] = -np.inf
        found, least = shortlists.of_candidates(scores, depths)
        if others is not None and (needs := least <= others.max()).any():
            found = self._with_others(found, others, depths * needs)
        if excluded is None or not len(found.query):
            return found
        return found.take(~excluded[found.query, found.item])

    def _with_others(self, found: Shortlist, others: np.ndarray, depths: np.ndarray) -> Shortlist:
        row, depth = np.where(self.listable, others, -np.inf), min(depths.max(), len(others))
        best = self.ties.ranked(shortlists.of_every_item(row[None], depth)).item
        query, place = spread(depths.clip(max=len(best)))
        item, own = best[place], found.take(depths[found.query] > 0)
        is_new = ~np.isin(query * len(others) + item, own.query * len(others) + own.item)
        more = Shortlist(query, item, others[item]).take(is_new)
        return Shortlist(*map(np.concatenate, zip(found, more, strict=True)))


def fallback_scores(scorer: Scorer, task: Task, split: Split) -> np.ndarray:
    """float32 [items]: for a user of whom nothing is known."""
    if (own := scorer.for_anyone) is not None:
        return own
    if task.ranks:  # each item's share of the users
        found = split.history.matrix.sum(axis=0) / np.count_nonzero(split.user_counts)
    else:  # each item's mean, damped where it is rare
        values, counts = task.targets(split.train.ratings), split.item_counts
        totals = np.bincount(split.train.items, values, len(counts))
        found = (totals + FALLBACK_PRIOR_ROWS * values.mean()) / (counts + FALLBACK_PRIOR_ROWS)
    return found.astype(np.float32)


@dataclass(frozen=True, eq=False)
class Lister:
    """Lists for any user. One of whom the model knows nothing gets those of the fallback."""

    scorer: Scorer
    cut: Cut
    excluded: sparse.csr_array  # bool [users, items]
    fallback: np.ndarray | None = None  # float32 [items]
    # Is shown each block, on any thread: its queries' numbers, their scores and `Scorer.others`.
    onlooker: Callable[[np.ndarray, Scores, np.ndarray | None], None] | None = None

    def lists(self, queries: np.ndarray, known: np.ndarray) -> Entries:
        return Entries.joined([entries for entries, _ in self.in_steps(queries, known)])

    def in_steps(self, queries: np.ndarray, known: np.ndarray) -> Iterator[tuple[Entries, int]]:
        """Some of the lists at a time, with the number of queries that they are for."""
        for scorer, wanted in (self.scorer, known), (Candidates(others=self.fallback), ~known):
            numbers = yield from self._from_longest(scorer, queries, np.flatnonzero(wanted))
            if len(numbers):
                yield from self._steps(scorer, queries, numbers)

    def _from_longest(
        self, scorer: Scorer, queries: np.ndarray, numbers: np.ndarray
    ) -> Generator[tuple[Entries, int], None, np.ndarray]:
        """The lists that the longest vectors settle. Returns the numbers of the other queries."""
        needs_every_score = self.onlooker or self.cut.spare is not None
        if needs_every_score or not (longest := LongestVectors.of(scorer, len(numbers))):
            return numbers
        items, is_settled = longest.items, np.zeros(len(queries), bool)
        ties = TieOrder(-self.cut.ties.places[items].astype(np.int64))
        caps = tuple(cap.among(items) for cap in self.cut.caps)
        cut = replace(self.cut, listable=self.cut.listable[items], ties=ties, caps=caps)
        among = Lister(longest, cut, self.excluded[:, items])
        probed = np.arange(len(numbers)) % max(1, len(numbers) // PROBED_QUERIES) == 0
        for some in numbers[probed], numbers[~probed]:
            for entries, _ in among._steps(longest, queries, some) if len(some) else ():
                last = entries.take(entries.rank == self.cut.length)
                if len(last.query):
                    settled = last.query[last.score > longest.bounds(queries[last.query])]
                    is_settled[settled] = True
                    entries = entries.take(is_settled[entries.query])
                    if len(settled):
                        yield entries._replace(item=items[entries.item]), len(settled)
            if is_settled[some].sum() < LEAST_SETTLED * len(some):
                break
        return numbers[~is_settled[numbers]]

    def _steps(
        self, scorer: Scorer, queries: np.ndarray, numbers: np.ndarray
    ) -> Iterator[tuple[Entries, int]]:
        def cut(block: np.ndarray) -> tuple[Entries, int]:
            own = queries[block]
            scores = scorer.scores(own)
            if self.onlooker:
                self.onlooker(block, scores, scorer.others)
            entries = self.cut(scores, self._excluded(own[:, USER]), scorer.others)
            return entries._replace(query=block[entries.query]), len(block)

        blocks = self._blocks(scorer, queries[numbers])
        while blocks:
            count = BLOCKS_PER_THREAD * thread_count() if scorer.is_thread_safe else 1
            yield from in_parallel(cut, [numbers[block] for block in blocks[:count]])
            del blocks[:count]

    def _blocks(self, scorer: Scorer, queries: np.ndarray) -> list[slice]:
        """Of about equal work, and cut by that alone, so that threads change no digit."""
        if len(queries) == 1:
            return [slice(1)]
        sizes = scorer.sizes(queries)
        depths = self.cut.length + row_lengths(self.excluded, queries[:, USER].clip(0))
        work = (len(self.cut.listable) if sizes is None else sizes) + SORTED_SCORE_COST * depths
        work = work + sum(cap.width for cap in self.cut.caps) // COUNTS_PER_SCORE
        work = work.clip(SCORES_PER_BLOCK / self.cut.ties.most_queries * 2)
        starts = np.flatnonzero(np.diff((work.cumsum() - work) // SCORES_PER_BLOCK, prepend=-1))
        return [slice(*ends) for ends in pairwise([*starts, len(queries)])]

    def _excluded(self, users: np.ndarray) -> sparse.csr_array:
        """Put together here, as SciPy's indexing takes as long as one user's scores do."""
        whole = self.excluded
        if len(users) == 1 and (user := users[0]) != UNKNOWN:  # as a service asks
            items = whole.indices[whole.indptr[user] : whole.indptr[user + 1]].copy()
            starts = np.array([0, len(items)], items.dtype)
        else:
            lengths = row_lengths(whole, users) * (users != UNKNOWN)
            query, place = spread(lengths)
            items = whole.indices[whole.indptr[users][query] + place]
            starts = np.append(0, lengths.cumsum()).astype(items.dtype)
        return sparse.csr_array(
            (np.ones(len(items), bool), items, starts), (len(users), whole.shape[1])
        )
