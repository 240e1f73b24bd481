"""The forms in which a model gives its scores for lists. What a list costs follows the form.

A scorer holds on to what it has worked out, so it is good only until the model's weights move.
A query is a row of keys whose item does not count.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Protocol, Self, TypeAlias

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from recsys_core.splits.encoding import Encoding
from recsys_core.splits.split import ITEM, UNKNOWN, USER
from recsys_core.tasks.task import Scale

ROWS_PER_BLOCK = 250_000
KEYS_PER_BLOCK = 20_000
PAIR_COST = 10  # roughly, of a pair that is scored alone, in scores of a whole row

# float32 [queries, items]. A sparse one holds each query's candidates.
Scores: TypeAlias = np.ndarray | sparse.csr_array


class Scorable(Protocol):
    """What scoring needs of a model."""

    encoding: Encoding
    user_count: int
    item_count: int

    @property
    def device(self) -> torch.device: ...

    def eval(self) -> Self: ...

    def score(self, keys: Tensor) -> Tensor: ...


def keys_of(model: Scorable, column: int, codes: np.ndarray) -> Tensor:
    """Keys that hold these codes in one column and nothing else."""
    width = 1 + max(each.key_column for each in model.encoding.fields)
    keys = torch.full((len(codes), width), UNKNOWN, dtype=torch.int32)
    keys[:, column] = torch.tensor(codes)
    return keys


@torch.no_grad()
def score(model: Scorable, keys: np.ndarray) -> np.ndarray:
    """The logits of pairs, with dropout off."""
    device, blocks = model.device, torch.from_numpy(keys).split(ROWS_PER_BLOCK)
    return torch.cat([model.eval().score(block.to(device)) for block in blocks]).cpu().numpy()


class Picks(NamedTuple):
    """What is known of someone who is not in the data."""

    items: np.ndarray  # oldest first. For ranking, an item may come more than once
    ratings: np.ndarray
    liked: np.ndarray  # bool
    scale: Scale
    query: np.ndarray | None = None  # a key that holds their context
    weights: np.ndarray | float = 1.0  # of each one's kind of event, on the scale of training
    ages: np.ndarray | float = 0.0  # seconds before the last
    ended: float = np.nan  # the time of the last, if it is known

    @property
    def chosen(self) -> np.ndarray:
        """Each liked item once."""
        return np.unique(self.items[self.liked])

    @property
    def chosen_weights(self) -> np.ndarray:
        """As in training, an item has the weight of its weightiest event."""
        weights = np.zeros(self.items.max(initial=0) + 1, np.float32)
        np.maximum.at(weights, self.items, self.liked * self.weights)
        return weights[self.chosen]

    def keys(self, model: Scorable, items: np.ndarray) -> Tensor:
        """These items in their context."""
        keys = keys_of(model, ITEM, items)
        if self.query is not None:
            keys[:, ITEM + 1 :] = torch.from_numpy(self.query[ITEM + 1 : keys.shape[1]])
        return keys


@dataclass(frozen=True, eq=False, kw_only=True)
class Scorer:
    is_thread_safe: ClassVar[bool] = True
    # [items] logits for someone who is known by their picks alone, or None if they tell nothing.
    new_user: Callable[[Picks], np.ndarray | None] = lambda picks: None
    # [items]: for a user of whom nothing is known, in place of the task's own rule.
    for_anyone: np.ndarray | None = None
    # [items], beside sparse scores: of an item that is no candidate, and at most a candidate's own.
    # Without them, only candidates are listed.
    others: np.ndarray | None = None

    def scores(self, queries: np.ndarray) -> Scores:
        """The caller may write to them, and must be done with them before it asks again."""
        raise NotImplementedError

    def sizes(self, queries: np.ndarray) -> np.ndarray | None:
        """Each query's work, in scores, by which blocks are cut. None for one for every item."""
        return None

    @property
    def item_weights(self) -> "ItemToItem | None":
        """What says how far one item leads to another, if anything does."""
        return None

    def every_score(self, queries: np.ndarray) -> np.ndarray:
        """[queries, items], whatever the form. For a few queries."""
        scores = self.scores(queries)
        return scores.copy() if isinstance(scores, np.ndarray) else filled_in(scores, self.others)

    def scores_among(self, queries: np.ndarray, items: np.ndarray) -> np.ndarray:
        """[queries, these items]. A form that can save the others' work does so."""
        others = None if self.others is None else self.others[items]
        return filled_in(self.scores(queries)[:, items], others)


@dataclass(frozen=True, eq=False)
class Among(Scorer):
    """Another scorer's, as if the catalogue held only some of its items."""

    is_thread_safe = False
    whole: Scorer
    items: np.ndarray
    item_count: int  # of the whole catalogue

    def scores(self, queries: np.ndarray) -> np.ndarray:
        return self.whole.scores_among(queries, self.items)

    def sizes(self, queries: np.ndarray) -> np.ndarray:
        sizes = self.whole.sizes(queries)
        return np.full(len(queries), self.item_count) if sizes is None else sizes + len(self.items)


@dataclass(frozen=True, eq=False)
class EveryItem(Scorer):
    """A score for each item: pair by pair, unless `of_queries` gives them sooner."""

    is_thread_safe = False
    model: Scorable
    of_queries: Callable[[Tensor], Tensor] | None = None

    @torch.no_grad()
    def scores(self, queries: np.ndarray) -> np.ndarray:
        model = self.model.eval()
        asked = torch.from_numpy(queries).to(model.device)
        if self.of_queries:
            return self.of_queries(asked).cpu().numpy()
        return self._by_pairs(asked, torch.arange(model.item_count))

    @torch.no_grad()
    def scores_among(self, queries: np.ndarray, items: np.ndarray) -> np.ndarray:
        if self.of_queries and len(items) * PAIR_COST > self.model.item_count:
            return super().scores_among(queries, items)
        asked = torch.from_numpy(queries).to(self.model.eval().device)
        return self._by_pairs(asked, torch.from_numpy(items))

    def _by_pairs(self, queries: Tensor, items: Tensor) -> np.ndarray:
        keys = queries[:, None, :].repeat(1, len(items), 1)
        keys[:, :, ITEM] = items.to(keys.device)
        return self.model.score(keys.flatten(0, 1)).view(len(queries), len(items)).cpu().numpy()


@dataclass(frozen=True, eq=False)
class Vectors(Scorer):
    """A vector for each query (USER) and each item (ITEM), whose inner product is the logit."""

    model: Scorable
    of_keys: Callable[[int, Tensor], Tensor]
    users: Tensor | None = None  # everyone's, with no context
    _turn: threading.RLock = field(default_factory=threading.RLock)  # at the model's own code
    _own: threading.local = field(default_factory=threading.local)

    @torch.no_grad()
    def of(self, side: int, keys: Tensor) -> Tensor:
        """[keys, width], on the model's device."""
        with self._turn:
            device = self.model.eval().device
            return torch.cat([self.of_keys(side, b.to(device)) for b in keys.split(KEYS_PER_BLOCK)])

    def with_users(self) -> "Vectors":
        """Making one user's vector takes longer than scoring the catalogue with it."""
        return replace(self, users=self._everyone(USER, self.model.user_count))

    def scores(self, queries: np.ndarray) -> np.ndarray:
        with self._turn:
            items = self._items
        users = self._of_queries(queries)
        # Each thread keeps its memory, since fresh memory costs as much as the scores do.
        if len(getattr(self._own, "out", ())) < len(users) or not len(users):
            self._own.out = items.new_empty(len(users), items.shape[1])
        return torch.mm(users, items, out=self._own.out[: len(users)]).cpu().numpy()

    def scores_among(self, queries: np.ndarray, items: np.ndarray) -> np.ndarray:
        with self._turn:
            own = self._items[:, torch.from_numpy(items)]
        return (self._of_queries(queries) @ own).cpu().numpy()

    def item_lengths(self) -> np.ndarray:
        with self._turn:
            return self._items.norm(dim=0).cpu().numpy()

    def query_lengths(self, queries: np.ndarray) -> np.ndarray:
        return self._of_queries(queries).norm(dim=1).cpu().numpy()

    def _of_queries(self, queries: np.ndarray) -> Tensor:
        if self.users is not None and (queries[:, ITEM + 1 :] == UNKNOWN).all():
            return self.users[torch.from_numpy(queries[:, USER])]
        keys = torch.tensor(queries)
        keys[:, ITEM] = UNKNOWN
        return self.of(USER, keys)

    def sizes(self, queries: np.ndarray) -> np.ndarray:
        """A product is much faster on some hundreds of rows than on some tens."""
        return np.full(len(queries), self.model.item_count // 4)

    @cached_property
    def _items(self) -> Tensor:
        """[width, items]: one user's scores then come twice as fast."""
        return self._everyone(ITEM, self.model.item_count).T.contiguous()

    def _everyone(self, side: int, count: int) -> Tensor:
        return self.of(side, keys_of(self.model, side, np.arange(count)))


@dataclass(frozen=True, eq=False)
class Candidates(Scorer):
    """A few items for each user, with their scores. With none, all get the list of `others`."""

    own: sparse.csr_array | None = None  # [users, items]

    def scores(self, queries: np.ndarray) -> sparse.csr_array:
        if self.own is None:
            assert self.others is not None
            return sparse.csr_array((len(queries), len(self.others)), dtype=np.float32)
        return self.own[queries[:, USER]]

    def sizes(self, queries: np.ndarray) -> np.ndarray:
        if self.own is None:
            return np.zeros(len(queries), int)
        return row_lengths(self.own, queries[:, USER])


@dataclass(frozen=True, eq=False)
class ItemToItem(Scorer):
    """Each item that a user has had adds its weights to the others' scores."""

    had: sparse.csr_array  # float32 [users, items]
    # From rows like those of `had`. Sparse scores come from sparse weights.
    of_histories: Callable[[sparse.csr_array], Scores]
    weights_per_item: float | None = None  # if they are sparse
    # A new user's row of `had`, for the items that they chose.
    weigh_picks: Callable[[Picks], np.ndarray] = lambda picks: picks.chosen_weights

    def __post_init__(self) -> None:
        object.__setattr__(self, "new_user", self._of_picks)

    def scores(self, queries: np.ndarray) -> Scores:
        return self.of_histories(self.had[queries[:, USER]])

    def sizes(self, queries: np.ndarray) -> np.ndarray | None:
        if self.weights_per_item is None:
            return None
        most = row_lengths(self.had, queries[:, USER]) * self.weights_per_item
        return most.clip(max=self.had.shape[1])

    @property
    def item_weights(self) -> "ItemToItem":
        return self

    def weights(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """[sources, targets]: what having the first item adds to the second's score."""
        found, step = np.empty((len(sources), len(targets)), np.float32), 256
        for start in range(0, len(sources), step):
            some = sources[start : start + step]
            added = self._of_items(np.ones(len(some)), some, np.arange(len(some) + 1))[:, targets]
            found[start : start + step] = _dense(added)
        return found

    def _of_picks(self, picks: Picks) -> np.ndarray | None:
        added = self._of_items(self.weigh_picks(picks), picks.chosen, [0, len(picks.chosen)])
        logits = _dense(added)[0]
        return logits if logits.any() else None

    def _of_items(
        self, weights: np.ndarray, items: np.ndarray, starts: np.typing.ArrayLike
    ) -> Scores:
        # Wider indices than the model's would have SciPy convert all of its own.
        rows = weights.astype(np.float32), items.astype(np.int32), np.array(starts, np.int32)
        return self.of_histories(sparse.csr_array(rows, (len(rows[2]) - 1, self.had.shape[1])))


def filled_in(scores: Scores, others: np.ndarray | None) -> np.ndarray:
    """[queries, items], whatever the form. `others` is as in `Scorer`."""
    if isinstance(scores, np.ndarray):
        return scores
    filled, own = np.empty(scores.shape, np.float32), scores.tocoo()
    filled[:] = -np.inf if others is None else others
    filled[own.coords] = own.data
    return filled


def _dense(scores: Scores) -> np.ndarray:
    return scores if isinstance(scores, np.ndarray) else scores.toarray()


def row_lengths(matrix: sparse.csr_array, rows: np.ndarray) -> np.ndarray:
    return matrix.indptr[rows + 1] - matrix.indptr[rows]


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-20)
