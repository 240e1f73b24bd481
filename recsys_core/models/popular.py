"""The same list for everyone."""

from collections.abc import Iterator

import torch
from torch import Tensor

from recsys_core.data.encoding import Encoding
from recsys_core.data.splits import ITEM
from recsys_core.models.base import SolvedModel
from recsys_core.settings import Settings


class Popular(SolvedModel):
    title = "Popularity"
    summary = "Recommends what most people had. The baseline for ranking."
    equation = r"\hat y = |\{\text{users who had item } i\}|"
    counts: Tensor

    def __init__(self, encoding: Encoding, settings: Settings, task: str) -> None:
        super().__init__(encoding, settings, task)
        self.register_buffer("counts", torch.zeros(encoding.item_count))

    def solve(self) -> Iterator[float]:
        self.counts.copy_(torch.from_numpy(self.history.seen.sum(axis=0)))
        yield 1.0

    def score(self, keys: Tensor) -> Tensor:
        return self.counts[keys[:, ITEM]] * (keys[:, ITEM] >= 0)

    def score_catalogue(self, queries: Tensor) -> Tensor:
        return self.counts.repeat(len(queries), 1)
