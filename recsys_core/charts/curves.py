"""The race: losses and a metric for many runs, as plain dicts that assets/curves.js draws."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from recsys_core.charts.series import Series
from recsys_core.metrics import describe
from recsys_core.training.loop import MAIN_PHASE

Curves = dict[str, Any]
Levels = Mapping[str, float] | None  # to draw across a panel, by name

X_TITLES = {"epoch": "Epoch", "seconds": "Seconds of training"}
VALID_LOSS, TRAIN_LOSS = "valid_loss", "train_loss"
MOST_POINTS = 400
LATE = 0.8  # of the chart's width
TOO_HIGH = 2  # times the peak of the calmest curve


def loss_curves(series: Sequence[Series], x: str, levels: Levels = None) -> Curves:
    """One plot for any line-up: the validation loss, which is the same measure for every model."""
    panel = _panel(_held_level(series, x, VALID_LOSS), x, VALID_LOSS, levels)
    notes = _lacking(series, VALID_LOSS, "No comparable loss was recorded for")
    return _chart("Loss: how far off, lower is better", x, [panel], series, notes)


def training_curves(
    series: Sequence[Series], x: str, levels: Levels = None, validated: bool = False
) -> Curves:
    """A plot for each kind of training loss, after that of `loss_curves` if `validated`.

    There is no empty plot, so there may be none. `levels` are of the training loss.
    """
    panels, notes = [], _lacking(series, TRAIN_LOSS, "No training loss for")
    if validated:
        held_out = _panel(_held_level(series, x, VALID_LOSS), x, VALID_LOSS, None)
        panels.append(held_out | {"heading": "Validation loss"})
        notes += _lacking(series, VALID_LOSS, "No comparable validation loss was recorded for")
    kinds = dict.fromkeys(each.loss for each in series if _values(each, TRAIN_LOSS))
    for kind in kinds:
        panel = _panel([each for each in series if each.loss == kind], x, TRAIN_LOSS, levels)
        panels.append(panel | {"heading": f"Training: {_in_a_sentence(kind)}"})
    if len(kinds) > 1:
        notes.append("Each kind of loss has its own scale.")
    title = f"{'Loss' if validated else 'Training loss'}, lower is better"
    return _chart(title, x, [panel for panel in panels if panel["lines"]], series, notes)


def metric_curves(series: Sequence[Series], x: str, metric: str, levels: Levels = None) -> Curves:
    about = describe(metric)
    panel = _panel(_held_level(series, x, metric), x, metric, levels) | {"percent": about.is_share}
    better = "higher" if about.higher_is_better else "lower"
    return _chart(f"{about.label} on validation rows, {better} is better", x, [panel], series, [])


def has_lines(chart: Curves) -> bool:
    return any(panel["lines"] for panel in chart["panels"])


def legend(series: Sequence[Series], metric: str) -> str:
    """Only what is there to be seen."""
    points = [point for each in series for point in each.points]
    marks = [f"Star: the epoch with the best validation {describe(metric).label}."]
    if any(point["phase"] != MAIN_PHASE for point in points):
        marks.append("Dots: pre-training.")
    if any("seconds_range" in point for point in points):
        marks.append("Band: the range over seeds.")
    if any(each.ranks for each in series):
        marks.append("Loss: the log loss of a fixed sample of held-out items.")
    return " ".join(marks)


def _chart(
    title: str, x: str, panels: list[dict[str, Any]], series: Sequence[Series], notes: list[str]
) -> Curves:
    if lost := ", ".join(each.name for each in series if each.diverged and not each.points):
        notes = [*notes, f"Diverged at once: {lost}."]
    return {"title": title, "note": " ".join(notes), "x": X_TITLES[x], "panels": panels}


def _lacking(series: Sequence[Series], y: str, words: str) -> list[str]:
    """A note on the runs that have ended, and have no such curve."""
    ended = (each for each in series if each.best_epoch is not None)
    names = ", ".join(each.name for each in ended if not _values(each, y))
    return [f"{words} {names}."] if names else []


def _held_level(series: Sequence[Series], x: str, y: str) -> list[Series]:
    """What is solved in one step stays level from then on."""
    end = max((each.points[-1][x] for each in series if each.points), default=0)

    def held(point: dict[str, Any]) -> list[dict[str, Any]]:
        """If nothing lasts much longer, a line must start from 0 to be seen."""
        before = [point | {"epoch": 0, "seconds": 0}] if point[x] > LATE * end else []
        return [*before, point, *([point | {x: end}] if point[x] < end else [])]

    def level(own: Series) -> Series:
        measured = [point for point in own.points if point.get(y) is not None]  # not mere progress
        is_one_step = len(measured) == 1 and own.best_epoch
        return replace(own, points=held(measured[0])) if is_one_step else own

    return [level(each) for each in series]


def _panel(series: Sequence[Series], x: str, y: str, levels: Levels) -> dict[str, Any]:
    series = sorted((s for s in series if _values(s, y)), key=lambda s: s.role == "now")
    if not series:
        return {"heading": "", "lines": [], "levels": {}, "range": None}
    lines, levels = [_line(each, x, y) for each in series], dict(levels or {})
    return {"heading": "", "lines": lines, "levels": levels, "range": _range(series, y, levels)}


def _range(series: Sequence[Series], y: str, levels: Mapping[str, float]) -> list[float]:
    """It leaves out a run that blew up, which would flatten the others."""
    curves = [_values(s, y) for s in series if not s.diverged] or [_values(s, y) for s in series]
    if y == VALID_LOSS:
        is_bounded = series[0].ranks  # by a blind guess
    else:
        is_bounded = y != TRAIN_LOSS and describe(y).higher_is_better
    limit = math.inf if is_bounded else TOO_HIGH * abs(min(map(max, curves)))
    calm = [values for values in curves if max(values) <= limit]
    settled = [values[-1] for values in curves if values[-1] <= limit]  # after a wild start
    shown = [*itertools.chain(*calm), *settled, *levels.values()]
    room = (max(shown) - min(shown) or 0.1 * abs(shown[0]) or 1) * 0.07
    return [min(shown) - room, max(shown) + room * (1 if len(calm) == len(series) else 4)]


def _line(series: Series, x: str, y: str) -> dict[str, Any]:
    points = [point for point in series.points if _is_number(point.get(y))]
    thinned = points[:: -(len(points) // MOST_POINTS + 1)][::-1]  # keeping the newest

    def place(point: Mapping[str, Any]) -> list[float]:
        """And the least and the most over the seeds."""
        return [round(n, 5) for n in (point[x], point[y], *point.get(f"{y}_range", ()))]

    phases = itertools.groupby(thinned, lambda point: point["phase"])
    return {
        "key": series.key,
        "label": series.label,
        "name": f"{series.name} diverged" if series.diverged else series.name,
        "colour": series.colour,
        "role": series.role,
        "dash": series.dash,
        "phases": [
            {"name": "" if phase == MAIN_PHASE else phase, "points": [*map(place, own)]}
            for phase, own in phases
        ],
        "best": next((place(p)[:2] for p in points if p["epoch"] == series.best_epoch), None),
    }


def _values(series: Series, y: str) -> list[float]:
    """With the edges of its band."""
    points = (point for point in series.points if _is_number(point.get(y)))
    return [value for point in points for value in point.get(f"{y}_range", [point[y]])]


def _is_number(value: float | None) -> bool:
    return value is not None and math.isfinite(value)


def _in_a_sentence(kind: str) -> str:
    """A name such as BPR or iALS keeps its capitals."""
    return kind.lower() if kind[1:].islower() else kind
