"""A model's embeddings, the vectors that give its scores, and how alike it finds two items."""

from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import torch

from recsys_core.contract.abilities import OwnEmbeddings
from recsys_core.contract.embedding_model import EmbeddingModel, vectors_of
from recsys_core.contract.model import Model
from recsys_core.errors import InputError
from recsys_core.scoring.scorers import ItemToItem, Vectors, unit_length
from recsys_core.serving import lookup
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.splits.split import ITEM, UNKNOWN, USER, describes_items
from recsys_core.text.finding import Finding
from recsys_core.text.serving import ListNote

# Of every item. Making them takes many times as long as comparing one with the rest.
_DIRECTIONS: WeakKeyDictionary[Model, np.ndarray] = WeakKeyDictionary()


def embedding_table(trained: TrainedModel, side: str) -> pd.DataFrame:
    column, ids = _side(trained, side)
    if column == ITEM:
        codes = np.flatnonzero(trained.history.rankable | trained.is_new)
    else:
        codes = np.flatnonzero(trained.can_score_users(np.arange(len(ids))))
    return _table(embed(trained.model, column, codes), ids.take(codes), "factor")


def vector_table(
    trained: TrainedModel, side: str, context: lookup.Context, min_count: int | None
) -> pd.DataFrame:
    column, ids = _side(trained, side)
    if column == ITEM:
        trained.keys(np.zeros(1, int), context=context)  # to check it, though items do not use it
        codes = trained.listable(min_count=min_count).nonzero()[0]
        keys = trained.keys(np.full(len(codes), UNKNOWN), codes)
    else:
        codes = trained.can_score_users(np.arange(len(ids))).nonzero()[0]
        keys = trained.keys(codes, context=context)
    scorer, scale = trained.scorer, trained.scale
    if not isinstance(scorer, Vectors):
        raise InputError(
            f"{trained.model.title}'s score is no inner product of two vectors. Use recommend, or "
            "choose a model such as MF, iALS or two-tower."
        )
    vectors = scorer.of(column, torch.from_numpy(keys)).numpy()
    if scale.is_linear:  # from standard scores to ratings
        unit, last = (1, 1) if column == ITEM else (scale.unit, scale.origin)
        vectors = np.c_[vectors * unit, np.full(len(codes), last)].astype(np.float32)
    return _table(vectors, ids.take(codes), "value")


def _side(trained: TrainedModel, side: str) -> tuple[int, pd.Index]:
    if side not in ("user", "item"):
        raise InputError(f"side must be item or user; got {side!r}.")
    catalogue = trained.catalogue
    column, ids = (ITEM, catalogue.item_ids) if side == "item" else (USER, catalogue.user_ids)
    return column, pd.Index(ids, name=side)


def _table(vectors: np.ndarray, ids: pd.Index, prefix: str) -> pd.DataFrame:
    return pd.DataFrame(vectors, ids, [f"{prefix}_{n + 1}" for n in range(vectors.shape[1])])


def has_embeddings(model: Model) -> bool:
    if isinstance(model, OwnEmbeddings):
        return model.has_embeddings
    return isinstance(model, EmbeddingModel) and model.vectors.shape[1] > 0


def embed(model: Model, side: int, codes: np.ndarray) -> np.ndarray:
    """[codes, factors]. In an embedding table, that is the id's vector plus its own features'."""
    if not has_embeddings(model):
        raise InputError(f"{model.title} learns no embeddings. Choose a model such as MF.")
    if isinstance(model, OwnEmbeddings):
        return model.embed(side, codes)
    assert isinstance(model, EmbeddingModel)
    return vectors_of(model, side, codes, lambda fields: fields.vectors.sum(1))


def relates_items(trained: TrainedModel) -> bool:
    return has_embeddings(trained.model) or trained.scorer.item_weights is not None


def why_no_likeness(trained: TrainedModel, item: str) -> Finding | None:
    """Why this id cannot be compared with other items, if it cannot."""
    code = trained.catalogue.item_codes.get(item)
    if code is not None and trained.history.rankable[code]:
        return None
    if code is not None and trained.model.encoding.described[code]:
        return None if relates_items(trained) else ListNote.NO_NEIGHBOURS(item=item)
    if item not in trained.catalogue.with_every_item.item_codes:
        return ListNote.NOTHING_LIKE(missing=lookup.no_such_items([item], trained.catalogue))
    if describes_items(trained.model.settings.features):
        return ListNote.UNTRAINED_AND_BLANK(item=item)
    return ListNote.UNTRAINED_ITEM(item=item)


def similarities(
    trained: TrainedModel, item: int, others: np.ndarray, knn: ItemToItem | None = None
) -> np.ndarray:
    """The cosine of their vectors, or the model's weight from `item` to each: -inf if none.

    `knn` stands in for a model that has neither.
    """
    model = trained.model
    if not knn and not relates_items(trained):
        raise InputError(
            f"{model.title} has no notion of similar items, and this file is from before item kNN "
            "answered for it. Export the run again, or choose a model such as MF."
        )
    if not has_embeddings(model) and (links := knn or trained.scorer.item_weights):
        (weights,) = links.weights(np.array([item]), others)
        return np.where(weights == 0, -np.inf, weights)
    if model not in _DIRECTIONS:
        _DIRECTIONS[model] = unit_length(embed(model, ITEM, np.arange(model.item_count)))
    vectors = _DIRECTIONS[model]
    return (vectors @ vectors[item])[others].clip(-1, 1)
