"""How alike a model finds two items."""

import numpy as np

from recsys_core.data.splits import ITEM
from recsys_core.errors import InputError
from recsys_core.models.base import Model


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-20)


def relates_items(model: Model) -> bool:
    none = np.zeros(0, int)
    return model.has_embeddings or model.item_weights(none, none) is not None


def similarities(model: Model, item: int, others: np.ndarray) -> np.ndarray:
    """The cosine of their vectors, or the model's weight from `item` to each: -inf if none."""
    if not relates_items(model):
        raise InputError(
            f"{model.title} has no notion of similar items. Choose a model such as MF."
        )
    if (weights := model.item_weights(np.array([item]), others)) is not None:
        return np.where(weights[0] == 0, -np.inf, weights[0])
    vectors = unit_length(model.embed(ITEM, np.append(others, item)))
    return (vectors[:-1] @ vectors[-1]).clip(-1, 1)
