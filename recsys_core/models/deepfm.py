"""Guo et al. 2017, DeepFM."""

from torch import Tensor

from recsys_core.data.encoding import Encoding
from recsys_core.models.base import LAYER_SETTINGS, EmbeddingModel, Fields
from recsys_core.models.fm import FactorizationMachine, fm, fm_on_every_pair
from recsys_core.models.layers import Tower
from recsys_core.settings import Settings


class DeepFM(EmbeddingModel):
    title = "DeepFM"
    summary = "A factorization machine plus layers that read the same vectors."
    equation = r"\hat y = \mathrm{FM}(x) + h^\top \mathrm{layers}([v_1, \dots, v_n])"
    uses = EmbeddingModel.uses | LAYER_SETTINGS | {"features"}
    defaults = {"learning_rate": 0.003, "patience": 3}
    task_defaults = FactorizationMachine.task_defaults
    rate_shares = (1.0, 0.05)  # quick layers would overfit before the FM has learned

    def __init__(self, encoding: Encoding, settings: Settings, task: str) -> None:
        super().__init__(encoding, settings, task)
        self.tower = Tower(len(encoding.fields) * settings.factors, settings)

    def forward(self, fields: Fields) -> Tensor:
        return self.offset + fm(fields) + self.tower(fields.vectors.flatten(1)).squeeze(1)

    def score_catalogue(self, queries: Tensor) -> Tensor:
        query, item = self.sides(queries)
        deep = self.tower.on_every_sum(query.vectors.flatten(1), item.vectors.flatten(1))
        return self.offset + fm_on_every_pair(query, item) + deep
