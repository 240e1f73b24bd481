"""DeepFM as a user would write it, with nothing but the public names."""

from typing import Any

from torch import Tensor

import recsys_core as rc


class CopyOfDeepFM(rc.EmbeddingModel):
    title = "A plug-in copy of DeepFM"
    uses = rc.EmbeddingModel.uses | {"layers", "dropout", "activation", "batch_norm", "features"}
    rate_shares = (1.0, 0.05)

    def build(self) -> None:
        self.tower = rc.Tower(self.field_count * self.settings.factors, self.settings)

    def forward(self, fields: Any) -> Tensor:
        fm = fields.linear + rc.bi_interaction(fields.vectors).sum(1)
        return self.offset + fm + self.tower(fields.vectors.flatten(1)).squeeze(1)
