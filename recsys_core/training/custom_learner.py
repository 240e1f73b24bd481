"""Lets a model's own `fit` run an epoch at a time."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from scipy import sparse

from recsys_core.splits.split import ITEM, USER, Rows
from recsys_core.training.learner import Learner, TrainingContext

if TYPE_CHECKING:
    from recsys_core.contract.custom_model import CustomModel, ResumableModel

T = TypeVar("T")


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
        """float32 [users, items]: 1 where the user has the item, or the weight of their event."""
        return self._context.split.history.matrix.copy()

    @property
    def histories(self) -> list[np.ndarray]:
        """For ranking: each user's items with their repeats, oldest first if that is known."""
        events, users = self.events, len(self._context.split.user_counts)
        when = next((w for w in (events.times, events.order) if w is not None), events.items)
        order = np.lexsort((np.nan_to_num(when, nan=-np.inf), events.keys[:, USER]))
        ends = np.bincount(events.keys[:, USER], minlength=users).cumsum()
        return np.split(events.items[order].astype(np.int64), ends[:-1])

    # The rest is for the built-in models.

    @property
    def pairs(self) -> Rows:
        """Each with the time of its last event. Not a copy."""
        return self._context.split.train

    @property
    def events(self) -> Rows:
        """Not a copy."""
        return self._context.split.events

    def choose(
        self, model: "CustomModel", name: str, options: Mapping[str, T], fit: Callable[[T], object]
    ) -> Iterator[float]:
        """Fit with the option that does best on validation. A refit takes the same one."""
        chosen, validate, scores = self._context.chosen, self._context.validate, {}
        if name not in chosen:
            for label, option in options.items():
                fit(option)
                scores[label] = validate(model) if validate and len(options) > 1 else 0
                yield 0.5
            chosen[name] = max(scores, key=scores.__getitem__)
        fit(options[chosen[name]])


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
        self.warnings = self.model.warnings(TrainingData(self.context)) + [
            f"fit sets self.{name}, which is not saved. Keep what it learns in self.arrays."
            for name in sorted(set(dir(self.model)) - self._attributes)
        ]


class ResumableLearner(Learner):
    model: "ResumableModel"
    _loss: float | None

    def __init__(self, model: "ResumableModel", context: TrainingContext) -> None:
        super().__init__(model, context)
        self._data, self._loss = TrainingData(context), None
        model.start(self._data)  # so that a checkpoint has arrays to refill
        self.warnings = model.warnings(self._data)

    def epoch(self, number: int) -> Iterator[float]:
        self._loss = yield from self.model.fit_epoch(self._data)

    def train_loss(self) -> float | None:
        return self._loss
