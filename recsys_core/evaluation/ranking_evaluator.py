"""Judges the lists that `recommend` gives by default."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from recsys_core.contract.model import Model
from recsys_core.evaluation.figures import Evaluation, Steps, finished, user_groups
from recsys_core.evaluation.looks import about_looks, shown
from recsys_core.evaluation.ranking_loss import CatalogueSample, HeldOutPlaces, loss_sample
from recsys_core.metrics import measure
from recsys_core.metrics.lists import Lists, Places
from recsys_core.metrics.worth import value_by_user
from recsys_core.scoring.exclusions import Exclusions
from recsys_core.scoring.lists import Cut, Entries, Lister, TieOrder, fallback_scores
from recsys_core.scoring.scorers import Scorer, score
from recsys_core.splits.split import ITEM, USER, Split
from recsys_core.tasks import Task
from recsys_core.tasks.ranking import SAMPLED_NEGATIVES
from recsys_core.text.finding import Finding
from recsys_core.text.runs import RunNote

FEWEST_LIVE_USERS, MOST_LIVE_USERS, LIVE_SHARE = 1000, 4000, 0.1
LOTS_PER_BLOCK = 2_000_000
QUERIES_TO_TELL_FLAT = 20

ScorePairs = Callable[[np.ndarray], np.ndarray]
Blocks = Iterator[tuple[Entries, int]]  # some of the lists, and the number of their queries


class RankingEvaluator:
    """Figures are averaged over users. `live` keeps a fixed sample, of at least this many scores.
    `most_users` cuts that sample shorter.

    With `in_context`, each held-out item is ranked in its own context, so a user can have several
    queries. For a model that sees no context, that gives the same figures.
    """

    def __init__(
        self,
        split: Split,
        part: str,
        task: Task,
        live: int = 0,
        in_context: bool = True,
        most_users: int | None = None,
    ) -> None:
        self.split, self.task, self.rankable = split, task, split.item_counts > 0
        rows = getattr(split, part)
        had_by = np.bincount(split.history.seen.indices, None, len(self.rankable))
        self.part, self.had_by = part, had_by
        self.item_shares = had_by.clip(1) / np.count_nonzero(split.user_counts)
        is_new = np.arange(len(had_by)) >= len(had_by) - split.new_items
        self.cut = Cut(task.k, self.rankable | is_new, TieOrder(had_by))
        self.excluded = Exclusions.of(split, task, part).matrix("judged")
        users = rows.keys[:, USER]
        if task.sampled:  # a drawn item must not be one of the held-out ones either
            self.excluded = self.excluded + split.pairs(rows.keys)
        unit = np.arange(len(rows)) if task.sampled else users
        _, first, unit = np.unique(unit, return_index=True, return_inverse=True)
        candidates = SAMPLED_NEGATIVES * 10 if task.sampled else len(self.rankable)
        share = min(int(LIVE_SHARE * len(first)), MOST_LIVE_USERS)
        most = max(FEWEST_LIVE_USERS, share, live // candidates) if live else len(first)
        most = min(most, most_users or most)
        self.sampled = most < len(first)
        chosen = np.sort(np.random.default_rng(0).permutation(len(first))[:most])
        self.groups = user_groups(users[first[chosen]])
        query = with_context(unit, rows.keys) if in_context else unit
        in_order = np.argsort(query, kind="stable")
        self.positions = in_order[np.isin(unit[in_order], chosen)]
        _, starts, self.target_query = np.unique(
            query[self.positions], return_index=True, return_inverse=True
        )
        self.queries = rows.keys[self.positions[starts]]
        self.target_unit = np.searchsorted(chosen, unit[self.positions])
        self.query_unit = self.target_unit[starts]
        self.target_item, self.row_count = rows.keys[self.positions, ITEM], len(rows)
        self.is_live = bool(live)
        bought = None if task.sampled else split.purchases.get(part)
        self.purchases = bought.of_rows(self.positions, len(rows)) if bought else None

    def __call__(self, model: Model, with_loss: bool = False) -> Evaluation:
        return finished(self.in_steps(model, with_loss, final=not self.is_live))

    def in_steps(self, model: Model, with_loss: bool = False, final: bool = True) -> Steps:
        """Unless `final`, it leaves out the figures that no curve shows."""
        scorer, known = model.scorer(), model.history.knows(self.queries[:, USER])
        fallback = np.where(self.rankable, fallback_scores(scorer, self.task, self.split), -np.inf)

        def pairs(keys: np.ndarray) -> np.ndarray:
            is_known = model.history.knows(keys[:, USER])
            return np.where(is_known, score(model, keys), fallback[keys[:, ITEM]])

        places = HeldOutPlaces(self.target_unit[self._in_loss]) if with_loss else None
        if self.task.sampled:
            blocks = self._sampled_lists(pairs, places)
        else:
            onlooker = partial(self._catalogue_sample.look_up, places) if places else None
            lister = Lister(scorer, self.cut, self.excluded, fallback, onlooker)
            blocks = lister.in_steps(self.queries, known)
        parts, done = [], 0
        for entries, count in blocks:
            parts.append(entries)
            if (done := done + count) < len(self.queries):
                yield done / len(self.queries)
        lists = Entries.joined(parts)
        evaluation = self._judged(lists, self.task.sampled, final)
        loss = places.loss(known[self.target_query[self._in_loss]]) if places else None
        flat = self._is_flat(scorer, lists, known)
        return replace(evaluation, flat=flat, loss=loss, lists=None if final else lists)

    def of_scores(self, pairs: ScorePairs, scorer: Scorer) -> Evaluation:
        """For scores that were made elsewhere. Nobody knows how their ties would be served."""
        if self.task.sampled:
            blocks = self._sampled_lists(pairs)
        else:
            lister = Lister(scorer, replace(self.cut, keeps_ties=True), self.excluded)
            blocks = lister.in_steps(self.queries, np.ones(len(self.queries), bool))
        return self._judged(Entries.joined([entries for entries, _ in blocks]), shares_ties=True)

    def of_lists(self, lists: Entries) -> Evaluation:
        """For lists of `queries` that were made earlier, or under other rules such as a cap."""
        return self._judged(lists, self.task.sampled)

    @property
    def warnings(self) -> list[Finding]:
        if not self.task.sampled:
            return []
        drawn = self.candidate_counts().clip(max=SAMPLED_NEGATIVES)
        if drawn.min() == SAMPLED_NEGATIVES:
            return []
        return [RunNote.FEW_TO_DRAW(wanted=SAMPLED_NEGATIVES, drawn=drawn.mean())]

    def candidate_counts(self) -> np.ndarray:
        """For each query, the items that its list may hold."""
        left_out = self.excluded @ self.rankable.astype(int)
        return self.rankable.sum() - left_out[self.queries[:, USER]]

    @cached_property
    def _in_loss(self) -> np.ndarray:
        """Which held-out items. One that no list may hold says nothing about a model."""
        if self.task.sampled:
            return np.arange(len(self.queries))
        by_row = np.argsort(self.positions)  # the same order, whether or not contexts count
        users, items = self.queries[self.target_query[by_row], USER], self.target_item[by_row]
        usable = by_row[self.cut.listable[items] & ~self.excluded[users, items]]
        return np.sort(usable[loss_sample(self.target_unit[usable], int(self.rankable.sum()))])

    @cached_property
    def _catalogue_sample(self) -> CatalogueSample:
        query, items = self.target_query[self._in_loss], self.target_item[self._in_loss]
        excluded = self.excluded[self.queries[query, USER]]
        return CatalogueSample(query, items, self.cut.listable, excluded)

    def _judged(self, lists: Entries, shares_ties: bool, final: bool = True) -> Evaluation:
        task, k = self.task, self.task.k
        places = place(lists, self.target_query, self.target_item, k, shares_ties)
        catalogue, seen = self.split.catalogue, None
        if final and task.look_metrics:
            seen = shown(lists, self.query_unit, k, self.had_by, catalogue)
        lists = lists.take(lists.rank <= k)
        listed = self.query_unit[lists.query], lists.item, self.item_shares, self.cut.listable.sum()
        judged = Lists(k, self.target_unit, places, *listed, self.purchases, seen)
        more = task.final_metrics if final else task.worth_metrics[:1]
        named = measure([*task.metrics, *more], judged)
        outcomes = np.zeros(self.row_count, np.float32)
        outcomes[self.positions] = places.chance_listed(k)
        lengths = np.bincount(lists.query, minlength=len(self.queries))
        found = Evaluation.of(named, self.groups, outcomes=outcomes, list_lengths=lengths)
        if not final or self.part != "test":  # the rest is stored of the test alone
            return found
        return replace(
            found,
            looks=about_looks(judged, self.target_item, catalogue),
            totals=self.purchases.totals(len(self.groups)) if self.purchases else None,
            value_by_user=value_by_user(judged),
        )

    def _sampled_lists(self, pairs: ScorePairs, places: HeldOutPlaces | None = None) -> Blocks:
        """Each query's one held-out item, among drawn ones."""
        cut, width = replace(self.cut, keeps_ties=True), len(self.rankable)
        size, count = max(1, LOTS_PER_BLOCK // width), min(SAMPLED_NEGATIVES, width)
        for start in range(0, len(self.queries), size):
            queries, targets = self.queries[start:][:size], self.target_item[start:][:size]
            barred = self.excluded[queries[:, USER]].toarray() | ~self.rankable
            lots = np.random.default_rng(start).random(barred.shape, np.float32) + barred
            drawn = np.argpartition(lots, count - 1, axis=1)[:, :count]
            keys = queries.repeat(1 + count, axis=0)
            keys[:, ITEM] = np.column_stack([targets, drawn]).ravel()
            scores = pairs(keys).astype(np.float32).reshape(len(queries), -1)
            scores[:, 1:][missing := np.take_along_axis(barred, drawn, 1)] = -np.inf
            if places:
                which = start + np.arange(len(queries))
                places.note(which, scores, np.zeros_like(which), 1 + count - missing.sum(1))
            starts = np.arange(0, len(keys) + 1, 1 + count)
            entries = cut(sparse.csr_array((scores.ravel(), keys[:, ITEM], starts), barred.shape))
            yield entries._replace(query=entries.query + start), len(queries)

    def _is_flat(self, scorer: Scorer, lists: Entries, known: np.ndarray) -> bool:
        """Whether the model tells no two items apart. A list alone may be too short to show it."""
        falls = (lists.score[1:] < lists.score[:-1]) & (lists.rank[1:] > 1)
        if not known.any() or known[lists.query[1:][falls]].any():
            return False
        scores = scorer.every_score(self.queries[known][:QUERIES_TO_TELL_FLAT])[:, self.rankable]
        return not (scores.max(1) > scores.min(1)).any()


def with_context(numbers: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """A number for each of these in each context, in the same order."""
    for context in keys.T[ITEM + 1 :]:
        combined = numbers.astype(np.int64) * (context.max() + 1) + context
        numbers = np.unique(combined, return_inverse=True)[1]
    return numbers


def place(
    lists: Entries, query: np.ndarray, item: np.ndarray, k: int, shares_ties: bool = False
) -> Places:
    """Of the held-out `item` of each `query`.

    With `shares_ties`, equal scores earn what a random order among them would earn on average.
    """
    starts_tie = np.ones(len(lists.rank), bool)
    if shares_ties:
        starts_tie[1:] = (lists.rank[1:] == 1) | (lists.score[1:] != lists.score[:-1])
    tie = starts_tie.cumsum()  # from 1, as 0 stands for an item that is not listed
    above, tied = np.append(k, lists.rank[starts_tie] - 1), np.bincount(tie, minlength=1).clip(1)
    shape = 1 + lists.query.max(initial=query.max()), 1 + lists.item.max(initial=item.max())
    own = sparse.csr_array((tie, (lists.query, lists.item)), shape)[query, item]
    return Places(above[own], tied[own])
