"""A grid over one or two settings. Its cells are ordinary runs, so it keeps no state of its own."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Summary
from recsys_core.errors import InputError
from recsys_core.experiments.request import Request
from recsys_core.metrics import direction
from recsys_core.registry.models import model_class, models_for, setting_specs
from recsys_core.search.loop import Search
from recsys_core.search.trial import Trial
from recsys_core.settings import Spec, as_text, parse_settings
from recsys_core.store.runs import Plan, Run
from recsys_core.store.store import Store
from recsys_core.tasks.task import Task
from recsys_core.text.finding import Finding
from recsys_core.text.runs import OptionNote
from recsys_core.workers.fair_queue import MOST_PER_CLIENT
from recsys_core.workers.pool import Pool
from recsys_core.workers.progress import Bar, run_bars

DEFAULT_MODELS = ("mf", "nfm")


def default_models(task: Task) -> tuple[str, ...]:
    return DEFAULT_MODELS if set(DEFAULT_MODELS) <= set(models_for(task)) else task.first_race


def request_of(data: Summary, options: Mapping[str, Any], every_model: bool = False) -> Request:
    """`Request.of`, where `DEFAULT_MODELS` itself stands for the pair that suits the task."""
    if options.get("models") is not DEFAULT_MODELS:
        return Request.of(data, options, every_model)
    request = Request.of(data, {**options, "models": None})
    return replace(request, models=default_models(request.protocol.task))


def values_in(text: str, spec: Spec | None) -> list[str]:
    """Commas set off the values, and may also mark thousands, as in `1,000, 20,000`."""
    parts = [part.strip(" ,") for part in re.split(r",\s+", text)]
    whole = [part for part in parts if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", part)]
    if spec is None or spec.kind != "whole":
        return [value.strip() for value in text.split(",") if value.strip()]
    if len(parts) == 1 or any(int(part.replace(",", "")) > spec.high for part in whole):
        whole = []
    if whole and not any(",0" in part for part in whole):
        raise InputError(
            f"{whole[0]} could be one value or several. Write each value without commas in it."
        )
    # No value starts with a zero and has three digits.
    cut = ([part] if part in whole else re.split(r",(?!0\d\d\b)", part) for part in parts)
    return [value.strip() for values in cut for value in values if value.strip()]


@dataclass(frozen=True)
class Cell:
    model: str
    values: tuple[Any, ...]  # one for each axis
    plans: list[Plan]  # one for each seed


class Grid:
    def __init__(self, request: Request, axes: Mapping[str, Sequence[Any]]) -> None:
        if len(axes) not in (1, 2):
            raise InputError(f"A sweep varies one or two settings; got {len(axes)}.")
        self.request, self.metric = request, request.protocol.task.metric
        self.specs = setting_specs()
        self.axes = {name: self._checked(name, values) for name, values in axes.items()}
        points = list(itertools.product(*self.axes.values()))
        count = len(points) * len(request.models) * request.seeds
        if count > MOST_PER_CLIENT:
            raise InputError(f"That is {count:,} runs, and a sweep can have {MOST_PER_CLIENT}.")
        self.cells = [
            Cell(model, point, request.varied(model, dict(zip(axes, point, strict=True))).plans())
            for point in points
            for model in request.models
        ]
        self.plans = list({plan.id: plan for cell in self.cells for plan in cell.plans}.values())

    def _checked(self, name: str, values: Sequence[Any]) -> list[Any]:
        if isinstance(values, str) or not np.iterable(values) or not len(values):
            raise InputError(f"Give a list of values for {name}; got {values!r}.")
        parsed = [parse_settings({name: "off" if v is None else v}, self.specs) for v in values]
        if not all(parsed):
            raise InputError(f"A sweep needs actual values of {name}, not auto.")
        if not any(model_class(model).takes(name) for model in self.request.models):
            raise InputError(f"{name} affects none of {', '.join(self.request.models)}.")
        wanted = list(dict.fromkeys(each[name] for each in parsed))
        for model, loss in itertools.product(self.request.models, wanted if name == "loss" else ()):
            if self.request.plan(model, loss=loss).settings.get("loss", loss) != loss:
                raise InputError(f"{model} cannot be trained with the {loss} loss.")
        return wanted

    def warnings(self) -> list[Finding]:
        """Axes along which every cell is the same run."""
        idle = (name for name in self.axes if not any(name in p.settings for p in self.plans))
        return [OptionNote.NO_EFFECT_ON_GRID(option=name) for name in idle]

    def runs(self, store: Store) -> dict[str, Run]:
        return {run.id: run for run in store.runs(plan.id for plan in self.plans)}

    def missing(self, runs: Mapping[str, Run]) -> list[Plan]:
        return [plan for plan in self.plans if not (plan.id in runs and runs[plan.id].finished)]

    def table(self, runs: Mapping[str, Run]) -> pd.DataFrame:
        """One row per cell, best first. It holds no test figure: a sweep chooses on validation."""
        score, rows = f"valid_{self.metric}", []
        for cell in self.cells:
            own = [runs.get(plan.id) for plan in cell.plans]
            done = [run.result for run in own if run and run.finished]
            states = (run.status if run else "not started" for run in own)
            row = {
                "id": cell.plans[0].id,
                "model": cell.model,
                **dict(zip(self.axes, map(as_text, cell.values), strict=True)),
                "status": next((state for state in states if state != "finished"), "finished"),
                score: _mean([result["valid"][self.metric] for result in done]),
                "train_seconds": _mean([result["train_seconds"] for result in done]),
                "error": next((run.error for run in own if run and run.error), None),
            }
            rows.append(row)
        table, best_first = pd.DataFrame(rows), direction(self.metric) < 0
        return table.sort_values(score, ascending=best_first, kind="stable", ignore_index=True)


class GridSearch(Search):
    """Proposes every cell at once, and keeps them all."""

    def __init__(self, pool: Pool, grid: Grid) -> None:
        super().__init__(pool)
        self.grid = grid

    def propose(self) -> list[Trial]:
        return [] if self.trials else [Trial.of(plan) for plan in self.grid.plans]

    def bars(self) -> list[Bar]:
        return run_bars([trial.run for trial in self.trials if trial.run])


def preset_axes(request: Request) -> dict[str, list[Any]]:
    """Factors by bucket size, with buckets that suit the number of ids."""
    ids = max([*request.data.id_counts.values(), 1])
    return {"factors": [16, 64], "bucket_size": [_round(ids / 8), _round(ids * 2)]}


def _round(number: float) -> int:
    return max(1, int(float(f"{number:.1g}")))


def _mean(values: Sequence[float]) -> float:
    return fmean(values) if values else np.nan
