"""A trained model with the data that serving needs, all in internal codes."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from pandas.api.extensions import ExtensionArray

from recsys_core.contract.abilities import ReadsHistory, history_on_test
from recsys_core.contract.model import Model
from recsys_core.contract.versions import is_plugin
from recsys_core.data.dataset import Catalogue, ReadAs
from recsys_core.data.schema import FieldType
from recsys_core.errors import InputError
from recsys_core.registry.models import MODELS
from recsys_core.registry.plugins import own_errors
from recsys_core.scoring.exclusions import Exclusions
from recsys_core.scoring.lists import TieOrder, fallback_scores
from recsys_core.scoring.scorers import Scorer, Vectors, keys_of, score
from recsys_core.serving.at_most import CapColumns
from recsys_core.serving.filters import ItemColumn, item_columns
from recsys_core.serving.lookup import Context, fill_context, whole_number
from recsys_core.serving.origin import Origin
from recsys_core.serving.weights import Fitted
from recsys_core.settings import Settings
from recsys_core.splits.encoding import encode_for
from recsys_core.splits.history import History, trusted_count
from recsys_core.splits.non_products import NonProducts
from recsys_core.splits.split import ITEM, UNKNOWN, USER, Rows, Split
from recsys_core.tasks.task import Scale

MOST_CACHED_USERS = 500_000
USUAL_K = 10
NO_IDS = (
    "This model learned from a click table, which has no users or items. It scores rows: use "
    "predict(table) in Python, or `recsys predict`."
)
NEEDS_IDS = "This model scores users and items: give it both, or ask it to recommend."


class RatingRange(NamedTuple):
    low: float
    liked_from: float
    high: float


@dataclass(frozen=True, eq=False)
class TrainedModel:
    key: str
    model: Model
    scale: Scale
    catalogue: Catalogue
    history: History  # the training rows. The model may read more than these
    exclusions: Exclusions
    fallback: np.ndarray  # [items]: scores for a user of whom nothing is known
    ratings: RatingRange
    new_users: int = 0  # the last of the catalogue: they have no rows, and it sees their features
    new_items: int = 0
    refit_of: str | None = None  # the run that earned the test figures, if this saw every row
    event_weights: Mapping[str, float] = field(default_factory=dict)  # by kind
    read_as: ReadAs = field(default_factory=ReadAs)
    # Items of the data that have no training rows, and that someone has added to the lists.
    admitted: Sequence[int] = ()
    origin: Origin = field(default_factory=Origin)
    # For the item kNN inside: a run has the rows to fit it to, and a file has the result.
    training_rows: Rows | None = None
    stored_knn: Mapping[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(
        cls, key: str, settings: Mapping[str, Any], fitted: Fitted, split: Split
    ) -> "TrainedModel":
        chosen, kind = Settings.of(settings), MODELS[key]
        final = split.final.with_new_ids(chosen.features)
        if final is not split.final:  # the same table rows again, which new ids' features then find
            encoding = encode_for(final.for_features(chosen.features), chosen)
            fitted, split = replace(fitted, encoding=encoding), replace(final, up_to_test=None)
        model = build_model(kind, settings, fitted, history_on_test(kind, split))
        scale = fitted.scale
        exclusions = Exclusions.of(final, scale.task)
        fallback = fallback_scores(model.scorer(), scale.task, final)
        later = _rating_range(final, scale), final.new_users, final.new_items
        given = key, model, scale, final.catalogue, final.history, exclusions, fallback, *later
        return cls(*given, training_rows=final.train)

    @property
    def lists_items(self) -> bool:
        """Or else it scores the rows of a click table."""
        return self.catalogue.schema.has(FieldType.ID)

    def for_ids(self) -> "TrainedModel":
        """Itself, if it can be asked about users and items."""
        if not self.lists_items:
            raise InputError(NO_IDS)
        return self

    def for_rows(self) -> "TrainedModel":
        """Itself, if it can score the rows of a click table."""
        if self.lists_items:
            raise InputError(NEEDS_IDS)
        return self

    @property
    def description(self) -> str:
        if not self.lists_items:
            return f"{self.key} for a click table: {len(self.model.settings.features)} fields"
        users, items = self.history.seen.shape
        return f"{self.key} for {self.scale.task.key}: {users:,} users, {items:,} items"

    @property
    def privacy_note(self) -> str:
        held = self.scale.task.words.exported
        return f"An exported model holds {held}, so share it as you would the data."

    @property
    def has_vectors(self) -> bool:
        """Of users and items, whose inner product is the score."""
        return isinstance(self.scorer, Vectors) and self.lists_items

    @cached_property
    def item_counts(self) -> np.ndarray:
        """How many users have each item in training."""
        return np.bincount(self.history.seen.indices, minlength=len(self.catalogue.item_ids))

    @cached_property
    def item_ids(self) -> ExtensionArray:
        return pd.Series(self.catalogue.item_ids, dtype="str").array

    @cached_property
    def titles(self) -> ExtensionArray:
        return pd.Series(self.catalogue.titles, dtype="str").array

    @cached_property
    def item_columns(self) -> dict[str, ItemColumn]:
        return item_columns(self.catalogue.with_every_item)

    @cached_property
    def cap_columns(self) -> CapColumns:
        return CapColumns(self.catalogue, self.read_as.columns.get("title"))

    @cached_property
    def non_products(self) -> NonProducts:
        has_prices = not self.read_as.columns.keys().isdisjoint(("price", "amount"))
        return NonProducts(self.catalogue, has_prices)

    @cached_property
    def logits_for_anyone(self) -> np.ndarray:
        return np.where(self.is_new, -np.inf, self.fallback).astype(np.float32)

    @cached_property
    def usual_event_weight(self) -> float | None:
        """What training divided the kinds' weights by. None if it saw only one weight."""
        if self.history.weights is None or not self.event_weights:
            return None
        return max(self.event_weights.values()) / float(self.history.weights.max())

    @cached_property
    def scorer(self) -> Scorer:
        return self.model.scorer()

    @cached_property
    def list_scorer(self) -> Scorer:
        """The same, made ready for many calls."""
        scorer, model = self.scorer, self.model
        is_worth_it = not isinstance(model, ReadsHistory) and model.user_count <= MOST_CACHED_USERS
        return scorer.with_users() if isinstance(scorer, Vectors) and is_worth_it else scorer

    @cached_property
    def ties(self) -> TieOrder:
        return TieOrder(self.item_counts)

    def knows_users(self, codes: np.ndarray) -> np.ndarray:
        return self.model.history.knows(codes)

    def can_score_users(self, codes: np.ndarray) -> np.ndarray:
        return self.knows_users(codes) | (codes >= len(self.catalogue.user_ids) - self.new_users)

    def knows_items(self, codes: np.ndarray) -> np.ndarray:
        return (codes != UNKNOWN) & self.history.rankable[codes]

    def can_score_items(self, codes: np.ndarray) -> np.ndarray:
        return (codes != UNKNOWN) & self.scorable[codes]

    @cached_property
    def scorable(self) -> np.ndarray:
        """bool [items]. Those that only held-out rows have are in no list unless asked for."""
        return self.history.rankable | self.is_new | self.model.encoding.described

    def listable(self, k: int = USUAL_K, min_count: int | None = None) -> np.ndarray:
        """bool [items]: those with enough training users, and by default those with features alone.

        Predicted ratings say nothing of how well known an item is, so their top would be items
        with one or two lucky ratings.
        """
        if min_count is not None:
            return self._had_by(whole_number("min_count", min_count))
        return (self._had_by(1) if self.scale.task.ranks else self.well_known(k)) | self.is_new

    def well_known(self, k: int) -> np.ndarray:
        """bool [items]: those whose scores can be trusted in a list of `k`."""
        if k not in self._trusted_counts:
            of_data = self.item_counts[: len(self.item_counts) - self.new_items]
            self._trusted_counts[k] = trusted_count(of_data, k)
        return self._had_by(self._trusted_counts[k])

    @cached_property
    def _trusted_counts(self) -> dict[int, int]:
        """By `k`. Finding one sorts the catalogue."""
        return {}

    def _had_by(self, users: int) -> np.ndarray:
        return self.history.rankable if users <= 1 else self.item_counts >= users

    @cached_property
    def is_new(self) -> np.ndarray:
        """bool [items]: those that are listed though they have no training rows."""
        found = np.arange(len(self.item_counts)) >= len(self.item_counts) - self.new_items
        found[list(self.admitted)] = True
        return found

    def keys(self, users: np.ndarray, items: Any = UNKNOWN, context: Context = None) -> np.ndarray:
        """A row for each user. Whatever is not given is unknown."""
        keys = np.full((len(users), len(self.catalogue.key_columns)), UNKNOWN, np.int32)
        keys[:, USER], keys[:, ITEM] = users, items
        fill_context(keys, context, self.catalogue, self.read_as, strict=True)
        return keys


def build_model(
    kind: type[Model], settings: Mapping[str, Any], fitted: Fitted, history: History
) -> Model:
    failure = f"{kind.title} cannot score from its saved state. Try rc.check_model on it."
    with own_errors(failure) if is_plugin(kind) else nullcontext():
        # Building draws starting weights, which must not disturb the caller's random numbers.
        with torch.random.fork_rng(devices=[]):
            model = kind(fitted.encoding, Settings.of(settings), fitted.scale.task, history)
        model.set_state({name: torch.from_numpy(array) for name, array in fitted.weights.items()})
        if is_plugin(kind):  # so that it fails here, and not in the middle of a page or a report
            score(model, keys_of(model, USER, np.zeros(2, int)).clamp(min=0).numpy())
    return model.eval().requires_grad_(False)


def _rating_range(split: Split, scale: Scale) -> RatingRange:
    ratings = np.concatenate([split.train.ratings, split.valid.ratings, split.test.ratings])
    ratings = ratings[~np.isnan(ratings)]
    ratings = ratings if len(ratings) else np.ones(1)
    low, high = float(ratings.min()), float(ratings.max())
    # The middle of the range suits stars, and the median suits counts.
    middle = min((low + high) / 2, float(np.median(ratings)))
    threshold = scale.task.threshold
    return RatingRange(low, middle if threshold is None else threshold, high)
