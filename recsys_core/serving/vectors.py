"""Each user's and item's vector, and how alike a model finds two items."""

import numpy as np
import torch

from recsys_core.data.splits import ITEM
from recsys_core.errors import InputError
from recsys_core.models.ease import EASE
from recsys_core.models.two_tower import TwoTower
from recsys_core.serving.trained import Trained

CODES_PER_BLOCK = 20_000


@torch.no_grad()
def vectors_of(trained: Trained, column: int, codes: np.ndarray) -> np.ndarray:
    """The id's vector plus those of its own features. For two-tower, the output of its tower."""
    model, blocks = trained.embedding_model(), []
    for keys in torch.from_numpy(trained.keys(column, codes)).split(CODES_PER_BLOCK):
        fields = model.gather(*model.slots(keys))
        if isinstance(model, TwoTower):
            blocks.append(model.towers(fields, fields)[column])
        else:
            blocks.append(fields.vectors.sum(1))
    return torch.cat(blocks).numpy()


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-20)


def similarities(trained: Trained, item: int, others: np.ndarray) -> np.ndarray:
    """The cosine of their vectors. EASE has none, and gives its weight from `item` to each."""
    model = trained.model
    if isinstance(model, EASE):
        return model.weights[item].numpy()[others]
    try:
        vectors = unit_length(vectors_of(trained, ITEM, np.append(others, item)))
    except InputError:
        raise InputError(
            f"{model.title} has no notion of similar items. Choose a model such as MF."
        ) from None
    return (vectors[:-1] @ vectors[-1]).clip(-1, 1)
