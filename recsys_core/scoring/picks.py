"""What is known of someone who is not in the data."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from torch import Tensor

from recsys_core.splits.split import ITEM
from recsys_core.tasks.scale import Scale

if TYPE_CHECKING:
    from recsys_core.contract.model import Model


class Picks(NamedTuple):
    items: np.ndarray  # oldest first. For ranking, an item may come more than once
    ratings: np.ndarray
    liked: np.ndarray  # bool
    scale: Scale
    query: np.ndarray | None = None  # a key that holds their context
    weights: np.ndarray | float = 1.0  # of each one's kind of event, on the scale of training
    ages: np.ndarray | float = 0.0  # seconds before the last

    @property
    def chosen(self) -> np.ndarray:
        """Each liked item once."""
        return np.unique(self.items[self.liked])

    @property
    def chosen_weights(self) -> np.ndarray:
        """As in training, an item has the weight of its weightiest event."""
        weights = np.zeros(self.items.max(initial=0) + 1, np.float32)
        np.maximum.at(weights, self.items, self.liked * self.weights)
        return weights[self.chosen]

    def keys(self, model: "Model", items: np.ndarray) -> Tensor:
        """These items in their context."""
        keys = model.keys_of(ITEM, items)
        if self.query is not None:
            keys[:, ITEM + 1 :] = torch.from_numpy(self.query[ITEM + 1 : keys.shape[1]])
        return keys
