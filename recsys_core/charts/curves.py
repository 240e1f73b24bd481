"""The race: losses and a metric for many runs, each named at the end of its line."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from recsys_core.charts.series import Series
from recsys_core.charts.style import GREY, Figure, axis, faded, figure, literal, wrapped
from recsys_core.store.store import Curve
from recsys_core.tasks.metrics import describe
from recsys_core.training.loop import MAIN_PHASE

Trace = dict[str, Any]

X_TITLES = {"epoch": "Epoch", "seconds": "Seconds of training"}
LOSS_ROWS = {"valid_loss": "Validation rows", "train_loss": "Training rows"}
WIDTHS, OPACITIES = {"before": 1.7, "pinned": 1.5}, {"before": 0.6}
MOST_POINTS = 400
NAME_WIDTH = 14  # characters, before it wraps
NEARLY_AS_LONG = 0.7
TOO_HIGH = 2  # times the peak of the calmest curve
LEGEND = "A star marks the best epoch, dots mark pre-training, and a band the range over seeds."


def loss_figure(
    series: Sequence[Series],
    x: str,
    guides: Mapping[str, float] | None = None,
    validated: bool = True,
) -> Figure:
    """Validation above training. Losses of different kinds stand side by side."""
    rows = list(LOSS_ROWS)[not validated :]
    drawn = [each for each in series if any(_values(each, row) for row in rows)]
    kinds = list(dict.fromkeys(each.loss for each in drawn)) or [""]
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": []}
    for column, kind in enumerate(kinds):
        own = [each for each in drawn if each.loss == kind]
        across = [column / len(kinds) + 0.07 * (column > 0), (column + 1) / len(kinds)]
        across[1] -= 0.16 * (kind != kinds[-1])  # room for the names
        for place, row in enumerate(rows):
            number = column * len(rows) + place + 1
            on = {"xaxis": _id("x", column + 1), "yaxis": _id("y", number)}
            lines, limits = _lines(own, x, row, False, guides if row == rows[-1] else None)
            traces += [trace | on | {"uid": f"{trace['uid']}-{row}"} for trace in lines]
            traces += [] if lines else [{"x": [], "y": []} | on]  # or its axes are left out
            domain = [0, 1] if len(rows) == 1 else [[0.53, 1], [0, 0.47]][place]
            title = LOSS_ROWS[row] * (column == 0)
            layout[_id("yaxis", number)] = axis(title, domain=domain, anchor=on["xaxis"], **limits)
        layout[_id("xaxis", column + 1)] = _x_axis(x, domain=across, anchor=on["yaxis"])
        if kinds[1:]:
            layout["annotations"].append(_note(wrapped(kind, 18), sum(across) / 2, 1, "bottom"))
    title = f"Loss{': ' + kinds[0].lower() if kinds[0] and not kinds[1:] else ''}, lower is better"
    if solved := [each.name for each in series if each.best_epoch and each not in drawn]:
        title += f". No loss curve for {', '.join(solved)}"
    return _named(title, traces, layout, top=30 * bool(kinds[1:]))


def metric_figure(
    series: Sequence[Series], x: str, metric: str, references: Mapping[str, float] | None = None
) -> Figure:
    about = describe(metric)
    end = max((each.points[-1][x] for each in series if each.points), default=0)
    # What is solved in one step stays level from then on.
    series = [
        replace(each, points=[*each.points, each.points[0] | {x: end}])
        if len(each.points) == 1 and each.best_epoch
        else each
        for each in series
    ]
    traces, limits = _lines(series, x, metric, about.higher_is_better, references)
    better = "higher" if about.higher_is_better else "lower"
    y = axis("", tickformat=".1~%" * about.is_share, **limits)
    title = f"{about.label} on validation rows, {better} is better"
    return _named(title, traces, {"xaxis": _x_axis(x), "yaxis": y})


def _lines(
    series: Sequence[Series],
    x: str,
    y: str,
    higher_is_better: bool,
    references: Mapping[str, float] | None,
) -> tuple[list[Trace], dict[str, Any]]:
    """And the axis's limits, which keep a run that blew up from flattening the others."""
    series = sorted((s for s in series if _values(s, y)), key=lambda s: s.role == "now")
    calm = [_values(each, y) for each in series if not each.diverged]
    if calm and not higher_is_better:
        calm = [values for values in calm if max(values) <= TOO_HIGH * abs(min(map(max, calm)))]
    low, high, limits = -math.inf, math.inf, {}
    if calm and len(calm) < len(series):
        readable = [*itertools.chain(*calm), *(references or {}).values()]
        room = 0.3 * (max(readable) - min(readable)) or 0.01
        low, high = min(readable) - room, max(readable) + room
        limits = {"autorangeoptions": {"clipmin": low, "clipmax": high}}
    end = max((each.points[-1][x] for each in series), default=0)
    traces = [t for name, level in (references or {}).items() for t in _level(name, level, end)]
    names = []
    for each in series:
        points = [point for point in each.points if _is_number(point.get(y))]
        traces += _curve(each, points, x, y)
        last = points[-1][y]
        name = each.name + " diverged" * each.diverged + " ↑" * (last > high) + " ↓" * (last < low)
        height = min(max(last, low + 0.04 * (high - low)), high) if limits else last
        # Just short of the longest line, a name would lie across it.
        place = end if points[-1][x] >= NEARLY_AS_LONG * end else points[-1][x]
        names.append(_end_label(each.key, name, place, height, each.colour, each.role != "before"))
    return [*traces, *names] if series else [], limits


def _curve(series: Series, points: Curve, x: str, y: str) -> list[Trace]:
    """The band, one line for each phase, and the star."""
    traces, before = [], list[dict[str, Any]]()
    colour = faded(series.colour, OPACITIES.get(series.role, 1))
    width = WIDTHS.get(series.role, 2.6)
    if f"{y}_range" in points[0]:
        outline = [p | {y: p[f"{y}_range"][0]} for p in points]
        outline += [p | {y: p[f"{y}_range"][1]} for p in reversed(points)]
        shade = faded(series.colour, 0.16 * OPACITIES.get(series.role, 1))
        fill = {"fill": "toself", "fillcolor": shade, "line": {"width": 0}, "hoverinfo": "skip"}
        traces.append(_trace(series, outline, x, y, "range", hovertemplate=None, **fill))
    for phase, own in itertools.groupby(points, lambda point: point["phase"]):
        line = {"color": colour, "width": width, "dash": series.dash}
        before, dots = [*before[-1:], *own], {"size": 2 * width, "color": colour}
        look = {"line": line, "marker": dots, "mode": "lines" if before[1:] else "markers"}
        if phase != MAIN_PHASE:  # often the very curve of another model, which must show through
            look |= {"mode": "lines+markers", "line": line | {"width": 0.6}}
        traces.append(_trace(series, before, x, y, phase * (phase != MAIN_PHASE), **look))
    best = [point for point in points if point["epoch"] == series.best_epoch][:1]
    star = {"symbol": "star-open" if series.role == "before" else "star", "size": 12}
    marker = star | {"color": colour}
    traces.append(_trace(series, best, x, y, "best epoch", mode="markers", marker=marker))
    return [trace for trace in traces if trace["x"]]


def _trace(series: Series, points: Curve, x: str, y: str, part: str, **more: Any) -> Trace:
    drawn = points[:: -(len(points) // MOST_POINTS + 1)][::-1]  # thinned, keeping the newest
    name = literal(series.label)
    return {
        "uid": f"{series.key}-{''.join(filter(str.isalnum, part))}",
        "legendgroup": series.key,
        "name": name,
        "meta": "<br>".join(filter(None, [name, series.role, literal(part)])),
        "x": [round(point[x], 4) for point in drawn],
        "y": [round(point[y], 5) for point in drawn],
        "mode": "lines",
        "hovertemplate": f"%{{meta}}<br>%{{y:.4f}} at {x} %{{x:.3~f}}<extra></extra>",
    } | more


def _level(name: str, value: float, end: float) -> list[Trace]:
    key = "level-" + "".join(filter(str.isalnum, name))
    line = {"color": GREY, "width": 1.2, "dash": "dot"}
    across = {"x": [0, end], "y": [value, value], "mode": "lines", "line": line, "hoverinfo": "y"}
    return [{"uid": key} | across, _end_label(key, name, end, value, GREY, bold=False)]


def _end_label(key: str, name: str, x: float, y: float, colour: str, bold: bool) -> Trace:
    """draw.js moves apart those that would overlap."""
    return {
        "uid": f"{key}-name",
        "x": [x],
        "y": [y],
        "text": [wrapped(name, NAME_WIDTH)],
        "mode": "markers+text",
        "marker": {"size": 10, "opacity": 0},
        "textposition": "middle right",
        "textfont": {"color": colour, "weight": 700 if bold else 400},
        "cliponaxis": False,
        "hoverinfo": "skip",
    }


def _named(title: str, traces: list[Trace], layout: dict[str, Any], top: int = 0) -> Figure:
    """With a margin for the names. draw.js scales it with the font."""
    names = [line for t in traces if "text" in t for line in t["text"][0].split("<br>")]
    right = 10 + 6 * min(NAME_WIDTH, max(map(len, names), default=0))
    margin = {"l": 10, "r": right, "t": 30 + top, "b": 10}
    for name in (name for name in layout if "axis" in name and not names):
        layout[name] |= {"showticklabels": False, "range": [0, 4]}  # any numbers would be made up
    x, y = layout.pop("xaxis"), layout.pop("yaxis")
    return figure(title, traces, x, y, margin=margin, showlegend=False, **layout)


def _note(text: str, x: float, y: float, anchor: str) -> dict[str, Any]:
    at = {"x": x, "y": y, "xref": "paper", "yref": "paper", "xanchor": "center", "yanchor": anchor}
    return {"text": text, "showarrow": False} | at


def _x_axis(x: str, **more: Any) -> dict[str, Any]:
    return axis(X_TITLES[x], rangemode="tozero", **more)


def _id(name: str, number: int) -> str:
    return name if number == 1 else f"{name}{number}"


def _values(series: Series, y: str) -> list[float]:
    return [point[y] for point in series.points if _is_number(point.get(y))]


def _is_number(value: float | None) -> bool:
    return value is not None and math.isfinite(value)
