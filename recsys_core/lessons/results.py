"""A lesson's finished runs, and the one test by which it calls a difference clear."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from recsys_core.evaluation.intervals import Interval, Measurement, gain_on
from recsys_core.experiments.leaderboard import curve_of
from recsys_core.metrics import describe
from recsys_core.store.runs import Run
from recsys_core.store.store import Curve, Store
from recsys_core.tasks import Task

STANDINGS = {1: "clearly better than", 0: "not clearly different from", -1: "clearly worse than"}
HOW_TO_READ = (
    "A figure with ± is a difference on test, with a paired 95% interval that allows for how many "
    "are compared. It is clear only if it is beyond both that and what another seed could change."
)


class Gap(NamedTuple):
    """Between two test figures, judged as the leaderboard judges it."""

    sign: int  # 1 if the first is clearly better, -1 if clearly worse, else 0
    difference: Interval  # the first less the second, paired by user

    @classmethod
    def between(
        cls, own: Measurement, other: Measurement, task: Task, comparisons: int, metric: str
    ) -> Self:
        sign = gain_on(own, other, task, comparisons, metric)
        return cls(sign, (own - other).interval(comparisons))

    @property
    def size(self) -> str:
        value, margin = self.difference.value, self.difference.high - self.difference.value
        # A clear difference must not look as if it only equalled its margin.
        digits = 4 if self.sign and round(abs(value), 3) == round(margin, 3) else 3
        return f"{value:+z.{digits}f}" + (f" ± {margin:.{digits}f}" if margin < math.inf else "")

    def to(self, other: str) -> str:
        return f"{STANDINGS[self.sign]} {other} ({self.size})"


@dataclass(frozen=True)
class Result:
    run: Run
    curve: Curve
    influence: Mapping[str, np.ndarray]
    store: Store

    @classmethod
    def of(cls, store: Store, run: Run) -> Self:
        return cls(run, curve_of(store, run), store.influence(run.id) or {}, store)

    @property
    def task(self) -> Task:
        return self.run.plan.protocol.task

    @property
    def metric(self) -> str:
        return self.task.metric

    @property
    def score(self) -> float:
        return float(self.run.result["test"][self.metric])

    @property
    def seconds(self) -> float:
        return float(self.run.result["train_seconds"])

    @property
    def whole_epochs(self) -> Curve:
        return [point for point in self.curve if point["epoch"] % 1 == 0]

    @property
    def figure(self) -> str:
        return f"{describe(self.metric).label} {self.score:.3f}"

    def measured(self, metric: str) -> Measurement:
        return Measurement.of_seeds([self.run.result["test"][metric]], [self.influence[metric]])

    def against(self, other: "Result", comparisons: int, metric: str | None = None) -> Gap:
        """`comparisons` is how many the conclusion makes, so that all of them hold together."""
        name = metric or self.metric
        return Gap.between(self.measured(name), other.measured(name), self.task, comparisons, name)


Results = Mapping[str, Result]  # by step
