"""Scores in two stages: cheap models choose candidates, and trees put them in order."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from recsys_core.contract.abilities import ReadsHistory
from recsys_core.model_parts.boosted_trees import BoostedTrees
from recsys_core.model_parts.reranking.first_stage import FirstStage, Source, Table
from recsys_core.model_parts.reranking.habits import Events, Habits
from recsys_core.scoring.lists import SCORES_PER_BLOCK, Cut
from recsys_core.scoring.scorers import ItemToItem, Picks, Scorer, filled_in, keys_of
from recsys_core.splits.split import ITEM, UNKNOWN, USER, Split

# What is no candidate scores less than this: first new items, by their features, then the rest.
LEAST_LOGIT = -100
NEW_ITEMS = 1000
LEAST_WORK = 16_000  # of one query, in scores, so that a block's columns stay small
BY_FEATURES = "content"  # the source that can score an item with no sales


def queries_per_block(items: int) -> int:
    return max(1, SCORES_PER_BLOCK // max(items, LEAST_WORK))


@dataclass(frozen=True, eq=False)
class Reranked(Scorer):
    of_queries: Callable[[np.ndarray], sparse.csr_array]
    links: ItemToItem

    def scores(self, queries: np.ndarray) -> sparse.csr_array:
        return self.of_queries(queries)

    @property
    def item_weights(self) -> ItemToItem:
        return self.links

    def sizes(self, queries: np.ndarray) -> np.ndarray:
        assert self.others is not None
        return np.full(len(queries), max(len(self.others), LEAST_WORK))


class TwoStages(BoostedTrees, ReadsHistory):
    stage: FirstStage

    @property
    def sources(self) -> Sequence[Source]:
        raise NotImplementedError

    def build(self) -> None:
        # While it trains, by block of queries: their table, its logits and the trees in them.
        self._validated: dict[bytes, tuple[Table, np.ndarray | float, int]] | None = None

    def start_from(self, stage: FirstStage, is_validated: bool) -> None:
        self.stage, self._validated = stage, {} if is_validated else None

    def read_history(self, past: Split) -> None:
        super().read_history(past)
        self.stage, self._validated = self.stage.moved_to(past), None

    def get_state(self) -> dict[str, Tensor]:
        return {"trees": self.trees} | (self.stage.get_state() if hasattr(self, "stage") else {})

    def set_state(self, state: Mapping[str, Tensor]) -> None:
        self.set_trees(state["trees"])
        self.stage, self._validated = FirstStage.from_state(self, self.sources, state), None

    def parameter_count(self) -> int:
        return self.leaf_count() + sum(m.parameter_count() for m in self.stage.models.values())

    def score(self, keys: Tensor) -> Tensor:
        others, asked = self._others, keys.numpy().copy()
        items, asked[:, ITEM] = asked[:, ITEM].copy(), UNKNOWN
        scores = np.where(items == UNKNOWN, others.min() - 1, others[items])
        rows = np.flatnonzero(items != UNKNOWN)
        queries, query = np.unique(asked[rows], axis=0, return_inverse=True)
        order, size = np.argsort(query.ravel(), kind="stable"), queries_per_block(self.item_count)
        rows, query = rows[order], query.ravel()[order]
        for start in range(0, len(queries), size):
            own = slice(*np.searchsorted(query, [start, start + size]))
            every = filled_in(self._of_queries(queries[start : start + size]), others)
            scores[rows[own]] = every[query[own] - start, items[rows[own]]]
        return torch.from_numpy(scores.astype(np.float32))

    def scorer(self) -> Scorer:
        others, nobody = self._others, keys_of(self, USER, np.array([UNKNOWN])).numpy()
        return Reranked(
            self._of_queries,
            self.stage.links.get(BY_FEATURES) or next(iter(self.stage.links.values())),
            others=others,
            for_anyone=filled_in(self._of_queries(nobody), others)[0],
            new_user=partial(self._new_user, others),
        )

    @property
    def _others(self) -> np.ndarray:
        """[items]: the score of one that is no candidate."""
        return (LEAST_LOGIT - 1.0 - self.stage.by_demand.places).astype(np.float32)

    def _of_queries(self, queries: np.ndarray) -> sparse.csr_array:
        """Validation asks for the same users every epoch, and then only the new trees are run."""
        habits = self.stage.habits.take(queries[:, USER])
        kept = {} if self._validated is None else self._validated
        key = queries.tobytes()
        table, start, done = kept.get(key) or (self.stage.table(habits, queries), 0.0, 0)
        logits = start + self.logits(table.columns, done)
        kept[key] = table, logits, self.tree_count()
        return self._as_scores(habits, table, logits)

    def _new_user(self, others: np.ndarray, picks: Picks) -> np.ndarray | None:
        """A history with no times is taken for one visit, made just now."""
        stage, liked = self.stage, np.flatnonzero(picks.liked)
        if not len(liked):
            return None
        since = np.fmax(stage.now - picks.ended, 0)
        ages, weights = (
            np.broadcast_to(v, picks.liked.shape)[liked] for v in (picks.ages, picks.weights)
        )
        events = Events(np.zeros(len(liked), int), picks.items[liked], ages + since, weights)
        habits = Habits.of(events, 1, stage.horizon)
        table = stage.table(habits, picks.keys(self, np.array([UNKNOWN])).numpy())
        scores = self._as_scores(habits, table, self.logits(table.columns))
        return filled_in(scores, others)[0]

    def _as_scores(self, habits: Habits, table: Table, logits: np.ndarray) -> sparse.csr_array:
        stage, found = self.stage, [(table.query, table.item, logits.clip(LEAST_LOGIT + 2))]
        if BY_FEATURES in stage.links and not stage.sold.all():
            scores = filled_in(stage.linked(BY_FEATURES, habits, "long_run"), None)
            scores[np.diff(habits.starts) == 0] = -np.inf
            new = Cut(NEW_ITEMS, ~stage.sold, stage.by_demand)(scores)
            found.append((new.query, new.item, LEAST_LOGIT + 1 - new.rank / NEW_ITEMS))
        query, item, score = map(np.concatenate, zip(*found, strict=True))
        shape = len(habits.of_user), self.item_count
        return sparse.csr_array((score.astype(np.float32), (query, item)), shape)
