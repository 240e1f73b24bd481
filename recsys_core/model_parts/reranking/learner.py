"""Teaches the trees on snapshots of the training period, with LightGBM's lambdarank."""

from collections.abc import Generator, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from recsys_core.contract.training_data import TrainingContext
from recsys_core.errors import TrainingError
from recsys_core.model_parts.boosted_trees import import_lightgbm
from recsys_core.model_parts.reranking.feature_columns import is_category, plain_features
from recsys_core.model_parts.reranking.first_stage import FirstStage
from recsys_core.model_parts.reranking.snapshots import (
    Snapshot,
    as_split,
    horizon_of,
    periods_of,
    snapshot,
)
from recsys_core.model_parts.reranking.two_stages import TwoStages, queries_per_block
from recsys_core.splits.split import ITEM, UNKNOWN, USER
from recsys_core.training.learner import Learner

ROUNDS_PER_EPOCH = 15
LISTS_PER_SNAPSHOT = 2500
FEWEST_LISTS = 20
# About the most of each in a list. An even draw leaves the order that is to be learned as it was.
HITS, MISSES = 12, 32
# The gain of an event in each part of its period, as lists may be judged on a shorter one.
SOONER = (1.0, 0.8, 0.6, 0.5)
OPTIONS = {
    "objective": "lambdarank",
    "metric": "None",
    "lambdarank_truncation_level": 12,
    "force_col_wise": False,
    "force_row_wise": True,
    "bin_construct_sample_cnt": 30_000,
}
ROWS_PER_LEAF, LEAF_SHARE = 100, 0.01  # the least, unless that is more than this share of the rows
PREPARING = 0.9  # the share of the first epoch
TOO_SHORT = (
    "The history is too short for the reranker. It learns from users who had some items before a "
    "moment and took another after it, and the training rows give {found} such cases, where it "
    "needs {needed}. Use a longer log, or another model."
)
ONE_MOMENT = (
    "The history is too short for the reranker. It learns what comes next, and nearly all of the "
    "training rows have the same time. Use a later cut-off, or another model."
)


class Examples(NamedTuple):
    """Lists of candidates, one after another."""

    columns: np.ndarray
    gains: np.ndarray  # of the event that followed, or 0
    lengths: np.ndarray
    known: int  # how many are of users with a history


class RerankingLearner(Learner):
    model: TwoStages

    def __init__(self, model: TwoStages, context: TrainingContext) -> None:
        super().__init__(model, context)
        self.lightgbm = import_lightgbm()
        self.logits = torch.zeros(0, dtype=torch.float64)
        self.dataset: Any = None

    def epoch(self, number: int) -> Iterator[float]:
        options, done = self.model.options(**OPTIONS), 0.0
        if self.dataset is None:  # also on resuming, when it comes out the same again
            examples, done = (yield from self._prepare()), PREPARING
            self._hold(examples, options)
        self.dataset.set_init_score(self.logits.numpy())
        booster = self.lightgbm.Booster(options | self.own_options, self.dataset)
        for n in range(ROUNDS_PER_EPOCH):
            yield done + (1 - done) * n / ROUNDS_PER_EPOCH
            booster.update()
        self.model.add_trees(booster)
        booster.eval_train(self._keep_logits)

    def _keep_logits(self, logits: np.ndarray, _: Any) -> list[Any]:
        """As a metric, to which alone LightGBM hands the logits that it has worked out already."""
        self.logits = torch.tensor(logits)
        return []

    def state(self) -> dict[str, Tensor]:
        return {"logits": self.logits}

    def _prepare(self) -> Generator[float, None, Examples]:
        model, split, parts = self.model, self.context.split, list[Examples]()
        periods, horizon = periods_of(split.events), horizon_of(split.events)
        if not periods:
            raise TrainingError(ONE_MOMENT)
        for n, period in enumerate(periods):
            moment, done = snapshot(split, *period), PREPARING * (n + 1) / (len(periods) + 2)
            stage = FirstStage.of(model, model.sources, moment.past.events, horizon)
            yield from (done for _ in stage.fit(moment.past, self.context))
            for examples in examples_of(
                stage, moment, np.random.default_rng([model.settings.seed, n])
            ):
                parts.append(examples)
                yield done
        if (found := sum(each.known for each in parts)) < FEWEST_LISTS:
            raise TrainingError(TOO_SHORT.format(found=found, needed=FEWEST_LISTS))
        whole = as_split(split, split.events)
        stage = FirstStage.of(model, model.sources, whole.events, horizon)
        done = PREPARING * (len(periods) + 1) / (len(periods) + 2)
        yield from (done for _ in stage.fit(whole, self.context))
        model.start_from(stage, is_validated=self.context.validate is not None)
        *arrays, _ = zip(*parts, strict=True)
        columns, gains, lengths = map(np.concatenate, arrays)
        return Examples(columns, gains, lengths, found)

    def _hold(self, examples: Examples, options: dict[str, Any]) -> None:
        columns = examples.columns
        gains, labels = np.unique(np.append(examples.gains, 0), return_inverse=True)
        least = min(ROWS_PER_LEAF, max(5, int(LEAF_SHARE * len(columns))))
        self.own_options = {"label_gain": gains.tolist(), "min_data_in_leaf": least}
        features, width = plain_features(self.model.encoding), columns.shape[1]
        self.dataset = self.lightgbm.Dataset(
            columns,
            labels[:-1],
            group=examples.lengths,
            categorical_feature=[
                n for n, field in enumerate(features, width - len(features)) if is_category(field)
            ],
            params=options | self.own_options | {"seed": self.model.settings.seed},
        ).construct()
        if not len(self.logits):
            self.logits = torch.zeros(len(columns), dtype=torch.float64)


def examples_of(
    stage: FirstStage, moment: Snapshot, random: np.random.Generator
) -> Iterator[Examples]:
    """A list for each user who came next, in each of their contexts, if it holds a hit."""
    owner, following = stage.owner, moment.following
    usable = np.ones(len(following), bool)
    if not owner.task.lists_repeats:
        usable = ~moment.past.history.seen[following.keys[:, USER], following.items]
    rows = np.flatnonzero(usable)
    seen = {field.key_column for field in owner.encoding.fields} - {ITEM}
    keys = np.where(
        np.isin(range(following.keys.shape[1]), list(seen)), following.keys[rows], UNKNOWN
    )
    queries, query = np.unique(keys.astype(np.int32), axis=0, return_inverse=True)
    weights = np.ones(len(rows)) if following.weights is None else following.weights[rows]
    times = following.times
    assert times is not None
    soon = np.searchsorted(np.sort(times), times[rows]) * len(SOONER) // len(times)
    weights = weights * np.array(SOONER)[soon]
    gains = _largest(
        query.ravel(), following.items[rows], weights, (len(queries), owner.item_count)
    )
    chosen = np.sort(random.permutation(len(queries))[:LISTS_PER_SNAPSHOT])
    size = queries_per_block(owner.item_count)
    for start in range(0, len(chosen), size):
        block = chosen[start : start + size]
        table = stage.table(stage.habits.take(queries[block, USER]), queries[block])
        own = gains[block].toarray()[table.query, table.item]
        group = 2 * table.query + (own > 0)
        kept = random.random(len(own)) * np.bincount(group)[group] < np.where(own, HITS, MISSES)
        kept &= (np.bincount(table.query, own) > 0)[table.query]
        lengths = np.bincount(table.query[kept], minlength=len(block))
        known = np.count_nonzero(lengths[moment.past.history.knows(queries[block, USER])])
        yield Examples(table.columns[kept], own[kept], lengths[lengths > 0], int(known))


def _largest(
    rows: np.ndarray, items: np.ndarray, weights: np.ndarray, shape: tuple[int, int]
) -> sparse.csr_array:
    """Each pair's largest weight."""
    order = np.argsort(-weights, kind="stable")
    kept = order[np.unique((rows * shape[1] + items)[order], return_index=True)[1]]
    return sparse.csr_array((weights[kept].astype(np.float32), (rows[kept], items[kept])), shape)
