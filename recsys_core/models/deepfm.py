"""Guo et al. 2017, DeepFM."""

from torch import Tensor

from recsys_core.contract.abilities import ScoreParts, SumsParts
from recsys_core.contract.embedding_model import LAYER_SETTINGS, EmbeddingModel, Fields
from recsys_core.contract.fast_paths import by_sides
from recsys_core.contract.layers import Tower
from recsys_core.contract.model import Card
from recsys_core.models.fm import FactorizationMachine, fm
from recsys_core.scoring.scorers import Scorer


class DeepFM(EmbeddingModel, SumsParts):
    title = "DeepFM"
    summary = "A factorization machine plus layers that read the same vectors."
    equation = r"\hat y = \mathrm{FM}(x) + h^\top \mathrm{layers}([v_1, \dots, v_n])"
    page_card = Card(
        family="Features and context",
        plainly="adds a neural network to pairs of clues",
        worth_trying="For click data with many fields.",
        diagram=(("biases",), ("vectors", "pairs"), ("vectors", "join", "layers")),
    )
    uses = EmbeddingModel.uses | LAYER_SETTINGS | {"features"}
    defaults = {"learning_rate": 0.003, "patience": 3}
    task_defaults = FactorizationMachine.task_defaults
    rate_shares = (1.0, 0.05)  # quick layers would overfit before the FM has learned

    def build(self) -> None:
        self.tower = Tower(self.field_count * self.settings.factors, self.settings)

    def forward(self, fields: Fields) -> Tensor:
        return self.offset + fm(fields) + self.tower(fields.vectors.flatten(1)).squeeze(1)

    def scorer(self) -> Scorer:
        return by_sides(self, self._on_every_pair)

    def _on_every_pair(self, query: Fields, item: Fields) -> Tensor:
        """Pairs of fields lie within the query, within the item, or across: one matrix product."""
        across = query.vectors.sum(1) @ item.vectors.sum(1).T
        shallow = across.add_(fm(query)[:, None]).add_(fm(item))
        return self.offset + shallow + self.tower.on_every_sum(query.vectors, item.vectors)

    def parts_of_score(self) -> ScoreParts:
        return ScoreParts(pairs=True, rest="Hidden layers")
