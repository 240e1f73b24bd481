"""What every lesson declares, and the results from which it draws its conclusion."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Summary
from recsys_core.data.schema import FieldType
from recsys_core.errors import InputError
from recsys_core.evaluation.intervals import FEWEST_USERS, Measurement
from recsys_core.experiments.leaderboard import curve_of
from recsys_core.experiments.request import Request
from recsys_core.metrics import describe, direction
from recsys_core.readers.builtin.names import available_built_ins
from recsys_core.store.datasets import DatasetStore
from recsys_core.store.runs import Plan, Run
from recsys_core.store.store import Curve, Store

Steps = dict[str, Plan]  # by the name that the lesson gives each run
SLIGHT_SHARE = 0.005


@dataclass(frozen=True)
class Result:
    run: Run
    curve: Curve
    influence: Mapping[str, np.ndarray]
    store: Store

    @classmethod
    def of(cls, store: Store, run: Run) -> "Result":
        return cls(run, curve_of(store, run), store.influence(run.id) or {}, store)

    @property
    def metric(self) -> str:
        return self.run.plan.protocol.task.metric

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

    def against(self, other: "Result", comparisons: int = 1, metric: str | None = None) -> int:
        """1 if clearly better on test, -1 if clearly worse, else 0."""
        name = metric or self.metric
        own, theirs = (
            Measurement(r.run.result["test"][name], r.influence[name]) for r in (self, other)
        )
        if len(own.influence) < FEWEST_USERS:
            return 0
        return direction(name) * (own - theirs).interval(comparisons).sign

    def versus(self, other: "Result", comparisons: int = 1) -> str:
        if not (standing := self.against(other, comparisons)):
            return "not clearly different from"
        is_slight = abs(self.score - other.score) < SLIGHT_SHARE * abs(other.score)
        degree = "slightly but measurably" if is_slight else "clearly"
        return f"{degree} better than" if standing > 0 else f"{degree} worse than"


Results = Mapping[str, Result]  # by step


def stored_runs(store: Store, steps: Steps) -> dict[str, Run]:
    """Each under the name of its step."""
    runs = {run.id: run for run in store.runs(plan.id for plan in steps.values())}
    return {name: replace(runs[p.id], name=name) for name, p in steps.items() if p.id in runs}


class Lesson:
    question: ClassVar[str]
    explanation: ClassVar[str]  # Markdown
    drawn: ClassVar[int] = -1  # the step whose network is drawn first
    takes_own_data: ClassVar[bool] = True
    source: ClassVar[str | None] = None  # the built-in data; None for the usual one
    task: ClassVar[str | None] = None
    metric: ClassVar[str | None] = None  # that it draws and speaks of; None for the task's

    def default_source(self) -> str:
        return self.source or available_built_ins()[0]

    def check(self, data: Summary) -> None:
        if not data.schema.has(FieldType.ID):
            raise InputError(
                f"The lessons ask what models learn about users and items, and {data.name} is a "
                "click table, which has neither. Choose other data, or move the knobs on Compare."
            )

    def request(self, data: Summary, **settings: Any) -> Request:
        """A random split of ratings shows what the model does, and not what time does."""
        split = None if data.is_log or data.has_given_split else "random"
        return Request.of(data, {"task": self.task, "split": split} | settings)

    def steps(self, data: Summary, datasets: DatasetStore) -> Steps:
        raise NotImplementedError

    def conclusion(self, results: Results, data: Summary) -> str:
        """Plain text, computed from the finished runs. It starts with the answer."""
        raise NotImplementedError

    def guides(self) -> dict[str, float]:
        """Levels of the loss to draw across its chart."""
        return {}

    def slices(self, results: Results) -> dict[str, list[pd.DataFrame]]:
        """To draw beside the conclusion: by "user" or "item", each run's figures by their rows."""
        return {}

    def results(self, store: Store, steps: Steps) -> Results | None:
        """None until every run has finished."""
        runs = stored_runs(store, steps)
        if sum(run.finished for run in runs.values()) < len(steps):
            return None
        return {name: Result.of(store, run) for name, run in runs.items()}

    def read(self, store: Store, steps: Steps, data: Summary) -> str | None:
        """The conclusion, once there is one."""
        results = self.results(store, steps)
        return self.conclusion(results, data) if results else None
