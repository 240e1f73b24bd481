"""A model's embeddings, and how alike it finds two items."""

import numpy as np

from recsys_core.contract.abilities import OwnEmbeddings
from recsys_core.contract.embedding_model import EmbeddingModel, vectors_of
from recsys_core.contract.model import Model
from recsys_core.errors import InputError
from recsys_core.scoring.scorers import ItemToItem
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.splits.split import ITEM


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


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-20)


def relates_items(trained: TrainedModel) -> bool:
    return has_embeddings(trained.model) or isinstance(trained.scorer, ItemToItem)


def similarities(trained: TrainedModel, item: int, others: np.ndarray) -> np.ndarray:
    """The cosine of their vectors, or the model's weight from `item` to each: -inf if none."""
    model = trained.model
    if not relates_items(trained):
        raise InputError(
            f"{model.title} has no notion of similar items. Choose a model such as MF."
        )
    if isinstance(trained.scorer, ItemToItem):
        (weights,) = trained.scorer.weights(np.array([item]), others)
        return np.where(weights == 0, -np.inf, weights)
    vectors = unit_length(embed(model, ITEM, np.append(others, item)))
    return (vectors[:-1] @ vectors[-1]).clip(-1, 1)
