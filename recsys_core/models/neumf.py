"""He et al. 2017, Neural Collaborative Filtering: GMF and MLP under one output unit."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from recsys_core.contract.abilities import Pretrains
from recsys_core.contract.embedding_model import (
    INITIAL_SPREAD,
    LAYER_SETTINGS,
    EmbeddingModel,
    Fields,
)
from recsys_core.contract.fast_paths import by_sides
from recsys_core.contract.layers import Tower, WeightedProduct
from recsys_core.contract.model import Card
from recsys_core.models.gmf import GMF
from recsys_core.models.mlp import MLP
from recsys_core.scoring.scorers import Scorer
from recsys_core.settings import Settings

RANKING_SPREAD = 0.05  # from a smaller start, ranking lingers on popularity alone


class NeuMF(EmbeddingModel, Pretrains):
    title = "NeuMF"
    summary = "Neural matrix factorization: GMF and MLP side by side, each with its own vectors."
    equation = r"\hat y = h^\top [\,p^G_u \odot q^G_i,\ \mathrm{layers}([p^M_u, q^M_i])\,] + b"
    page_card = Card(
        family="Neural collaborative filtering",
        plainly="joins matched tastes and a neural network",
        worth_trying="With many rows for each user, once MF has been tried.",
        diagram=(("vectors", "multiply"), ("vectors", "join", "layers")),
    )
    uses = EmbeddingModel.uses | LAYER_SETTINGS | {"pretrain"}
    pretrained_from = (GMF, MLP)
    has_biases = False
    defaults = {"layers": (32, 16), "patience": 3}
    task_defaults = GMF.task_defaults
    rate_shares = GMF.rate_shares

    def build(self) -> None:
        settings = self.settings
        if self.task.ranks:
            self.vectors *= RANKING_SPREAD / INITIAL_SPREAD
        self.product = WeightedProduct(settings.factors)
        self.tower = Tower(2 * settings.factors, settings)

    @classmethod
    def width(cls, settings: Settings) -> int:
        return 2 * settings.factors

    def forward(self, fields: Fields) -> Tensor:
        gmf, mlp = fields.vectors.chunk(2, dim=2)
        return self.offset + self.product(gmf) + self.tower(mlp.flatten(1)).squeeze(1)

    def scorer(self) -> Scorer:
        return by_sides(self, self._on_every_pair)

    def _on_every_pair(self, query: Fields, item: Fields) -> Tensor:
        (p_gmf, p_mlp), (q_gmf, q_mlp) = (side.vectors.chunk(2, 2) for side in (query, item))
        deep = self.tower.on_every_sum(p_mlp, q_mlp)
        return self.offset + self.product.on_every_pair(p_gmf[:, 0], q_gmf[:, 1]) + deep

    @torch.no_grad()
    def start_from(self, trained: Sequence[Any]) -> None:
        """Begin as the average of the two halves."""
        gmf, mlp = trained
        self.vectors.copy_(torch.cat([gmf.vectors, mlp.vectors], 1))
        self.offset.copy_((gmf.offset + mlp.offset) / 2)
        self.product.h.copy_(gmf.product.h / 2)
        self.tower.load_state_dict(mlp.tower.state_dict())
        self.tower.linears[-1].weight /= 2
