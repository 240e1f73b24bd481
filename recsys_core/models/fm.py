"""Rendle 2010, Factorization Machines."""

from torch import Tensor

from recsys_core.models.base import EmbeddingModel, Fields
from recsys_core.models.layers import bi_interaction


class FactorizationMachine(EmbeddingModel):
    title = "FM"
    summary = "Factorization machine: a dot product between every pair of ids and features."
    equation = r"\hat y = w_0 + \sum_i w_i x_i + \sum_{i<j} \langle v_i, v_j \rangle x_i x_j"
    uses = EmbeddingModel.uses | {"features"}
    defaults = {"factors": 64}
    task_defaults = {"rating": {"l2": 0.1}, "like": {"l2": 0.02}, "ranking": {"l2": 0.01}}

    def forward(self, fields: Fields) -> Tensor:
        return self.offset + fields.linear + bi_interaction(fields.vectors).sum(1)

    def score_catalogue(self, queries: Tensor) -> Tensor:
        # Pairs lie within the query, within the item, or across: one matrix product.
        query, item = self.sides(queries)
        across = query.vectors.sum(1) @ item.vectors.sum(1).T
        return across.add_(self(query)[:, None]).add_(self(item) - self.offset)
