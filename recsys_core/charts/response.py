"""A knob's response curve, laid out in percent, so that each point stands under its stop."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from recsys_core.knobs.changes import value_text
from recsys_core.knobs.positions import Knob
from recsys_core.metrics import direction
from recsys_core.registry.models import model_class
from recsys_core.store.runs import Run
from recsys_core.tasks import Task

TOP, BOTTOM = 8, 70  # the stops' labels are below
CHARACTER, OVERHANG = 3.1, 7  # a label's width for each, and how far it may pass the ends
LEAST_SPAN = 8  # times the seed's noise, which must not pass for a slope
MOST_SPAN = 2.5  # times the gap to the baseline


class Stop(NamedTuple):
    x: float
    text: str
    tick: str  # empty where there is no room
    tick_x: float
    hint: str


class Dot(NamedTuple):
    x: float
    y: float
    is_current: bool
    is_beyond: bool  # diverged, or too poor to be drawn to scale


@dataclass(frozen=True)
class ResponseAxis:
    """All knobs share one, so that a knob that does nothing looks flat."""

    best: float
    span: float
    sign: int

    @classmethod
    def of(cls, scores: Sequence[float], baseline: float | None, task: Task) -> "ResponseAxis":
        sign = direction(task.metric)
        levels = [*scores, *([] if baseline is None else [baseline])] or [0.0]
        best, worst = max(levels, key=lambda s: sign * s), min(levels, key=lambda s: sign * s)
        least = LEAST_SPAN * task.seed_noise * abs(best) or 1.0
        most = MOST_SPAN * max(least, 0 if baseline is None else abs(best - baseline))
        return cls(best, min(max(abs(best - worst), least), most), sign)

    def height(self, score: float | None) -> tuple[float, bool]:
        """From the top, and whether the score lies beyond the axis."""
        behind = 2.0 if score is None else self.sign * (self.best - score) / self.span
        share = min(behind, 1) if self.sign > 0 else 1 - min(behind, 1)
        return round(TOP + share * (BOTTOM - TOP), 1), behind > 1.0001


def response_curves(
    knob: Knob, runs: Mapping[str, Run], axis: ResponseAxis
) -> dict[str, list[Dot]]:
    curves: dict[str, list[Dot]] = {}
    for model, scores in knob.scores(runs).items():
        for place, stop in enumerate(knob.stops):
            if stop in scores or _has_diverged(knob, model, stop, runs):
                y, is_beyond = axis.height(scores.get(stop))
                dot = Dot(_x(knob, place), y, stop == knob.values[model], is_beyond)
                curves.setdefault(model, []).append(dot)
    return curves


def stops_of(knob: Knob, runs: Mapping[str, Run]) -> list[Stop]:
    texts, scores = [value_text(stop) for stop in knob.stops], knob.scores(runs)
    found, free_from = [], -100.0
    for place, (stop, text) in enumerate(zip(knob.stops, texts, strict=True)):
        hint = [text]
        for model in knob.values:
            state = "diverged" if _has_diverged(knob, model, stop, runs) else "not trained"
            score = f"{scores[model][stop]:.4f}" if stop in scores[model] else state
            hint.append(f"{model_class(model).title}: {score}")
        x, tick = _x(knob, place), _short(stop)
        half = CHARACTER * len(tick) / 2
        centre = round(min(max(x, half - OVERHANG), 100 + OVERHANG - half), 1)
        if fits := centre - half >= free_from:
            free_from = centre + half + CHARACTER / 2
        found.append(Stop(x, text, tick if fits else "", centre, "\n".join(hint)))
    return found


def _short(stop: Any) -> str:
    if type(stop) is int and stop % 1000 == 0:
        return f"{stop // 10**6}M" if stop % 10**6 == 0 else f"{stop // 1000}k"
    return value_text(stop).removeprefix("0")


def _has_diverged(knob: Knob, model: str, stop: Any, runs: Mapping[str, Run]) -> bool:
    return any(runs[run].diverged for run in knob.ids[model, stop] if run in runs)


def _x(knob: Knob, place: int) -> float:
    return round(100 * place / (len(knob.stops) - 1), 2)
