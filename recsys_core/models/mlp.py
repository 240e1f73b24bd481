"""He et al. 2017, Neural Collaborative Filtering: the model most tutorials call NCF."""

from torch import Tensor

from recsys_core.contract.embedding_model import LAYER_SETTINGS, EmbeddingModel, Fields
from recsys_core.contract.fast_paths import by_sides
from recsys_core.contract.layers import Tower
from recsys_core.contract.model import Card
from recsys_core.scoring.scorers import Scorer


class MLP(EmbeddingModel):
    title = "MLP"
    summary = "Neural collaborative filtering: layers learn how a user and an item vector match."
    equation = r"\hat y = h^\top \mathrm{layers}([p_u, q_i]) + b"
    page_card = Card(
        family="Neural collaborative filtering",
        plainly="has a neural network learn the match",
        worth_trying="To see whether layers can learn what a dot product does.",
        diagram=(("vectors", "join", "layers"),),
    )
    uses = EmbeddingModel.uses | LAYER_SETTINGS
    has_biases = False
    defaults = {"patience": 3}
    task_defaults = {
        "rating": {"l2": 0.05},
        "like": {"l2": 0.01, "learning_rate": 0.002},
        "ranking": {"l2": 0.002},
    }

    def build(self) -> None:
        self.tower = Tower(2 * self.settings.factors, self.settings)

    def forward(self, fields: Fields) -> Tensor:
        return self.offset + self.tower(fields.vectors.flatten(1)).squeeze(1)

    def scorer(self) -> Scorer:
        return by_sides(self, self._on_every_pair)

    def _on_every_pair(self, query: Fields, item: Fields) -> Tensor:
        return self.offset + self.tower.on_every_sum(query.vectors, item.vectors)
