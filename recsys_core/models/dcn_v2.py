"""Wang et al. 2021, DCN V2: Improved Deep & Cross Network. The parallel form, at full rank."""

import torch
from torch import Tensor, nn

from recsys_core.contract.embedding_model import LAYER_SETTINGS, EmbeddingModel, Fields
from recsys_core.contract.layers import Tower
from recsys_core.contract.model import Card, Size
from recsys_core.models.fm import FactorizationMachine
from recsys_core.settings import Setting, Settings


class DCNv2(EmbeddingModel):
    title = "DCNv2"
    summary = "Cross layers that multiply fields together, beside layers over the same vectors."
    equation = (
        r"\hat y = w_0 + \sum_i w_i x_i + h^\top [z_L,\ \mathrm{layers}(z_0)],"
        r"\quad z_0 = [v_1, \dots, v_n],\quad z_{l+1} = z_0 \odot (W_l z_l + b_l) + z_l"
    )
    page_card = Card(
        family="Features and context",
        plainly="is a neural network that multiplies clues together",
        worth_trying="For click data with many rows, where three or more fields act together.",
        diagram=(("biases",), ("vectors", "join", "cross layers"), ("vectors", "join", "layers")),
    )
    uses = EmbeddingModel.uses | LAYER_SETTINGS | {"features"}
    defaults = {"factors": 16, "learning_rate": 0.003, "patience": 3}
    task_defaults = FactorizationMachine.task_defaults
    rate_shares = (1.0, 0.05)  # quick layers would undo the vectors' penalty
    cross_layers = Setting(
        2, "DCNv2's cross layers. Each adds one field to its products.", 1, 8, search=(1, 4)
    )

    def build(self) -> None:
        factors, fields = self.settings.factors, self.field_count
        width = fields * factors
        first, *others = (nn.Linear(width, width) for _ in range(self.cross_layers))
        self.crosses = nn.ModuleList([first, *others])
        self.h = nn.Parameter(torch.full((width,), 0.5))
        self.tower = Tower(width, self.settings)
        # It starts as an FM: from random weights, ids alone do no better than biases.
        for weights in self.crosses.parameters():
            nn.init.zeros_(weights)
        first.weight.data.copy_(torch.kron(1 - torch.eye(fields), torch.eye(factors)))
        first.bias.data.fill_(-1)

    def forward(self, fields: Fields) -> Tensor:
        crossed = joined = fields.vectors.flatten(1)
        for layer in self.crosses:
            crossed = torch.addcmul(crossed, joined, layer(crossed))
        return self.offset + fields.linear + crossed @ self.h + self.tower(joined).squeeze(1)

    @classmethod
    def bytes_to_train(cls, size: Size, settings: Settings) -> int:
        width = size.fields * settings.factors
        layers = settings.own.get("cross_layers", cls.cross_layers.default)
        each = 6 * width**2 + 4 * min(settings.batch_size, 5 * size.rows) * width
        return super().bytes_to_train(size, settings) + 4 * layers * each
