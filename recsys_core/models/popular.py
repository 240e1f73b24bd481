"""The same list for everyone."""

import torch
from torch import Tensor

from recsys_core.data.splits import ITEM, UNKNOWN
from recsys_core.models.custom_model import CustomModel, TrainingData


class Popular(CustomModel):
    title = "Popularity"
    summary = "Recommends what most people had. The baseline for ranking."
    equation = r"\hat y = |\{\text{users who had item } i\}|"
    diagram = (("count",),)
    score_note = "Users who have it in training: {:,.0f}. This model looks at nothing else."
    tasks = ("ranking",)

    def fit(self, data: TrainingData) -> None:
        self.arrays["counts"] = self.history.seen.sum(axis=0).astype("float32")

    def score(self, keys: Tensor) -> Tensor:
        """Not `predict`, as an unknown user gets these scores too."""
        return torch.from_numpy(self.arrays["counts"])[keys[:, ITEM]] * (keys[:, ITEM] != UNKNOWN)

    def score_catalogue(self, queries: Tensor) -> Tensor:
        return torch.from_numpy(self.arrays["counts"]).repeat(len(queries), 1)
