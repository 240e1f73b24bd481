"""Steck 2019, Embarrassingly Shallow Autoencoders for Sparse Data."""

import numpy as np
import torch
from torch import Tensor

from recsys_core.data.encoding import Encoding
from recsys_core.data.splits import ITEM, USER
from recsys_core.models.base import Size, SolvedModel
from recsys_core.settings import Settings

USERS_PER_BLOCK = 256


class EASE(SolvedModel):
    title = "EASE"
    summary = "Item-to-item weights, solved in one step. Neural models often lose to it."
    equation = r"\hat y = (XB)_{ui},\quad P = (X^\top X + \lambda I)^{-1},\quad B_{ij} = -P_{ij} / P_{jj},\ B_{jj} = 0"
    uses = frozenset({"ridge"})
    weights: Tensor

    def __init__(self, encoding: Encoding, settings: Settings, task: str) -> None:
        super().__init__(encoding, settings, task)
        self.register_buffer("weights", torch.zeros(encoding.item_count, encoding.item_count))

    def solve(self) -> None:
        x = self.history.seen.astype(np.float32)
        few_users = x.shape[0] < x.shape[1] / 2
        gram = torch.from_numpy((x @ x.T if few_users else x.T @ x).toarray())
        gram.diagonal().add_(self.settings.ridge)
        p = torch.cholesky_inverse(torch.linalg.cholesky(gram))
        if few_users:  # Woodbury's identity gives lambda P from the smaller inverse
            p = torch.from_numpy(x.T @ (p.numpy() @ x)).neg_()
            p.diagonal().add_(1)
        self.weights.copy_(p.div_(-p.diagonal().clone())).fill_diagonal_(0)

    def score_catalogue(self, queries: Tensor) -> Tensor:
        users = queries[:, USER].numpy()
        scores = self.history.seen[users].astype(np.float32) @ self.weights.numpy()
        return torch.from_numpy(scores * (users >= 0)[:, None])

    def score(self, keys: Tensor) -> Tensor:
        scores = torch.zeros(len(keys))
        for block in keys[:, USER].argsort().split(USERS_PER_BLOCK):
            users, row = keys[block, USER].unique(return_inverse=True)
            scores[block] = self.score_catalogue(users[:, None])[row, keys[block, ITEM]]
        return scores * (keys[:, ITEM] >= 0)

    @classmethod
    def bytes_to_train(cls, size: Size, settings: Settings) -> int:
        return 4 * 5 * size.items**2
