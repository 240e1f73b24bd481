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
LOSS_ROWS = {"valid_loss": "Validation loss", "train_loss": "Training loss"}
MOST_POINTS = 400
TOO_HIGH = 2  # times the peak of the calmest curve


def loss_curves(
    series: Sequence[Series], x: str, levels: Levels = None, validated: bool = True
) -> Curves:
    """Validation above training. Losses of different kinds stand side by side.

    A panel is empty only while there is nothing to draw yet. There are no columns if the runs
    have ended, and were solved without a loss.
    """
    rows = list(LOSS_ROWS) if validated else ["train_loss"]
    drawn = [each for each in series if any(_values(each, row) for row in rows)]
    solved = [each.name for each in series if each.best_epoch and each not in drawn]
    is_waiting = not solved or any(each.active for each in series)
    kinds = list(dict.fromkeys(each.loss for each in drawn))
    if not kinds and is_waiting:
        kinds = [""]
    columns, rows_to_the_left = [], list[str]()
    for kind in kinds:
        own = [each for each in drawn if each.loss == kind]
        own_rows = [row for row in rows if any(_values(each, row) for each in own)] or rows
        panels = [
            _panel(own, x, row, levels if row == rows[-1] else None)
            | {"label": "" if own_rows == rows_to_the_left else LOSS_ROWS[row]}
            for row in own_rows
        ]
        columns.append({"heading": kind if kinds[1:] else "", "panels": panels})
        rows_to_the_left = own_rows
    named = f": {_in_a_sentence(kinds[0])}" if drawn and not kinds[1:] else ""
    title = f"Loss{named}, lower is better"
    if solved:
        title += f". No loss curve for {', '.join(solved)}"
    return {"title": title + _lost(series), "x": X_TITLES[x], "columns": columns}


def metric_curves(series: Sequence[Series], x: str, metric: str, levels: Levels = None) -> Curves:
    about = describe(metric)
    end = max((each.points[-1][x] for each in series if each.points), default=0)
    # What is solved in one step stays level from then on.
    series = [
        replace(each, points=[*each.points, each.points[0] | {x: end}])
        if len(each.points) == 1 and each.best_epoch
        else each
        for each in series
    ]
    panel = _panel(series, x, metric, levels)
    better = "higher" if about.higher_is_better else "lower"
    return {
        "title": f"{about.label} on validation rows, {better} is better{_lost(series)}",
        "x": X_TITLES[x],
        "columns": [{"heading": "", "panels": [panel | {"label": "", "percent": about.is_share}]}],
    }


def legend(series: Sequence[Series], metric: str) -> str:
    """Only what is there to be seen."""
    points = [point for each in series for point in each.points]
    marks = [f"Star: the epoch with the best validation {describe(metric).label}."]
    if any(point["phase"] != MAIN_PHASE for point in points):
        marks.append("Dots: pre-training.")
    if any("seconds_range" in point for point in points):
        marks.append("Band: the range over seeds.")
    return " ".join(marks)


def _lost(series: Sequence[Series]) -> str:
    names = ", ".join(each.name for each in series if each.diverged and not each.points)
    return f". Diverged at once: {names}" if names else ""


def _panel(series: Sequence[Series], x: str, y: str, levels: Levels) -> dict[str, Any]:
    """Its range leaves out a run that blew up, which would flatten the others."""
    series = sorted((s for s in series if _values(s, y)), key=lambda s: s.role == "now")
    if not series:
        return {"lines": [], "levels": {}, "range": None}
    calm = [_values(s, y) for s in series if not s.diverged] or [_values(s, y) for s in series]
    if y in LOSS_ROWS or not describe(y).higher_is_better:
        calm = [values for values in calm if max(values) <= TOO_HIGH * abs(min(map(max, calm)))]
    shown = [*itertools.chain(*calm), *(levels or {}).values()]
    room = (max(shown) - min(shown) or 0.1 * abs(shown[0]) or 1) * 0.07
    return {
        "lines": [_line(each, x, y) for each in series],
        "levels": dict(levels or {}),
        "range": [min(shown) - room, max(shown) + room * (1 if len(calm) == len(series) else 4)],
    }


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
