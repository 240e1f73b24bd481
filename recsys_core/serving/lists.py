"""From a model's scores to its top lists, a block of users at a time."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import torch
from pandas.api.internals import create_dataframe_from_blocks
from pandas.arrays import ArrowStringArray

from recsys_core.data.protocol import EXCLUSIONS
from recsys_core.data.splits import USER
from recsys_core.errors import InputError
from recsys_core.serving import lookup
from recsys_core.serving.filters import Filter
from recsys_core.serving.top_k import Entries, best_of
from recsys_core.serving.trained_model import TrainedModel

SCORES_PER_BLOCK = 4_000_000
TEXT = pd.StringDtype("pyarrow", na_value=np.nan)


class ListRules:
    """What may be listed, and how much. All of it applies before a list is cut."""

    def __init__(
        self, trained: TrainedModel, k: int, exclude: str, min_count: int | None, wanted: Filter
    ) -> None:
        if exclude not in EXCLUSIONS:
            raise InputError(f"exclude must be one of {', '.join(EXCLUSIONS)}; got {exclude!r}.")
        self.trained, self.k, self.exclude = trained, lookup.whole_number("k", k), exclude
        if min_count is not None:
            min_count = lookup.whole_number("min_count", min_count)
        listed = trained.listable(self.k, min_count)
        self.spare = np.zeros(0, int)  # rare items, for a list that a filter would leave short
        self.warnings: list[str] = []
        self.logits_for_anyone = trained.logits_for_anyone
        if wanted.is_set:
            allowed, self.warnings = wanted.allows(trained.catalogue, trained.item_columns)
            listed = listed & allowed
            if min_count is None:
                self.spare = (allowed & ~listed & trained.history.rankable).nonzero()[0]
            if trained.new_items:  # nobody has liked them yet, so they come last
                least = trained.fallback[trained.history.rankable].min()
                self.logits_for_anyone = np.where(trained.is_new, least, self.logits_for_anyone)
            self.warnings += self._shortfall(allowed, wanted)
        self.barred = torch.from_numpy((~listed).nonzero()[0])

    def _shortfall(self, allowed: np.ndarray, wanted: Filter) -> list[str]:
        trained = self.trained
        if not allowed.any():
            return ["No item passes the filter."]
        lost = allowed & ~(trained.history.rankable | trained.is_new)
        if not lost.any() or (wanted.only is None and (allowed & ~lost).sum() >= self.k):
            return []
        items = lookup.some_items(trained.item_ids[lost].tolist())
        return [f"Left out of the lists: the training rows have no {items}."]

    @property
    def block_size(self) -> int:
        return max(1, SCORES_PER_BLOCK // len(self.trained.item_counts))

    def cut(self, logits: np.ndarray, personal: np.ndarray) -> Entries:
        """Scores are in the user's units, but lists are ordered before any are clipped."""
        counts, spare_logits = self.trained.item_counts, logits[:, self.spare]
        if len(self.barred):
            torch.from_numpy(logits).index_fill_(1, self.barred, -np.inf)
        entries = best_of(logits, self.k, counts)
        lengths = np.bincount(entries.query, minlength=len(logits))
        if len(self.spare) and (lengths < self.k).any():
            query, rank, item, score = best_of(spare_logits, self.k, counts[self.spare])
            more = Entries(query, rank + lengths[query], self.spare[item], score)
            entries = Entries.joined([entries, more.take(more.rank <= self.k)])
            entries = entries.take(np.argsort(entries.query, kind="stable"))
        shown = self.trained.scale.predictions(entries.score)
        return entries._replace(score=np.where(personal[entries.query], shown, entries.score))


def user_lists(rules: ListRules, users: Any, context: lookup.Context = None) -> pd.DataFrame:
    trained = rules.trained
    ids, codes = lookup.find(users, trained.catalogue.user_codes)
    entries = Entries.joined([*_top_lists(rules, trained.queries(codes, context))])
    return as_frame(trained, entries, ids, trained.can_score_users(codes))


def _top_lists(rules: ListRules, queries: np.ndarray) -> Iterator[Entries]:
    trained, size = rules.trained, rules.block_size
    # One buffer for all blocks: fresh memory costs as much as the scores do.
    buffer = np.empty((min(size, len(queries)), len(trained.item_counts)), np.float32)
    for start in range(0, len(queries), size):
        block = queries[start : start + size]
        users, logits = block[:, USER], buffer[: len(block)]
        known = trained.can_score_users(users)
        if known.any():
            trained.score_catalogue(block[known], logits[: known.sum()])
        if not known.all():
            logits[known] = logits[: known.sum()].copy()
            logits[~known] = rules.logits_for_anyone
        present = (users >= 0).nonzero()[0]
        for had in trained.had(rules.exclude):
            for row, user in zip(present.tolist(), users[present].tolist(), strict=True):
                logits[row, had.indices[had.indptr[user] : had.indptr[user + 1]]] = -np.inf
        entries = rules.cut(logits, known)
        yield entries._replace(query=entries.query + start)


def as_frame(
    trained: TrainedModel,
    entries: Entries,
    users: np.ndarray | None = None,
    personal: np.ndarray | None = None,
) -> pd.DataFrame:
    """`users` and `personal` have a value for each query."""
    columns: dict[str, Any] = {} if users is None else {"user": _texts(users, entries.query)}
    columns |= {
        "rank": entries.rank,
        "item": trained.item_ids.take(entries.item),
        "title": trained.titles.take(entries.item),
        "score": entries.score.astype(float),
    }
    if personal is not None:
        columns["fallback"] = ~personal[entries.query]
        columns |= {"new_item": trained.is_new[entries.item]} if trained.new_items else {}
    # `pd.DataFrame` would check and copy for as long as one user's scores take.
    blocks = [
        (values[None] if isinstance(values, np.ndarray) else values, np.array([place]))
        for place, values in enumerate(columns.values())
    ]
    return create_dataframe_from_blocks(
        blocks, pd.RangeIndex(len(entries.item)), _names(*columns).view()
    )


def _texts(texts: np.ndarray, positions: np.ndarray) -> ArrowStringArray:
    return ArrowStringArray(pa.array(texts, pa.large_string()).take(positions), dtype=TEXT)


@cache
def _names(*names: str) -> pd.Index:
    return pd.Index(names)
