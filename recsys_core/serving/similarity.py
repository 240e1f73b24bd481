"""How alike a model finds two items."""

import numpy as np

from recsys_core.errors import InputError
from recsys_core.scoring.scorers import ItemToItem
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.splits.split import ITEM


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-20)


def relates_items(trained: TrainedModel) -> bool:
    return trained.model.has_embeddings or isinstance(trained.scorer, ItemToItem)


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
    vectors = unit_length(model.embed(ITEM, np.append(others, item)))
    return (vectors[:-1] @ vectors[-1]).clip(-1, 1)
