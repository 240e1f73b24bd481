"""He et al. 2017, Neural Collaborative Filtering: generalised matrix factorization."""

from torch import Tensor

from recsys_core.contract.embedding_model import EmbeddingModel, Fields
from recsys_core.contract.fast_paths import by_vectors
from recsys_core.contract.layers import WeightedProduct
from recsys_core.contract.model import Card
from recsys_core.scoring.scorers import Scorer
from recsys_core.splits.split import ITEM


class GMF(EmbeddingModel):
    title = "GMF"
    summary = "Generalised matrix factorization: a dot product with a learned weight per factor."
    equation = r"\hat y = h^\top (p_u \odot q_i) + b"
    page_card = Card(
        family="Neural collaborative filtering",
        plainly="matches tastes to traits, and weighs each",
        worth_trying="To see what one half of NeuMF does alone.",
        diagram=(("vectors", "multiply"),),
    )
    has_biases = False
    rate_shares = (1.0, 0.1)  # h has no penalty: left to grow, it would undo the vectors' one
    task_defaults = {"rating": {"l2": 0.1}, "like": {"l2": 0.02}, "ranking": {"l2": 0.02}}

    def build(self) -> None:
        self.product = WeightedProduct(self.settings.factors)

    def forward(self, fields: Fields) -> Tensor:
        return self.offset + self.product(fields.vectors)

    def scorer(self) -> Scorer:
        return by_vectors(self, self._terms)

    def _terms(self, side: int, fields: Fields) -> tuple[Tensor, None]:
        vectors = fields.vectors[:, side] + self.product.typical[side]
        return vectors if side == ITEM else vectors * self.product.h, None
