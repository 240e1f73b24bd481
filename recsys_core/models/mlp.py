"""He et al. 2017, Neural Collaborative Filtering: the model most tutorials call NCF."""

from torch import Tensor

from recsys_core.data.encoding import Encoding
from recsys_core.models.base import LAYER_SETTINGS, EmbeddingModel, Fields
from recsys_core.models.layers import Tower
from recsys_core.settings import Settings


class MLP(EmbeddingModel):
    title = "MLP"
    summary = "Neural collaborative filtering: layers learn how a user and an item vector match."
    equation = r"\hat y = h^\top \mathrm{layers}([p_u, q_i]) + b"
    uses = EmbeddingModel.uses | LAYER_SETTINGS
    has_biases = False
    defaults = {"patience": 3}
    task_defaults = {
        "rating": {"l2": 0.05},
        "like": {"l2": 0.01, "learning_rate": 0.002},
        "ranking": {"l2": 0.002},
    }

    def __init__(self, encoding: Encoding, settings: Settings, task: str) -> None:
        super().__init__(encoding, settings, task)
        self.tower = Tower(2 * settings.factors, settings)

    def forward(self, fields: Fields) -> Tensor:
        return self.offset + self.tower(fields.vectors.flatten(1)).squeeze(1)

    def score_catalogue(self, queries: Tensor) -> Tensor:
        query, item = (side.vectors.flatten(1) for side in self.sides(queries))
        return self.offset + self.tower.on_every_sum(query, item)
