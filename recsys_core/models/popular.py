"""The same list for everyone."""

from collections.abc import Iterator

import torch
from torch import Tensor

from recsys_core.contract.custom_model import CustomModel
from recsys_core.contract.model import Card
from recsys_core.contract.training_data import TrainingData
from recsys_core.scoring.scorers import Candidates, Scorer
from recsys_core.splits.split import ITEM, UNKNOWN


class Popular(CustomModel):
    title = "Popularity"
    summary = "Recommends what most people had. A baseline for ranking."
    equation = r"\hat y = |\{\text{users who had item } i\}|"
    page_card = Card(
        family="Simple rules",
        plainly="shows everyone the favourites",
        worth_trying="Always: a model that cannot beat it has learned no tastes.",
        diagram=(("count",),),
        score_note=(
            "Users who have it in training, by any event weights: {:,.0f}. Nothing else counts."
        ),
    )
    tasks = ("ranking",)

    def fit(self, data: TrainingData) -> Iterator[float] | None:
        self.arrays["counts"] = self.history.matrix.sum(axis=0)
        return None

    def score(self, keys: Tensor) -> Tensor:
        """Not `predict`, as an unknown user gets these scores too."""
        return torch.from_numpy(self.arrays["counts"])[keys[:, ITEM]] * (keys[:, ITEM] != UNKNOWN)

    def scorer(self) -> Scorer:
        return Candidates(others=self.arrays["counts"])
