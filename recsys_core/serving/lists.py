"""A trained model's top lists, in the user's own ids and with their filters."""

from contextlib import nullcontext
from typing import Any

import numpy as np
import pandas as pd

from recsys_core.errors import InputError
from recsys_core.parallel import with_pytorchs_threads
from recsys_core.scoring.lists import Cut, Entries, Lister
from recsys_core.serving import lookup
from recsys_core.serving.filters import Filter
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.splits.protocol import EXCLUSIONS
from recsys_core.text.finding import Finding
from recsys_core.text.serving import ListNote

FEWEST_USERS_FOR_THREADS = 2000


class ListRules:
    """What may be listed, and how much. All of it applies before a list is cut."""

    def __init__(
        self,
        trained: TrainedModel,
        k: int,
        exclude: str | None,
        min_count: int | None,
        wanted: Filter,
    ) -> None:
        self.trained = trained.for_ids()
        exclude = EXCLUSIONS[0] if exclude is None else exclude
        if exclude not in EXCLUSIONS:
            raise InputError(f"exclude must be one of {', '.join(EXCLUSIONS)}; got {exclude!r}.")
        self.k, self.exclude = lookup.whole_number("k", k), exclude
        listed = trained.listable(self.k, min_count)
        spare = None  # rare or held-out items, for a list that a filter would leave short
        self.warnings: list[Finding] = []
        self.logits_for_anyone = trained.logits_for_anyone
        self.marks_new = bool(trained.is_new.any())
        if wanted.is_set:
            every = trained.catalogue.with_every_item
            passing, self.warnings = wanted.allows(every, trained.item_columns)
            allowed = passing[: len(listed)]
            listed, untrained = listed & allowed, trained.scorable & ~trained.history.rankable
            if min_count is None:
                self.marks_new |= bool((allowed & untrained).any())
                if wanted.only is not None:  # whoever names one asks for it
                    listed |= allowed & untrained
                if (rare := allowed & ~listed & trained.scorable).any():
                    spare = rare
            if self.marks_new:  # nobody has liked them yet, so they come last
                least = trained.fallback[trained.history.rankable].min()
                self.logits_for_anyone = np.where(untrained, least, self.logits_for_anyone)
            self.warnings += self._shortfall(passing, wanted)
        self.cut = Cut(self.k, listed, trained.ties, spare)

    def _shortfall(self, allowed: np.ndarray, wanted: Filter) -> list[Finding]:
        trained = self.trained
        if not allowed.any():
            return [ListNote.NOTHING_PASSES()]
        lost = allowed.copy()
        lost[: len(trained.scorable)] &= ~trained.scorable
        if not lost.any() or (wanted.only is None and (allowed & ~lost).sum() >= self.k):
            return []
        ids = trained.catalogue.with_every_item.item_ids
        return [ListNote.UNTRAINED(items=[ids[code] for code in np.flatnonzero(lost)])]


def user_lists(rules: ListRules, users: Any, context: lookup.Context = None) -> pd.DataFrame:
    trained = rules.trained
    ids, codes = lookup.find(users, trained.catalogue.user_codes)
    excluded, known = trained.exclusions.matrix(rules.exclude), trained.can_score_users(codes)
    lister = Lister(trained.list_scorer, rules.cut, excluded, rules.logits_for_anyone)
    is_batch = len(codes) >= FEWEST_USERS_FOR_THREADS and lister.scorer.is_thread_safe
    with with_pytorchs_threads() if is_batch else nullcontext():
        entries = lister.lists(trained.keys(codes, context=context), known)
    return as_frame(trained, entries, rules.marks_new, ids, known)


def as_frame(
    trained: TrainedModel,
    entries: Entries,
    marks_new: bool,
    users: np.ndarray | None = None,
    personal: np.ndarray | None = None,
) -> pd.DataFrame:
    """`users` and `personal` have a value for each query.

    A personal score is put in the user's units, and so clipped, only once the list is in order.
    """
    scores = entries.score
    if personal is not None:
        scores = np.where(personal[entries.query], trained.scale.predictions(scores), scores)
    columns: dict[str, Any] = {}
    if users is not None:
        columns["user"] = pd.Index(users, dtype="str").array.take(entries.query)
    columns |= {
        "rank": entries.rank,
        "item": trained.item_ids.take(entries.item),
        "title": trained.titles.take(entries.item),
        "score": scores.astype(float),
    }
    if personal is not None:
        columns["fallback"] = ~personal[entries.query]
    if marks_new:
        columns["new_item"] = ~trained.history.rankable[entries.item]
    return pd.DataFrame(columns, copy=False)
