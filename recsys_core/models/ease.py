"""Steck 2019, Embarrassingly Shallow Autoencoders for Sparse Data."""

from collections.abc import Iterator

import numpy as np
import torch

from recsys_core.models.base import Size
from recsys_core.models.custom_model import CustomModel, TrainingData
from recsys_core.models.inverting import blocks, invert_in_place
from recsys_core.settings import Setting, Settings

ROWS_PER_BLOCK = 128


class EASE(CustomModel):
    title = "EASE"
    summary = "Item-to-item weights, solved in one step. Neural models often lose to it."
    family = "Item to item"
    worth_trying = "First, for ranking. It often wins, and has one setting."
    equation = (
        r"\hat y = (XB)_{ui},\quad P = (X^\top X + \lambda I)^{-1},"
        r"\quad B_{ij} = -P_{ij} / P_{jj},\ B_{jj} = 0"
    )
    diagram = (("history", "item weights"),)
    tasks = ("ranking",)
    memory_advice = (
        "It grows with the square of the {items:,} items: set a minimum of interactions per item "
        "when loading, or choose another model."
    )
    ridge = Setting(
        250.0, "EASE's penalty on its item-to-item weights.", 0.01, 1e7, search=(10, 5000)
    )

    def fit(self, data: TrainingData) -> Iterator[float]:
        x, p = data.matrix, torch.zeros(self.item_count, self.item_count)
        self.arrays["weights"] = p.numpy()
        # With few users, Woodbury's identity gives lambda P from the smaller inverse.
        few_users = x.shape[0] < x.shape[1] / 2
        by_item = x.T.tocsr()
        left, right = (x, by_item) if few_users else (by_item, x)
        gram = torch.empty(x.shape[0], x.shape[0]) if few_users else p
        for rows in blocks(len(gram), ROWS_PER_BLOCK):
            gram[rows] = torch.from_numpy((left[rows] @ right).toarray())
            yield 0.3 * rows.stop / len(gram)
        gram.diagonal().add_(self.ridge)
        for share in invert_in_place(gram):
            yield 0.3 + 0.6 * share
        if few_users:
            for rows in blocks(len(p), ROWS_PER_BLOCK):
                p[rows] = -torch.from_numpy(by_item[rows] @ gram.numpy() @ x)
                yield 0.9 + 0.1 * rows.stop / len(p)
            p.diagonal().add_(1)
        p.div_(-p.diagonal()).fill_diagonal_(0)

    def predict_all(self, users: np.ndarray) -> np.ndarray:
        return self.history.matrix[users] @ self.arrays["weights"]

    def item_weights(self) -> np.ndarray:
        return self.arrays["weights"]

    @classmethod
    def bytes_to_train(cls, size: Size, settings: Settings) -> int:
        return 4 * 3 * size.items**2  # the weights, and two copies while they are saved
