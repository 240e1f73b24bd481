"""Yi et al. 2019, Sampling-Bias-Corrected Neural Modeling."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from recsys_core.contract.abilities import OwnEmbeddings, TakesSoftmax
from recsys_core.contract.costs import Cost, Size, cost_of_vectors
from recsys_core.contract.embedding_model import LAYER_SETTINGS, EmbeddingModel, Fields, vectors_of
from recsys_core.contract.fast_paths import by_vectors
from recsys_core.contract.layers import Tower, typical_vectors
from recsys_core.contract.model import Card
from recsys_core.scoring.scorers import Scorer
from recsys_core.settings import Settings
from recsys_core.splits.split import ITEM, USER

TEMPERATURE = 0.15


class Side(nn.Module):
    """One tower: the sum of its own fields, corrected by layers that read them."""

    def __init__(self, fields: list[int], settings: Settings) -> None:
        super().__init__()
        self.fields = nn.Buffer(torch.tensor(fields), persistent=False)
        inputs = len(fields) * settings.factors
        self.tower = Tower(inputs, settings, settings.factors) if settings.layers else None
        if self.tower:
            nn.init.zeros_(self.tower.linears[-1].weight)

    def forward(self, vectors: Tensor) -> Tensor:
        own = vectors.index_select(1, self.fields)
        return own.sum(1) + self.tower(own.flatten(1)) if self.tower else own.sum(1)


class TwoTower(EmbeddingModel, TakesSoftmax, OwnEmbeddings):
    title = "Two-tower"
    summary = "One network for the user and one for the item, joined by a dot product."
    equation = r"\hat y = \mathrm{user\ tower}(x_u) \cdot \mathrm{item\ tower}(x_i)"
    page_card = Card(
        family="Neural collaborative filtering",
        plainly="describes users and items with a neural network each",
        worth_trying="For large catalogues, and for new items that have features.",
        diagram=(("user side", "layers", "tower"), ("item side", "layers", "tower")),
    )
    uses = EmbeddingModel.uses | LAYER_SETTINGS | {"features"}
    needs_ids = True
    has_biases = False
    defaults = {"layers": (32,), "learning_rate": 0.003, "patience": 3}
    task_defaults = {
        "rating": {"l2": 0.1},
        "like": {"l2": 0.025},
        "ranking": {"loss": "softmax", "factors": 64, "learning_rate": 0.01},
    }
    rate_shares = (1.0, 0.05)  # quick layers would overfit before the vectors have learned

    @classmethod
    def time_to_train(cls, size: Size, used: Mapping[str, Any]) -> Cost:
        return cost_of_vectors(size, used)

    def build(self) -> None:
        settings = self.settings
        on_item = [field.key_column == ITEM for field in self.encoding.fields]
        self.user = Side([n for n, is_item in enumerate(on_item) if not is_item], settings)
        self.item = Side([n for n, is_item in enumerate(on_item) if is_item], settings)
        self.typical = nn.Buffer(typical_vectors(settings.factors))

    def side_vectors(self, side: int, fields: Fields) -> Tensor:
        """The output of that side's tower."""
        vectors = (self.item if side == ITEM else self.user)(fields.vectors)
        if not self.task.ranks:
            return vectors + self.typical[side]
        vectors = nn.functional.normalize(vectors)
        return vectors if side == ITEM else vectors / TEMPERATURE

    def embed(self, side: int, codes: np.ndarray) -> np.ndarray:
        return vectors_of(self, side, codes, partial(self.side_vectors, side))

    def softmax_vectors(self, fields: Fields) -> tuple[Tensor, Tensor]:
        return self.side_vectors(USER, fields), self.side_vectors(ITEM, fields)

    def forward(self, fields: Fields) -> Tensor:
        users, items = self.softmax_vectors(fields)
        return self.offset + (users * items).sum(1)

    def scorer(self) -> Scorer:
        return by_vectors(self, lambda side, fields: (self.side_vectors(side, fields), None))
