"""How well a model orders the items that it had no training rows for, among themselves."""

from collections.abc import Generator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from recsys_core.evaluation.figures import VALID, Evaluation, finished, user_groups
from recsys_core.evaluation.ranking_evaluator import place, with_context
from recsys_core.metrics import measure
from recsys_core.metrics.lists import Lists, Places, gains_of_top
from recsys_core.scoring.exclusions import Exclusions
from recsys_core.scoring.lists import Cut, Entries, Lister, TieOrder
from recsys_core.scoring.scorers import Among, Scorer, row_lengths
from recsys_core.splits.split import ITEM, USER, Split
from recsys_core.tasks import Task

NEW_ITEMS = "new_items"  # in a run's result: an `Arrivals` for each part
# Before the metric's name, among a run's stored influences: those of a random order, and the
# figures that the run gets when the items swap their scores at random.
RANDOM, SHUFFLED = "random/", "shuffled/"
SHUFFLES = 100


def new_item_metric(task: Task) -> str:
    return f"new_item_ndcg@{task.k}"


def has_new_item_figure(split: Split, task: Task) -> bool:
    """Under any other split, an item with no training rows is merely a rare one."""
    return task.ranks and split.periods is not None


class Arrivals(NamedTuple):
    """One period's new items. It is the same for every model."""

    items: int
    users: int  # known ones who took any
    share: float  # of the period's scored rows
    random: float | None  # what a random order earns on average


@dataclass(frozen=True)
class NewItemFigure:
    part: str
    arrivals: Arrivals
    values: dict[str, float] = field(default_factory=dict)  # empty if none of them was scored
    influence: dict[str, np.ndarray] = field(default_factory=dict)

    def add_to(self, result: dict[str, Any], influence: dict[str, np.ndarray]) -> None:
        """Beside a run's other figures."""
        result[self.part] = result[self.part] | self.values
        result.setdefault(NEW_ITEMS, {})[self.part] = self.arrivals._asdict()
        before = VALID if self.part == "valid" else ""
        influence |= {before + name: each for name, each in self.influence.items()}


class NewItemEvaluator:
    """Equal scores earn what a random order would, since codes follow the order of arrival."""

    def __init__(self, split: Split, part: str, task: Task, in_context: bool = True) -> None:
        self.split, self.part, self.task = split, part, task
        keys = getattr(split, part).keys
        is_new = split.item_counts[keys[:, ITEM]] == 0
        self.items, self.share = np.unique(keys[is_new, ITEM]), float(is_new.mean())
        keys = keys[is_new & (split.user_counts[keys[:, USER]] > 0)]
        query = with_context(keys[:, USER], keys) if in_context and len(keys) else keys[:, USER]
        order = np.argsort(query, kind="stable")
        _, starts, self.target_query = np.unique(
            query[order], return_index=True, return_inverse=True
        )
        self.keys, self.queries = keys[order], keys[order[starts]]
        self.users, self.target_user = np.unique(self.keys[:, USER], return_inverse=True)
        self.target_item = np.searchsorted(self.items, self.keys[:, ITEM])

    def __call__(self, scorer: Scorer | None) -> NewItemFigure:
        return finished(self.in_steps(scorer))

    def in_steps(self, scorer: Scorer | None) -> Generator[float, None, NewItemFigure]:
        """`scorer` is None for a model that cannot tell one new item from another."""
        if not len(self.users):
            return NewItemFigure(self.part, Arrivals(len(self.items), 0, self.share, None))
        k, count, users = self.task.k, len(self.items), self.keys[:, USER]
        excluded = Exclusions.of(self.split, self.task, self.part).matrix("judged")[:, self.items]
        barred, candidates = excluded[users, self.target_item], count - row_lengths(excluded, users)
        random = self._judged(Places(k * barred, candidates.clip(1)))
        arrivals = Arrivals(count, len(self.users), self.share, *random.values.values())
        if scorer is None:
            return NewItemFigure(self.part, arrivals)
        cut = Cut(k, np.ones(count, bool), TieOrder(np.zeros(count)), keeps_ties=True)
        lister = Lister(Among(scorer, self.items, len(self.split.item_counts)), cut, excluded)
        places, shuffled, done, listed = [], np.zeros(SHUFFLES), 0, 0
        # Block by block, as a list that keeps its ties may hold every item.
        for lists, size in lister.in_steps(self.queries, np.ones(len(self.queries), bool)):
            own = slice(*np.searchsorted(self.target_query, [done, done + size]))
            lists, asked = lists._replace(query=lists.query - done), self.target_query[own] - done
            places.append(place(lists, asked, self.target_item[own], k, shares_ties=True))
            shuffled += self._shuffled(lists, asked, own)
            done, listed = done + size, listed + len(lists.item)
            yield done / len(self.queries)
        if not listed:
            return NewItemFigure(self.part, arrivals)
        found = self._judged(Places(*map(np.concatenate, zip(*places, strict=True))))
        by_chance = {RANDOM + name: each for name, each in random.influence.items()}
        by_chance[SHUFFLED + new_item_metric(self.task)] = shuffled
        return NewItemFigure(self.part, arrivals, found.values, found.influence | by_chance)

    def _shuffled(self, lists: Entries, query: np.ndarray, targets: slice) -> np.ndarray:
        """[shuffles]: what these held-out items add to each figure.

        A few items take most of the sales. An order that means nothing can put them first for all
        users at once, and resampling users does not show that luck.
        """
        k, gains = self.task.k, gains_of_top(self.task.k)
        items = self._shuffles[:, self.target_item[targets]]
        above, tied = place(lists, np.tile(query, SHUFFLES), items.ravel(), k, shares_ties=True)
        earned = (gains[np.minimum(above + tied, k)] - gains[above]) / tied
        best = gains[np.bincount(self.target_user).clip(max=k)[self.target_user[targets]]]
        return (earned.reshape(items.shape) / best).sum(1) / len(self.users)

    @cached_property
    def _shuffles(self) -> np.ndarray:
        codes = np.tile(np.arange(len(self.items), dtype=np.int32), (SHUFFLES, 1))
        return np.random.default_rng(0).permuted(codes, axis=1)

    def _judged(self, places: Places) -> Evaluation:
        k = self.task.k
        named = measure([new_item_metric(self.task)], Lists(k, self.target_user, places))
        return Evaluation.of(named, user_groups(self.users), outcomes=places.chance_listed(k))
