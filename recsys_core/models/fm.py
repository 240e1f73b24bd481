"""Rendle 2010, Factorization Machines."""

from torch import Tensor

from recsys_core.contract.abilities import ScoreParts, SumsParts
from recsys_core.contract.embedding_model import EmbeddingModel, Fields
from recsys_core.contract.fast_paths import by_vectors
from recsys_core.contract.layers import bi_interaction
from recsys_core.contract.model import Card
from recsys_core.scoring.scorers import Scorer


class FactorizationMachine(EmbeddingModel, SumsParts):
    title = "FM"
    summary = "Factorization machine: a dot product between every pair of ids and features."
    equation = r"\hat y = w_0 + \sum_i w_i x_i + \sum_{i<j} \langle v_i, v_j \rangle x_i x_j"
    page_card = Card(
        family="Features and context",
        plainly="matches every pair of clues",
        worth_trying="When you have features, and few rows for each user or item.",
        diagram=(("biases",), ("vectors", "pairs")),
    )
    is_fm = True  # one kernel may take its whole steps; see contract/fast_paths.py
    uses = EmbeddingModel.uses | {"features"}
    defaults = {"factors": 64, "learning_rate": 0.003}
    task_defaults = {
        "rating": {"l2": 0.1},
        "like": {"l2": 0.025},
        "ranking": {"l2": 0.012, "learning_rate": 0.004},
    }

    def forward(self, fields: Fields) -> Tensor:
        return self.offset + fm(fields)

    def scorer(self) -> Scorer:
        return by_vectors(self, lambda _, fields: (fields.vectors.sum(1), fm(fields)))

    def parts_of_score(self) -> ScoreParts:
        return ScoreParts(pairs=self.vectors.shape[1] > 0)


def fm(fields: Fields) -> Tensor:
    return fields.linear + bi_interaction(fields.vectors).sum(1)
