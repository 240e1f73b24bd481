"""A trained model with the data that serving needs, all in internal codes."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from pandas.api.extensions import ExtensionArray
from scipy import sparse

from recsys_core.data.dataset import Catalogue
from recsys_core.data.encoding import encode
from recsys_core.data.history import History, trusted_count
from recsys_core.data.splits import ITEM, UNKNOWN, USER, Split
from recsys_core.evaluation.evaluator import score, score_catalogue
from recsys_core.evaluation.inner_products import InnerProducts, score_vectors
from recsys_core.models.base import Model
from recsys_core.models.plugins import is_plugin, own_errors
from recsys_core.models.registry import MODELS
from recsys_core.serving import lookup
from recsys_core.serving.filters import ItemColumn, item_columns
from recsys_core.serving.weights import Fitted
from recsys_core.settings import Settings
from recsys_core.tasks.scale import Scale

MOST_CACHED_USERS = 500_000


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
    history: History  # the training rows
    held_out: sparse.csr_array  # bool [users, items]: what users had in rows that did not train
    fallback: np.ndarray  # [items]: scores for a user of whom nothing is known
    ratings: RatingRange
    new_users: int = 0  # the last of the catalogue: they have no rows, and it sees their features
    new_items: int = 0
    refit_of: str | None = None  # the run that earned the test figures, if this saw every row
    event_weights: Mapping[str, float] = field(default_factory=dict)  # by kind

    @classmethod
    def of(
        cls, key: str, settings: Mapping[str, Any], fitted: Fitted, split: Split
    ) -> "TrainedModel":
        own, scale = split.catalogue, fitted.scale
        split, fitted = _with_new_ids(split.final, fitted, Settings.of(settings))
        parts = (rows.keys for rows in (split.valid, split.test, split.others) if rows is not None)
        later, history, catalogue = np.concatenate([*parts]), split.history, split.catalogue
        held_out = History.of(
            later[:, USER], later[:, ITEM], history.seen.shape[0], history.rankable
        ).seen
        model = build_model(MODELS[key], settings, fitted, history)
        fallback = model.scores_for_anyone()
        if fallback is None:
            fallback = scale.task.fallback_scores(split).astype(np.float32)
        new = (
            len(catalogue.user_ids) - len(own.user_ids),
            len(catalogue.item_ids) - len(own.item_ids),
        )
        ratings = _rating_range(split, scale)
        return cls(key, model, scale, catalogue, history, held_out, fallback, ratings, *new)

    @cached_property
    def item_counts(self) -> np.ndarray:
        """How many users have each item in training."""
        return np.bincount(self.history.seen.indices, minlength=len(self.catalogue.item_ids))

    @cached_property
    def item_ids(self) -> ExtensionArray:
        return pd.array(self.catalogue.item_ids, "str")

    @cached_property
    def titles(self) -> ExtensionArray:
        return pd.array(self.catalogue.titles, "str")

    @cached_property
    def item_columns(self) -> dict[str, ItemColumn]:
        return item_columns(self.catalogue)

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
    def inner_products(self) -> InnerProducts | None:
        return InnerProducts.of(self.model)

    @cached_property
    def user_vectors(self) -> np.ndarray | None:
        """Everyone's, with no context. Making one takes longer than scoring the catalogue."""
        users = np.arange(len(self.catalogue.user_ids))
        if self.model.encodes_history or len(users) > MOST_CACHED_USERS:
            return None
        found = score_vectors(self.model, USER, torch.from_numpy(self.keys(USER, users)))
        return None if found is None else found.numpy()

    def score_catalogue(self, queries: np.ndarray, out: np.ndarray) -> None:
        """Write every item's logit for each query."""
        products, has_context = self.inner_products, (queries[:, ITEM + 1 :] != UNKNOWN).any()
        if products and not has_context and self.user_vectors is not None:
            users = torch.from_numpy(self.user_vectors[queries[:, USER]])
            torch.mm(users, products.items, out=torch.from_numpy(out))
        elif products:
            products(queries, torch.from_numpy(out))
        else:
            out[:] = score_catalogue(self.model, queries).numpy()

    @property
    def judged_exclusion(self) -> str:
        """What a list leaves out to be of the kind that was judged."""
        return "nothing" if self.scale.task.lists_repeats or self.model.lists_repeats else "seen"

    @property
    def usual_exclusion(self) -> str:
        """Release 1.0.0 always left a user's own items out, and its calls still do."""
        return self.judged_exclusion if self.refit_of or self.model.lists_repeats else "seen"

    def had(self, exclude: str) -> list[sparse.csr_array]:
        """bool [users, items] each: what this exclusion leaves out. A refit holds nothing out."""
        if exclude == "nothing":
            return []
        return [self.history.seen, *[self.held_out] * (exclude == "seen" or bool(self.refit_of))]

    def knows_users(self, codes: np.ndarray) -> np.ndarray:
        starts = self.history.seen.indptr
        return (codes != UNKNOWN) & (starts[codes + 1] > starts[codes])

    def can_score_users(self, codes: np.ndarray) -> np.ndarray:
        return self.knows_users(codes) | (codes >= len(self.catalogue.user_ids) - self.new_users)

    def knows_items(self, codes: np.ndarray) -> np.ndarray:
        return (codes != UNKNOWN) & self.history.rankable[codes]

    def can_score_items(self, codes: np.ndarray) -> np.ndarray:
        return self.knows_items(codes) | ((codes != UNKNOWN) & self.is_new[codes])

    def listable(self, k: int, min_count: int | None = None) -> np.ndarray:
        """bool [items]: the candidates, and by default those that have features alone."""
        listed = self.candidates(k, min_count)
        return listed | self.is_new if self.new_items and min_count is None else listed

    def candidates(self, k: int, min_count: int | None = None) -> np.ndarray:
        """bool [items]: those with enough training users.

        Predicted ratings say nothing of how well known an item is, so their top would be items
        with one or two lucky ratings.
        """
        if min_count is None:
            min_count = 1 if self.scale.task.ranks else self.trusted_count(k)
        return self.history.rankable if min_count <= 1 else self.item_counts >= min_count

    def trusted_count(self, k: int) -> int:
        return trusted_count(self.item_counts[~self.is_new], k)

    @cached_property
    def is_new(self) -> np.ndarray:
        """bool [items]."""
        return np.arange(len(self.item_counts)) >= len(self.item_counts) - self.new_items

    def keys(self, column: int, codes: np.ndarray) -> np.ndarray:
        """Keys that hold these codes in one column and nothing else."""
        keys = np.full((len(codes), len(self.catalogue.key_columns)), UNKNOWN, np.int32)
        keys[:, column] = codes
        return keys

    def queries(self, users: np.ndarray, context: lookup.Context) -> np.ndarray:
        """Keys of users in a context."""
        keys = self.keys(USER, users)
        lookup.fill_context(keys, context, self.catalogue, strict=True)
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
            score(model, model.keys_of(USER, np.zeros(2, int)).clamp(min=0).numpy())
    return model.eval().requires_grad_(False)


def _with_new_ids(split: Split, fitted: Fitted, settings: Settings) -> tuple[Split, Fitted]:
    """The training rows give the same table rows again, which the new ids' features then find."""
    sides = {name.partition(".")[0] for name in settings.features} - {"context"}
    if not sides or not split.catalogue.new:
        return split, fitted
    split = replace(split, catalogue=split.catalogue.with_new(sides))
    encoding = encode(
        split.for_features(settings.features), settings.bucket_size, settings.features
    )
    return split, replace(fitted, encoding=encoding)


def _rating_range(split: Split, scale: Scale) -> RatingRange:
    ratings = np.concatenate([split.train.ratings, split.valid.ratings, split.test.ratings])
    ratings = ratings[~np.isnan(ratings)]
    ratings = ratings if len(ratings) else np.ones(1)
    low, high = float(ratings.min()), float(ratings.max())
    # The middle of the range suits stars, and the median suits counts.
    middle = min((low + high) / 2, float(np.median(ratings)))
    threshold = scale.task.threshold
    return RatingRange(low, middle if threshold is None else threshold, high)
