"""Networks that exist only to be studied: the NCF toy, and an NFM listing with its faults."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from recsys_core.contract.embedding_model import LAYER_SETTINGS, EmbeddingModel, Fields
from recsys_core.contract.layers import bi_interaction
from recsys_core.contract.model import Card, Model
from recsys_core.contract.training_data import TrainingContext
from recsys_core.models.nfm import NFM
from recsys_core.training.learner import Learner, OwnLearner
from recsys_core.training.table_learner import TableLearner


def _hidden_layers(inputs: list[int], widths: tuple[int, ...]) -> nn.ModuleList:
    return nn.ModuleList(nn.Linear(*shape) for shape in zip(inputs, widths, strict=False))


class ToyNCF(EmbeddingModel, OwnLearner):
    """PyTorch's own starting weights, and the rows in the order of the matrix."""

    title = "Toy NCF"
    summary = "The tutorial's MLP: unit-normal embeddings and one small hidden layer."
    equation = r"\hat y = \sigma\big(h^\top \mathrm{ReLU}(W [p_u, q_i] + b) + c\big)"
    page_card = Card(diagram=(("vectors", "join", "layers"),))
    tasks = ("rating",)
    uses = EmbeddingModel.uses | {"layers"}
    defaults = {"factors": 5, "layers": (5,), "loss": "cross-entropy"}
    has_biases = False

    def prepare(self, spread: float = 1.0) -> None:
        super().prepare(spread)

    def learner(self, context: TrainingContext) -> Learner:
        return TableLearner(self, context, shuffled=False)

    def build(self) -> None:
        settings = self.settings
        widths = [2 * settings.factors, *settings.layers]
        self.hidden = _hidden_layers(widths, settings.layers)
        self.output = nn.Linear(widths[-1], 1)

    def forward(self, fields: Fields) -> Tensor:
        units = fields.vectors.flatten(1)
        for layer in self.hidden:
            units = layer(units).relu()
        return self.output(units).squeeze(1)


class Listing(EmbeddingModel):
    """NFM as the listing has it. Each subclass mends one more departure from the paper."""

    title = "The listing"
    summary = "NFM with four departures from the paper."
    equation = NFM.equation
    page_card = Card(diagram=(("vectors", "collapse", "last layer"),))
    tasks = ("rating", "like")
    uses = EmbeddingModel.uses | (LAYER_SETTINGS - {"activation", "batch_norm"})
    defaults = {"factors": 32, "layers": (128, 64, 32), "dropout": 0.3, "patience": 2}
    mended: ClassVar[int] = 0

    def build(self) -> None:
        settings = self.settings
        pooled = settings.factors if self.mended >= 1 else 1
        inputs = [pooled, *settings.layers] if self.mended >= 2 else [pooled] * len(settings.layers)
        self.hidden = _hidden_layers(inputs, settings.layers)
        self.output = nn.Linear([pooled, *settings.layers][-1], 1, bias=False)

    def forward(self, fields: Fields) -> Tensor:
        # 1. Pooling over the concatenated vector leaves one number instead of one per factor.
        vectors = fields.vectors if self.mended >= 1 else fields.vectors.flatten(1)[:, :, None]
        units = pooled = bi_interaction(vectors)
        for layer in self.hidden:
            # 2. Every layer reads the pooled input, so only the last one counts.
            units = layer(units if self.mended >= 2 else pooled).relu()
        # 4. Dropout stays on during evaluation.
        dropping = self.training or self.mended < 4
        score = self.output(torch.dropout(units, self.settings.dropout, dropping)).squeeze(1)
        # 3. The linear term is never added.
        return self.offset + score + (fields.linear if self.mended >= 3 else 0)


class PoolingMended(Listing):
    title, mended = "Pooling per factor", 1
    page_card = Card(diagram=(("vectors", "pool", "last layer"),))


class LayersMended(Listing):
    title, mended = "Layers chained", 2
    page_card = Card(diagram=(("vectors", "pool", "layers"),))


class LinearMended(Listing):
    title, mended = "Linear term added", 3
    page_card = Card(diagram=NFM.page_card.diagram)


class DropoutMended(Listing):
    title, mended = "Dropout off when scoring", 4
    page_card = Card(diagram=NFM.page_card.diagram)


LISTINGS = (Listing, PoolingMended, LayersMended, LinearMended, DropoutMended)
LESSON_MODELS: dict[str, type[Model]] = {
    "toy-ncf": ToyNCF,
    **{f"nfm-listing-{variant.mended}": variant for variant in LISTINGS},
}
