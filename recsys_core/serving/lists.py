"""A trained model's top lists, in the user's own ids and with their filters."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

import numpy as np
import pandas as pd

from recsys_core.errors import InputError
from recsys_core.parallel import with_pytorchs_threads
from recsys_core.scoring.caps import Cap
from recsys_core.scoring.lists import Cut, Entries, Lister
from recsys_core.serving import lookup
from recsys_core.serving.filters import Filter
from recsys_core.serving.inner_knn import KNN, knn_for
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.serving.vectors import similarities, why_no_likeness
from recsys_core.splits.protocol import EXCLUSIONS
from recsys_core.text.finding import Finding
from recsys_core.text.lists import NoProduct
from recsys_core.text.serving import ListNote

FEWEST_USERS_FOR_THREADS = 2000


class ListRules:
    """What may be listed, and how much. All of it applies before a list is cut.

    `usual` is bool [items]: what a list holds with no `min_count`, if not a user's usual items.
    """

    def __init__(
        self,
        trained: TrainedModel,
        k: int,
        exclude: str | None,
        min_count: int | None,
        wanted: Filter,
        usual: np.ndarray | None = None,
    ) -> None:
        self.trained = trained.for_ids()
        exclude = EXCLUSIONS[0] if exclude is None else exclude
        if exclude not in EXCLUSIONS:
            raise InputError(f"exclude must be one of {', '.join(EXCLUSIONS)}; got {exclude!r}.")
        self.k, self.exclude = lookup.whole_number("k", k), exclude
        if usual is None or min_count is not None:
            usual = trained.listable(self.k, min_count)
        listed = usual
        spare = None  # rare or held-out items, for a list that a filter would leave short
        self._notes: list[Finding] = []
        self._list_count = self._short_count = 0
        self._non_products: set[int] = set()
        self.logits_for_anyone = trained.logits_for_anyone
        self.marks_new = bool(trained.is_new.any())
        if wanted.is_set:
            every = trained.catalogue.with_every_item
            passing, self._notes = wanted.allows(
                every, trained.item_columns if wanted.where else {}
            )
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
            self._notes += self._shortfall(passing, wanted)
        caps: tuple[Cap, ...] = ()
        if wanted.at_most is not None:
            caps = trained.cap_columns.caps(wanted.at_most, min(self.k, len(listed)))
        self.cut = Cut(self.k, listed, trained.ties, spare, caps=caps)

    @property
    def warnings(self) -> list[Finding]:
        """Of the filter, and of the lists that have been made so far."""
        short, lists, notes = self._short_count, self._list_count, [*self._notes]
        if codes := sorted(self._non_products):
            own = self.trained.catalogue
            items, titles = [own.item_ids[n] for n in codes], [own.titles[n] for n in codes]
            notes.append(NoProduct.IN_LISTS(items=items, titles=titles, option="without"))
        if not short:
            return notes
        kind = ListNote.SHORT_LIST if lists == 1 else ListNote.SHORT_LISTS
        return [*notes, kind(short=short, lists=lists, k=self.k)]

    def take_note(self, entries: Entries, list_count: int) -> None:
        """Only a list that has been made shows what it holds, and whether the caps let it fill."""
        self._non_products.update(self.trained.non_products.among(pd.unique(entries.item).tolist()))
        if (cut := self.cut).caps:
            allowed = cut.listable if cut.spare is None else cut.listable | cut.spare
            if most := min(self.k, int(allowed.sum())):
                self._list_count += list_count
                self._short_count += list_count - int((entries.rank == most).sum())

    def lists(self, queries: np.ndarray, known: np.ndarray) -> Iterator[tuple[Entries, int]]:
        """Of users in the data, as `Lister.in_steps` gives them."""
        excluded = self.trained.exclusions.matrix(self.exclude)
        lister = Lister(self.trained.list_scorer, self.cut, excluded, self.logits_for_anyone)
        for entries, count in lister.in_steps(queries, known):
            self.take_note(entries, count)
            yield entries, count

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
    entries, ids, known = user_entries(rules, users, context)
    return as_frame(rules.trained, entries, rules.marks_new, ids, known)


def user_entries(
    rules: ListRules, users: Any, context: lookup.Context = None
) -> tuple[Entries, np.ndarray, np.ndarray]:
    """The lists, and for each user their id and whether the model knows them."""
    trained = rules.trained
    ids, codes = lookup.find(users, trained.catalogue.user_codes)
    queries, known = trained.keys(codes, context=context), trained.can_score_users(codes)
    is_batch = len(codes) >= FEWEST_USERS_FOR_THREADS and trained.list_scorer.is_thread_safe
    with with_pytorchs_threads() if is_batch else nullcontext():
        entries = Entries.joined([some for some, _ in rules.lists(queries, known)])
    return entries, ids, known


def similar_list(
    trained: TrainedModel, item: Any, k: int, min_count: int | None, wanted: Filter
) -> tuple[pd.DataFrame, list[Finding]]:
    """The items that are nearest to one, and any warnings."""
    trained, k = trained.for_ids(), lookup.whole_number("k", k)
    text, code = lookup.find_one(item, trained.catalogue.item_codes, "item")
    if reason := why_no_likeness(trained, text):
        raise InputError(str(reason))
    rules = ListRules(trained, k, None, min_count, wanted, trained.well_known(k) | trained.is_new)
    knn = knn_for(trained, "similar")
    scores = similarities(trained, code, np.arange(trained.model.item_count), knn)
    scores[~(trained.history.rankable | trained.model.encoding.described)] = scores[code] = -np.inf
    entries = rules.cut(scores[None])
    rules.take_note(entries, 1)
    nearest = as_frame(trained, entries, rules.marks_new)
    if knn:
        nearest["answered_by"] = KNN
    return nearest, rules.warnings


def as_frame(
    trained: TrainedModel,
    entries: Entries,
    marks_new: bool,
    users: np.ndarray | None = None,
    personal: np.ndarray | None = None,
) -> pd.DataFrame:
    """`users` and `personal` have a value for each query."""
    columns: dict[str, Any] = {}
    if users is not None:
        columns["user"] = pd.Index(users, dtype="str").array.take(entries.query)
    columns |= {
        "rank": entries.rank,
        "item": trained.item_ids.take(entries.item),
        "title": trained.titles.take(entries.item),
    }
    return pd.DataFrame(columns | _figures(trained, entries, marks_new, personal), copy=False)


def as_columns(
    trained: TrainedModel, entries: Entries, marks_new: bool, personal: np.ndarray
) -> dict[str, list[Any]]:
    """For one list, whose frame would take longer to make than the list did."""
    own, codes = trained.catalogue, entries.item.tolist()
    names = {"item": [own.item_ids[n] for n in codes], "title": [own.titles[n] for n in codes]}
    figures = _figures(trained, entries, marks_new, personal)
    return names | {name: values.tolist() for name, values in figures.items()}


def _figures(
    trained: TrainedModel, entries: Entries, marks_new: bool, personal: np.ndarray | None
) -> dict[str, np.ndarray]:
    """A personal score is put in the user's units, and so clipped, only once a list is in order."""
    scores = entries.score
    if personal is not None:
        scores = np.where(personal[entries.query], trained.scale.predictions(scores), scores)
    columns = {"score": scores.astype(float)}
    if personal is not None:
        columns["fallback"] = ~personal[entries.query]
    if marks_new:
        columns["new_item"] = ~trained.history.rankable[entries.item]
    return columns
