"""Rendle 2010, Factorization Machines."""

from typing import ClassVar

from torch import Tensor

from recsys_core.models.base import Diagram, ScoreParts
from recsys_core.models.embedding_model import EmbeddingModel, Fields
from recsys_core.models.layers import bi_interaction


class FactorizationMachine(EmbeddingModel):
    title = "FM"
    summary = "Factorization machine: a dot product between every pair of ids and features."
    family = "Features and context"
    worth_trying = "When you have features, and few rows for each user or item."
    equation = r"\hat y = w_0 + \sum_i w_i x_i + \sum_{i<j} \langle v_i, v_j \rangle x_i x_j"
    diagram: ClassVar[Diagram] = (("biases",), ("vectors", "pairs"))
    is_fm = True
    uses = EmbeddingModel.uses | {"features"}
    defaults = {"factors": 64, "learning_rate": 0.003}
    task_defaults = {
        "rating": {"l2": 0.1},
        "like": {"l2": 0.025},
        "ranking": {"l2": 0.012, "learning_rate": 0.004},
    }

    def forward(self, fields: Fields) -> Tensor:
        return self.offset + fm(fields)

    def score_sides(self, query: Fields, item: Fields) -> Tensor:
        return fm_on_every_pair(query, item).add_(self.offset)

    def side_terms(self, side: int, fields: Fields) -> tuple[Tensor, Tensor]:
        return fields.vectors.sum(1), fm(fields)

    def sum_of(self) -> ScoreParts:
        return ScoreParts(pairs=self.has_embeddings)


def fm(fields: Fields) -> Tensor:
    return fields.linear + bi_interaction(fields.vectors).sum(1)


def fm_on_every_pair(query: Fields, item: Fields) -> Tensor:
    """Pairs of fields lie within the query, within the item, or across: one matrix product."""
    across = query.vectors.sum(1) @ item.vectors.sum(1).T
    return across.add_(fm(query)[:, None]).add_(fm(item))
