"""Scoring the catalogue with one matrix product, for models whose score is an inner product."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from recsys_core.data.splits import ITEM, UNKNOWN, USER

if TYPE_CHECKING:
    from recsys_core.models.base import Model

KEYS_PER_BLOCK = 20_000


@torch.no_grad()
def score_vectors(model: "Model", side: int, keys: Tensor) -> Tensor | None:
    blocks = []
    for block in keys.split(KEYS_PER_BLOCK):
        if (vectors := model.eval().score_vectors(side, block)) is None:
            return None
        blocks.append(vectors)
    return torch.cat(blocks)


class InnerProducts:
    """Holds the items' vectors, so it is good only until the model's weights move."""

    def __init__(self, model: "Model", items: Tensor) -> None:
        # [width, items]: one user's scores then come twice as fast.
        self.model, self.items = model, items.T.contiguous()

    @classmethod
    def of(cls, model: "Model") -> "InnerProducts | None":
        if model.device.type != "cpu":
            return None
        items = score_vectors(model, ITEM, model.keys_of(ITEM, np.arange(model.item_count)))
        return None if items is None else cls(model, items)

    def __call__(self, queries: np.ndarray, out: Tensor) -> Tensor:
        """Fills the first rows of `out`: fresh memory would cost as much as the scores do."""
        return torch.matmul(self._users(queries), self.items, out=out[: len(queries)])

    def for_threads(self, most_queries: int) -> Callable[[np.ndarray], Tensor]:
        """Each thread has scores of its own, and they take turns at the model's code."""
        own, turn = threading.local(), threading.Lock()

        def scores(queries: np.ndarray) -> Tensor:
            if not hasattr(own, "out"):
                own.out = torch.empty(most_queries, self.items.shape[1])
            with turn:
                users = self._users(queries)
            return torch.matmul(users, self.items, out=own.out[: len(queries)])

        return scores

    def _users(self, queries: np.ndarray) -> Tensor:
        keys = torch.tensor(queries)
        keys[:, ITEM] = UNKNOWN
        users = score_vectors(self.model, USER, keys)
        assert users is not None
        return users
