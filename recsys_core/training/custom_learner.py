"""Lets a model's own `fit` run an epoch at a time."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from recsys_core.data.splits import ITEM, USER
from recsys_core.training.learner import Learner, TrainingContext

if TYPE_CHECKING:
    from recsys_core.models.custom_model import CustomModel


class TrainingData:
    """The training rows, and nothing that is held out. Each array is the model's own copy."""

    def __init__(self, context: TrainingContext) -> None:
        self._context = context

    @property
    def users(self) -> np.ndarray:
        return self._context.split.train.keys[:, USER].astype(np.int64)

    @property
    def items(self) -> np.ndarray:
        return self._context.split.train.keys[:, ITEM].astype(np.int64)

    @property
    def targets(self) -> np.ndarray:
        """Ratings as standard scores, or 1 and 0 for likes. For ranking, all are 1."""
        scale, ratings = self._context.scale, self._context.split.train.ratings
        return np.ones_like(ratings) if scale.task.ranks else scale.targets(ratings)

    @property
    def matrix(self) -> sparse.csr_array:
        """float32 [users, items]: 1 where the user has the item."""
        return self._context.split.history.seen.astype(np.float32)


class CustomLearner(Learner):
    model: "CustomModel"
    resumes = False  # a generator cannot be saved, so a stopped run starts again
    _steps: Iterator[float | None]

    def epoch(self, number: int) -> Iterator[float]:
        if number == 1:
            self._attributes = set(dir(self.model))
            steps = self.model.fit(TrainingData(self.context))
            self._steps = steps if isinstance(steps, Iterator) else iter(())  # it may return self
        for share in self._steps:
            if share is None:
                break
            yield share
        else:
            self.exhausted = True
        self.warnings = [
            f"fit sets self.{name}, which is not saved. Keep what it learns in self.arrays."
            for name in sorted(set(dir(self.model)) - self._attributes)
        ]
