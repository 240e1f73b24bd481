"""Lets a model's own `fit` run an epoch at a time."""

from collections.abc import Iterator

from recsys_core.contract.custom_model import CustomModel, ResumableModel
from recsys_core.contract.training_data import TrainingContext, TrainingData
from recsys_core.text.finding import Stored
from recsys_core.text.runs import RunNote
from recsys_core.training.learner import Learner


class CustomLearner(Learner):
    model: CustomModel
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
        unsaved = sorted(set(dir(self.model)) - self._attributes)
        said = self.model.warnings(TrainingData(self.context))  # a plug-in's are plain text
        self.warnings = [Stored.SENTENCE(text=w) if isinstance(w, str) else w for w in said]
        self.warnings += [RunNote.NOT_SAVED(name=name) for name in unsaved]


class ResumableLearner(Learner):
    model: ResumableModel
    _loss: float | None

    def __init__(self, model: ResumableModel, context: TrainingContext) -> None:
        super().__init__(model, context)
        self._data, self._loss = TrainingData(context), None
        model.start(self._data)  # so that a checkpoint has arrays to refill
        self.warnings = model.warnings(self._data)

    def epoch(self, number: int) -> Iterator[float]:
        self._loss = yield from self.model.fit_epoch(self._data)

    def train_loss(self) -> float | None:
        return self._loss
