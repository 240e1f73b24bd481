"""What one request is answered from. It never changes: a swap makes another."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recsys_core.serving import lookup
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.splits.split import UNKNOWN


@dataclass(frozen=True, eq=False)
class LeftOut:
    passing: np.ndarray  # bool [every item], as `Filter` takes it
    ids: int
    unknown: int  # of the ids, those that the model lacks


@dataclass(frozen=True, eq=False)
class Edition:
    trained: TrainedModel
    id: str
    left_out: LeftOut | None = None

    @property
    def item_codes(self) -> dict[str, int]:
        return self.trained.catalogue.with_every_item.item_codes

    def without(self, ids: Collection[str]) -> Self:
        _, codes = lookup.find(ids, self.item_codes)
        passing = np.ones(len(self.trained.catalogue.with_every_item.item_ids), bool)
        passing[codes[codes != UNKNOWN]] = False
        return replace(self, left_out=LeftOut(passing, len(ids), int((codes == UNKNOWN).sum())))
