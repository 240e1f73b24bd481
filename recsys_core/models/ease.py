"""Steck 2019, Embarrassingly Shallow Autoencoders for Sparse Data."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from scipy import sparse

from recsys_core.contract.costs import Cost
from recsys_core.contract.model import Card, Size
from recsys_core.contract.training_data import TrainingData
from recsys_core.files import readable_size
from recsys_core.model_parts.inverting import blocks, invert_in_place
from recsys_core.model_parts.item_weights_model import (
    MOST_ITEMS_TO_FIT_AGAIN,
    USUAL_LOOKS,
    ItemWeightsModel,
)
from recsys_core.scoring.scorers import ItemToItem, Scorer
from recsys_core.settings import Setting, Settings
from recsys_core.text.finding import Finding
from recsys_core.text.runs import RunNote

ROWS_PER_BLOCK = 128
# 1.6 GB of weights. Not a share of the machine's memory, since a run's id does not cover that.
MOST_ITEMS = 20_000
MEMORY_ADVICE = (
    f"It grows with the square of the items, up to {MOST_ITEMS:,} of them: set a minimum of "
    "interactions per item when loading, or choose item-knn or rp3beta."
)


class EASE(ItemWeightsModel):
    title = "EASE"
    summary = "Item-to-item weights, solved in one step. Neural models often lose to it."
    equation = (
        r"\hat y = (XB)_{ui},\quad P = (X^\top X + \lambda I)^{-1},"
        r"\quad B_{ij} = -P_{ij} / P_{jj},\ B_{jj} = 0"
    )
    page_card = Card(
        family="Item to item",
        plainly="weighs which items go together",
        worth_trying="First, for ranking. It often wins, and needs little tuning.",
        diagram=(("history", "item weights"),),
        memory_advice=MEMORY_ADVICE,
    )
    most_items = MOST_ITEMS
    fit_half_lives = (1 / 4,)
    ridge = Setting(
        250.0, "EASE's penalty on its item-to-item weights.", 0.01, 1e7, search=(10, 5000)
    )

    def solve(self, x: sparse.csr_array) -> Iterator[float]:
        if self.item_count > self.most_items:
            popular = np.argsort(-x.sum(axis=0), kind="stable")[: self.most_items]
            self.arrays["items"] = np.sort(popular)
            x = x[:, self.arrays["items"]]
        p = torch.zeros(x.shape[1], x.shape[1])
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

    def warnings(self, data: TrainingData) -> list[Finding]:
        seen = self.history.seen
        left_out = ~np.isin(seen.indices, self._kept)
        if not left_out.any():
            return []
        size = readable_size(self.arrays["weights"].nbytes)
        counts = {"kept": len(self._kept), "items": self.history.rankable.sum()}
        return [RunNote.POPULAR_KEPT(size=size, share=left_out.mean(), **counts)]

    def predict_all(self, users: np.ndarray) -> np.ndarray:
        return self._of_histories(self.had[users])

    def scorer(self) -> Scorer:
        return ItemToItem(self.had, self._of_histories, weigh_picks=self.weigh_picks)

    def _of_histories(self, had: sparse.csr_array) -> np.ndarray:
        if len(self._kept) == self.item_count:
            return had @ self.arrays["weights"]
        scores = np.zeros(had.shape, np.float32)
        scores[:, self._kept] = had[:, self._kept] @ self.arrays["weights"]
        return scores

    @property
    def _kept(self) -> np.ndarray:
        return self.arrays.get("items", np.arange(len(self.arrays["weights"])))

    @classmethod
    def time_to_train(cls, size: Size, used: Mapping[str, Any]) -> Cost:
        items = min(size.items, cls.most_items)
        inverted = size.users if size.users < items / 2 else items
        fit = 3e-11 * inverted**3 + 1e-8 * items**2
        fit *= 2 if size.items <= MOST_ITEMS_TO_FIT_AGAIN else 1
        return Cost(fit, items * (2e-9 + 2e-10 * size.rows_per_user), USUAL_LOOKS)

    @classmethod
    def bytes_to_train(cls, size: Size, settings: Settings) -> int:
        # The weights, and two copies while older releases of safetensors save them.
        return 4 * 3 * min(size.items, cls.most_items) ** 2
