"""What changed between two trainings, and what that did to each model, in one sentence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from statistics import fmean
from typing import Any

import numpy as np

from recsys_core.data.dataset import Summary
from recsys_core.errors import ArenaError
from recsys_core.evaluation.evaluator import evaluator_for
from recsys_core.evaluation.figures import VALID
from recsys_core.evaluation.intervals import Effect, Measurement, effect
from recsys_core.metrics import direction
from recsys_core.registry.models import model_class, setting_specs
from recsys_core.serving.trained_model import build_model
from recsys_core.serving.weights import read_weights
from recsys_core.settings import as_text
from recsys_core.store.runs import Plan, Run
from recsys_core.store.store import Store
from recsys_core.text.phrases import told_apart

SAME_SIZE = 0.005  # parameter counts this close are called the same
OUTCOMES = {(1,): "Better", (-1,): "Worse", (-1, 1): "Mixed", (): "No clear change"}


@dataclass(frozen=True)
class Clause:
    model: str
    text: str
    gain: int | None = None  # as in `Effect`; None while there is nothing to compare
    cost: str = ""  # in parameters and seconds


@dataclass(frozen=True)
class Change:
    """Validation figures only: someone who steered by test figures would wear the test set out."""

    store: Store
    data: Summary
    now: Sequence[Plan]
    before: Sequence[Plan]

    @cached_property
    def settings(self) -> list[str]:
        """The names of those that differ."""
        return list(dict.fromkeys(n for pair in self._changed.values() for n in _differing(*pair)))

    @property
    def headline(self) -> str:
        specs, parts = setting_specs(), []
        for name in self.settings:
            pairs = [pair for pair in self._changed.values() if name in _differing(*pair)]
            old, new = (_values(name, plans) for plans in zip(*pairs, strict=True))
            parts.append(f"{specs[name].label} {old} → {new}")
        return ", ".join(parts)

    @cached_property
    def clauses(self) -> list[Clause]:
        models = dict.fromkeys(plan.model for plan in self.now)
        return [self._clause(model) for model in models]

    @property
    def outcome(self) -> str:
        """In a word or three; empty until every model that changed has been compared."""
        gains = {clause.gain for clause in self.clauses if clause.model in self._changed}
        if not gains or None in gains:
            return ""
        return OUTCOMES[tuple(sorted(gain for gain in gains if gain))]

    @cached_property
    def _changed(self) -> dict[str, tuple[Plan, Plan]]:
        """By each model whose settings differ: its first seed, before and now."""
        before, now = ({p.model: p for p in reversed(plans)} for plans in (self.before, self.now))
        pairs = {model: (before[model], now[model]) for model in reversed(now) if model in before}
        return {model: pair for model, pair in pairs.items() if _differing(*pair)}

    def _runs(self, plans: Sequence[Plan], model: str) -> list[Run]:
        return self.store.runs(plan.id for plan in plans if plan.model == model)

    def _clause(self, model: str) -> Clause:
        title = model_class(model).title
        now, before = self._runs(self.now, model), self._runs(self.before, model)
        if self._changed and model not in self._changed:
            return Clause(model, f"{title} is not affected.")
        if waiting := {run.status for run in [*now, *before] if run.active}:
            state = "training" if "running" in waiting else "waiting for a worker"
            return Clause(model, f"{title} is {state}…")
        has_before = self._changed and any(run.finished for run in before)
        had_diverged = self._changed and any(run.diverged for run in before)
        if any(run.diverged for run in now):
            if had_diverged:
                return Clause(model, f"{title} still diverges.", 0)
            return Clause(model, f"{title} diverged: its loss blew up.", -1 if has_before else None)
        if not any(run.finished for run in now):
            state = "failed" if any(run.error for run in now) else "was stopped"
            return Clause(model, f"{title} {state if now else 'is not trained yet'}.")
        now, old = ([run for run in runs if run.finished] for runs in (now, before))
        task = now[0].plan.protocol.task
        plainest = task.quoted_metrics[-1]
        stands = f"{title}'s {self._figure(now, plainest)}"
        if not has_before:
            if had_diverged:
                return Clause(model, f"{stands}: it no longer diverges.", 1)
            text = f"{stands}, with no run before." if self._changed else f"{stands}."
            return Clause(model, text)
        found = effect_of(self.store, old, now, len(self._changed))
        if not found:
            return Clause(model, f"{stands}; the weights needed to compare it cannot be read.")
        # The first metric judges, so a plainer one is quoted unless it went the other way.
        rise = direction(plainest) * (_score(now, plainest) - _score(old, plainest))
        metric = plainest if not found.gain or rise * found.gain > 0 else task.metric
        noun, style, digits, unit = task.wording(self.data, metric)
        figures = _score(old, metric), _score(now, metric)
        if found.gain:
            was, has = told_apart(*figures, style, digits)
            verb = "rose" if figures[1] > figures[0] else "fell"
            text = f"{title}'s {noun} {verb} from {was} to {has}{unit}"
        else:
            was, has = (f"{value:,.{digits}{style}}" for value in figures)
            text = f"{title}: no clear change ({noun} {was} → {has}{unit})"
        seeds = sum(plan.model == model for plan in self.now)
        if min(len(now), len(old)) < seeds:
            text += f", on {len(now)} and {len(old)} of {seeds} seeds"
        return Clause(model, f"{text}.", found.gain, f"{title}: {_cost(old, now)}.")

    def _figure(self, seeds: Sequence[Run], metric: str) -> str:
        noun, style, digits, unit = seeds[0].plan.protocol.task.wording(self.data, metric)
        return f"{noun} is {_score(seeds, metric):,.{digits}{style}}{unit}"


def effect_of(
    store: Store, before: Sequence[Run], now: Sequence[Run], comparisons: int = 1
) -> Effect | None:
    """From the finished seeds of two configurations. None if a run's files are damaged."""
    task = now[0].plan.protocol.task

    def measure(seeds: Sequence[Run]) -> Measurement:
        influences = [_valid_influence(store, run) for run in seeds]
        return Measurement.of_seeds([run.result["valid"][task.metric] for run in seeds], influences)

    try:
        return effect(measure(before), measure(now), task, comparisons)
    except ArenaError:
        return None


def value_text(value: Any) -> str:
    """As a knob shows it. `Spec.parse` reads it back."""
    if isinstance(value, float):
        return np.format_float_positional(value, 6, fractional=False, trim="-")
    if isinstance(value, tuple | list) and all(isinstance(width, int) for width in value):
        return as_text(value).replace(",", "-")
    return f"{value:,}" if type(value) is int else as_text(value)


@lru_cache(maxsize=256)
def _valid_influence(store: Store, run: Run) -> np.ndarray:
    plan, stored = run.plan, store.influence(run.id)
    if stored is None:
        raise ArenaError("The run has been deleted.")
    metric = plan.protocol.task.metric
    if VALID + metric in stored:
        return stored[VALID + metric]
    # Release 1.0.0 kept them for test rows only.
    split = store.datasets.split(plan.dataset, plan.protocol)
    fitted = read_weights(store.weights_path(run.id))
    scale = replace(fitted.scale, task=plan.protocol.task)
    model = build_model(model_class(plan.model), plan.settings, fitted, split.history)
    return evaluator_for(split, "valid", scale)(model).influence[metric]


def _differing(before: Plan, now: Plan) -> list[str]:
    shared = (name for name in now.settings if name in before.settings)
    return [name for name in shared if now.settings[name] != before.settings[name]]


def _values(name: str, plans: Sequence[Plan]) -> str:
    return " / ".join(dict.fromkeys(value_text(plan.settings[name]) for plan in plans))


def _score(seeds: Sequence[Run], metric: str) -> float:
    return fmean(run.result["valid"][metric] for run in seeds)


def _cost(before: Sequence[Run], now: Sequence[Run]) -> str:
    old, new = (fmean(run.result["train_seconds"] for run in runs) for runs in (before, now))
    ratio = now[0].result["parameters"] / max(before[0].result["parameters"], 1)
    if abs(ratio - 1) < SAME_SIZE:
        size = "as many parameters" if ratio == 1 else "about as many parameters"
    elif ratio < 1:
        size = f"{ratio:.{0 if ratio >= 0.01 else 2}%} of the parameters"
    elif ratio < 1.5:
        size = f"{ratio - 1:.0%} more parameters"
    else:
        size = f"{ratio:.1f}× the parameters"
    return f"{size}, in {_duration(new)} (was {_duration(old)})"


def _duration(seconds: float) -> str:
    return "under 0.1 s" if seconds < 0.1 else f"{seconds:,.1f} s"
