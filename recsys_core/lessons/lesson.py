"""What every lesson declares."""

from dataclasses import replace
from typing import Any, ClassVar

import pandas as pd

from recsys_core.data.dataset import Summary
from recsys_core.data.schema import FieldType
from recsys_core.errors import InputError
from recsys_core.experiments.request import Request
from recsys_core.lessons.results import Result, Results
from recsys_core.readers.builtin.names import available_built_ins
from recsys_core.store.datasets import DatasetStore
from recsys_core.store.runs import Plan, Run
from recsys_core.store.store import Store

Steps = dict[str, Plan]  # by the name that the lesson gives each run
USUAL_SOURCES = ("movielens-small", "shop")  # whichever data the app opens on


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
        return self.source or next(name for name in USUAL_SOURCES if name in available_built_ins())

    def check(self, data: Summary) -> None:
        if not data.schema.has(FieldType.ID):
            raise InputError(
                f"The lessons ask what models learn about users and items, and {data.name} is a "
                "click table, which has neither. Choose other data, or move the knobs on Compare."
            )
        if self.task and data.value_kind == "none":
            raise InputError(
                f"This lesson predicts ratings or likes, and {data.name} has no ratings that "
                "differ. Choose other data, or another lesson."
            )

    def request(self, data: Summary, **settings: Any) -> Request:
        """A random split of ratings shows what the model does, and not what time does."""
        split = None if data.is_log or data.has_given_split else "random"
        return Request.of(data, {"task": self.task, "split": split} | settings)

    def steps(self, data: Summary, datasets: DatasetStore) -> Steps:
        raise NotImplementedError

    def conclusion(self, results: Results, data: Summary) -> str:
        """Plain text, a line for each paragraph, computed from the runs. The answer comes first.

        Whatever it calls better, worse or no different rests on a `Gap`, and whatever it gives as
        the cause is all that differs between two of the runs.
        """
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
