"""He et al. 2017, Neural Collaborative Filtering: generalised matrix factorization."""

import torch
from torch import Tensor, nn

from recsys_core.data.encoding import Encoding
from recsys_core.models.base import EmbeddingModel, Fields
from recsys_core.models.layers import bi_interaction
from recsys_core.settings import Settings


class GMF(EmbeddingModel):
    title = "GMF"
    summary = "Generalised matrix factorization: a dot product with a learned weight per factor."
    equation = r"\hat y = h^\top (p_u \odot q_i) + b"
    has_biases = False
    task_defaults = {"rating": {"l2": 0.1}, "like": {"l2": 0.02}, "ranking": {"l2": 0.01}}

    def __init__(self, encoding: Encoding, settings: Settings, task: str) -> None:
        super().__init__(encoding, settings, task)
        self.h = nn.Parameter(torch.ones(settings.factors))

    def forward(self, fields: Fields) -> Tensor:
        return self.offset + bi_interaction(fields.vectors) @ self.h

    def score_catalogue(self, queries: Tensor) -> Tensor:
        query, item = self.sides(queries)
        return self.offset + (query.vectors[:, 0] * self.h) @ item.vectors[:, 1].T
