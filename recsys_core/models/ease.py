"""Steck 2019, Embarrassingly Shallow Autoencoders for Sparse Data."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from recsys_core.data.encoding import Encoding
from recsys_core.data.splits import ITEM, USER
from recsys_core.models.base import Size, SolvedModel
from recsys_core.models.inverting import blocks, invert_in_place
from recsys_core.settings import Settings

ROWS_PER_BLOCK = 128


class EASE(SolvedModel):
    title = "EASE"
    summary = "Item-to-item weights, solved in one step. Neural models often lose to it."
    equation = (
        r"\hat y = (XB)_{ui},\quad P = (X^\top X + \lambda I)^{-1},"
        r"\quad B_{ij} = -P_{ij} / P_{jj},\ B_{jj} = 0"
    )
    uses = frozenset({"ridge"})
    weights: Tensor

    def __init__(self, encoding: Encoding, settings: Settings, task: str) -> None:
        super().__init__(encoding, settings, task)
        self.register_buffer("weights", torch.zeros(encoding.item_count, encoding.item_count))

    def solve(self) -> Iterator[float]:
        x, p = self.history.seen.astype(np.float32), self.weights
        # With few users, Woodbury's identity gives lambda P from the smaller inverse.
        few_users = x.shape[0] < x.shape[1] / 2
        by_item = x.T.tocsr()
        left, right = (x, by_item) if few_users else (by_item, x)
        gram = torch.empty(x.shape[0], x.shape[0]) if few_users else p
        for rows in blocks(len(gram), ROWS_PER_BLOCK):
            gram[rows] = torch.from_numpy((left[rows] @ right).toarray())
            yield 0.3 * rows.stop / len(gram)
        gram.diagonal().add_(self.settings.ridge)
        for share in invert_in_place(gram):
            yield 0.3 + 0.6 * share
        if few_users:
            for rows in blocks(len(p), ROWS_PER_BLOCK):
                p[rows] = -torch.from_numpy(by_item[rows] @ gram.numpy() @ x)
                yield 0.9 + 0.1 * rows.stop / len(p)
            p.diagonal().add_(1)
        p.div_(-p.diagonal()).fill_diagonal_(0)

    def score_catalogue(self, queries: Tensor) -> Tensor:
        users = queries[:, USER].numpy()
        scores = self.history.seen[users].astype(np.float32) @ self.weights.numpy()
        return torch.from_numpy(scores * (users >= 0)[:, None])

    def score(self, keys: Tensor) -> Tensor:
        scores = torch.zeros(len(keys))
        for block in keys[:, USER].argsort().split(ROWS_PER_BLOCK):
            users, row = keys[block, USER].unique(return_inverse=True)
            scores[block] = self.score_catalogue(users[:, None])[row, keys[block, ITEM]]
        return scores * (keys[:, ITEM] >= 0)

    @classmethod
    def bytes_to_train(cls, size: Size, settings: Settings) -> int:
        return 4 * 3 * size.items**2  # the weights, and two copies while they are saved
