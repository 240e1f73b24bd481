"""The first stage: each user's few candidates, and the columns by which the trees order them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from recsys_core.contract.custom_model import CustomModel
from recsys_core.contract.model import Model
from recsys_core.contract.training_data import TrainingContext, TrainingData
from recsys_core.model_parts.ages import ages_of, times_of
from recsys_core.model_parts.reranking.feature_columns import GroupSales, plain_features, values_of
from recsys_core.model_parts.reranking.habits import HALF_LIVES, Events, Habits
from recsys_core.model_parts.reranking.snapshots import as_split
from recsys_core.model_parts.reranking.trends import DEMAND, OF_TASTE, trends_of
from recsys_core.scoring.lists import Cut, Entries, TieOrder
from recsys_core.scoring.scorers import ItemToItem, Scores
from recsys_core.settings import Settings
from recsys_core.splits.split import ITEM, USER, Rows, Split
from recsys_core.text.reasons import About

OWN_ITEMS, BEST_SELLERS, FROM_EACH_MODEL = 120, 100, 50
BEYOND_ANY_RANK = 999
CELLS_PER_SPARSE_SCORE, FEW_CELLS = 6, 100_000  # below which dense scores are the quicker
TOP = 10  # a model's score is also taken as a share of its mean over this many places


class Source(NamedTuple):
    """A cheap model of item-to-item weights."""

    name: str
    model: type[CustomModel]
    settings: Mapping[str, float]
    half_life: float  # of the events that it is fitted to, in horizons
    histories: tuple[str, ...]  # it is asked once for each of these of `HALF_LIVES`


class Table(NamedTuple):
    """A row for each candidate, by query and then by item."""

    query: np.ndarray
    item: np.ndarray
    columns: np.ndarray  # float32
    about: list[About]  # for each column


@dataclass(eq=False)
class FirstStage:
    """All that is known at one moment."""

    owner: Model  # whose encoding and task these are
    sources: Sequence[Source]
    horizon: float
    now: float
    habits: Habits
    trends: np.ndarray
    groups: GroupSales
    has_undated: bool
    models: dict[str, CustomModel]

    @classmethod
    def of(
        cls, owner: Model, sources: Sequence[Source], past: Rows, horizon: float
    ) -> "FirstStage":
        """With its models still to be fitted."""
        times = times_of(past)
        weights = np.ones(len(past), np.float32) if past.weights is None else past.weights
        events = Events(past.keys[:, USER], past.items, times.max() - times, weights)
        habits = Habits.of(events, owner.user_count, horizon)
        trends = trends_of(habits, owner.item_count, horizon)
        faded = weights * (0.5 ** (events.ages / horizon / HALF_LIVES["this_season"])).clip(1e-9)
        groups = GroupSales.of(owner.encoding, past.keys, faded)
        now, has_undated = float(times.max()), not np.array_equal(times, np.asarray(past.times))
        return cls(owner, sources, horizon, now, habits, trends, groups, has_undated, {})

    def fit(self, past: Split, context: TrainingContext) -> Iterator[None]:
        """Each model sees these rows alone, the older ones faded, and validates nothing."""
        for source in self.sources:
            weights = 0.5 ** (ages_of(past.train) / self.horizon / source.half_life)
            weights *= 1 if past.train.weights is None else past.train.weights
            weights = (weights / np.average(weights, weights=weights)).astype(np.float32)
            faded = replace(past, train=replace(past.train, weights=weights.clip(1e-6)))
            model = self.models[source.name] = self._built(source, faded)
            own = TrainingContext(faded, context.scale, "cpu", context.compiled)
            for _ in model.fit(TrainingData(own)) or ():
                yield

    def moved_to(self, later: Split) -> "FirstStage":
        """The same models, with habits and sales as these rows have them."""
        events = as_split(later, later.events).events
        return replace(self.of(self.owner, self.sources, events, self.horizon), models=self.models)

    def get_state(self) -> dict[str, Tensor]:
        arrays = {
            f"{group}/{each.name}": getattr(part, each.name)
            for group, part in (("habits", self.habits), ("groups", self.groups))
            for each in fields(part)
        }
        arrays |= {
            "trends": self.trends,
            "clock": np.array([self.horizon, self.now, self.has_undated]),
        }
        return {name: torch.from_numpy(array) for name, array in arrays.items()} | {
            f"{source}/{name}": tensor
            for source, model in self.models.items()
            for name, tensor in model.get_state().items()
        }

    @classmethod
    def from_state(
        cls, owner: Model, sources: Sequence[Source], state: Mapping[str, Tensor]
    ) -> "FirstStage":
        """The owner may have more users and items than the state."""

        def under(group: str) -> dict[str, Tensor]:
            names = (name for name in state if name.startswith(f"{group}/"))
            return {name.partition("/")[2]: state[name] for name in names}

        habits = Habits(**{name: each.numpy() for name, each in under("habits").items()})
        groups = GroupSales(**{name: each.numpy() for name, each in under("groups").items()})
        trends = state["trends"].numpy()
        trends = np.pad(trends, ((0, owner.item_count - len(trends)), (0, 0)))
        horizon, now, has_undated = state["clock"].tolist()
        stage = cls(owner, sources, horizon, now, habits, trends, groups, bool(has_undated), {})
        for source in sources:
            stage.models[source.name] = stage._built(source)
            stage.models[source.name].set_state(under(source.name))
        return stage

    def _built(self, source: Source, past: Split | None = None) -> CustomModel:
        owner = self.owner
        values = {**source.model.defaults, **source.settings, "features": owner.settings.features}
        history = past.history if past else owner.history
        return source.model(owner.encoding, Settings.of(values), owner.task, history)

    @cached_property
    def links(self) -> dict[str, ItemToItem]:
        scorers = {name: model.scorer() for name, model in self.models.items()}
        return {name: each for name, each in scorers.items() if isinstance(each, ItemToItem)}

    @cached_property
    def sold(self) -> np.ndarray:
        """bool [items]. That any other will ever be on sale is not known at this moment."""
        return np.bincount(self.habits.items, minlength=self.owner.item_count) > 0

    @cached_property
    def by_demand(self) -> TieOrder:
        return TieOrder(self.trends[:, DEMAND] + self.sold)

    def linked(self, source: str, habits: Habits, history: str) -> Scores:
        """[users, items]: one model's scores."""
        had = habits.history(history, self.owner.item_count)
        scores = self.links[source].of_histories(had)
        is_small = math.prod(scores.shape) < CELLS_PER_SPARSE_SCORE * scores.size + FEW_CELLS
        return scores.toarray() if is_small and not isinstance(scores, np.ndarray) else scores

    def table(self, habits: Habits, queries: np.ndarray) -> Table:
        """`habits` has a row for each query."""
        width, count = self.owner.item_count, len(queries)
        own = habits.matrix(np.ones(len(habits.items), bool), width)

        def best(scores: Scores) -> Entries:
            return Cut(FROM_EACH_MODEL, self.sold, self.by_demand)(_above_zero(scores), own)

        scores = [
            self.linked(s.name, habits, history) for s in self.sources for history in s.histories
        ]
        lists = [*map(best, scores), self._best_sellers(habits)]
        if self.owner.task.lists_repeats:
            usual = habits.matrix(habits.column("long_run").copy(), width)
            lists.append(Cut(OWN_ITEMS, self.sold, self.by_demand)(usual))
        numbers = [entries.query * width + entries.item for entries in lists]
        pairs, places = np.unique(np.concatenate(numbers), return_inverse=True)
        query, item = np.divmod(pairs, width)

        ranks = np.full((len(lists), len(pairs)), BEYOND_ANY_RANK, np.float32)
        which = np.arange(len(lists)).repeat([len(each) for each in numbers])
        ranks[which, places] = np.concatenate([entries.rank for entries in lists])
        links = [*ranks[: len(scores)]]
        for each, entries in zip(scores, lists, strict=False):
            top = np.bincount(entries.query, entries.score * (entries.rank <= TOP), count) / TOP
            links += [found := _at(each, query, item), found / (top[query] + 1e-9)]
        parts = {
            About.LINKS: links,
            About.SALES: [ranks[len(scores)], *self.trends[item].T],
            About.USER: [*habits.of_user[query].T, *self._tastes(habits)[:, query]],
        }
        if self.owner.task.lists_repeats:
            parts[About.HABIT] = [ranks[-1], *habits.of_pairs(query, item, width).T]
        keys = queries[query]
        keys[:, ITEM] = item
        encoding = self.owner.encoding
        plain = (values_of(field, keys) for field in plain_features(encoding))
        parts[About.FEATURES] = [*self.groups.columns(encoding, keys), *plain]  # these come last
        about = [kind for kind, columns in parts.items() for _ in columns]
        columns = np.array([each for columns in parts.values() for each in columns], np.float32)
        return Table(query, item, columns.T.copy(), about)

    def _best_sellers(self, habits: Habits) -> Entries:
        """Of those that are new to each user."""
        depth = min(BEST_SELLERS + int(np.diff(habits.starts).max()), int(self.sold.sum()))
        places = self.by_demand.places[habits.items]
        is_new = np.ones((len(habits.of_user), depth), bool)
        is_new[habits.users[places < depth], places[places < depth]] = False
        ranks = is_new.cumsum(1)
        query, place = np.nonzero(is_new & (ranks <= BEST_SELLERS))
        return Entries(
            query, ranks[query, place], self.by_demand.items[place], np.zeros(len(query))
        )

    def _tastes(self, habits: Habits) -> np.ndarray:
        """[OF_TASTE, users]: what the items that each has had are like, on average."""
        weights = habits.weights("long_run")
        total = partial(np.bincount, habits.users, minlength=len(habits.of_user))
        means = [total(weights * self.trends[habits.items, column]) for column in OF_TASTE]
        return np.array(means) / total(weights).clip(1e-30)


def _above_zero(scores: Scores) -> Scores:
    """A copy, in which no other can be listed."""
    if isinstance(scores, np.ndarray):
        return np.where(scores > 0, scores, -np.inf)
    values = np.where(scores.data > 0, scores.data, -np.inf)
    return sparse.csr_array((values, scores.indices, scores.indptr), scores.shape)


def _at(scores: Scores, query: np.ndarray, item: np.ndarray) -> np.ndarray:
    """SciPy would search a whole row for each pair, so the wanted columns are made dense."""
    if isinstance(scores, np.ndarray):
        return scores[query, item]
    wanted = np.bincount(item, minlength=scores.shape[1]) > 0
    return scores[:, np.flatnonzero(wanted)].toarray()[query, wanted.cumsum()[item] - 1]
