"""The race: losses and a metric for many runs on shared axes."""

import itertools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from recsys_core.charts.colours import model_colour
from recsys_core.charts.style import Figure, axis, faded, figure, level, literal
from recsys_core.experiments.leaderboard import Entry
from recsys_core.store.runs import Plan
from recsys_core.store.store import Curve
from recsys_core.tasks.metrics import describe, direction
from recsys_core.training.loop import MAIN_PHASE
from recsys_core.training.losses import LOSS_LABELS

X_TITLES = {"epoch": "Epoch", "seconds": "Seconds of training"}
MOST_POINTS = 400
LEGEND = "Stars mark best epochs, dots pre-training, and bands the range over seeds."


@dataclass(frozen=True)
class Series:
    key: str
    label: str
    colour: str
    loss: str  # only runs with the same one are drawn together
    points: Curve  # over several seeds: means, each with a `NAME_range`
    best_epoch: float | None

    @classmethod
    def of(cls, entry: Entry) -> "Series":
        plan, seeds = entry.runs[0].plan, list(zip(entry.runs, entry.curves, strict=True))
        done = [curve for run, curve in seeds if run.finished]
        if len(done) > 1:
            points, metric = _over_seeds(done), plan.protocol.task.metric
            best = max(points, key=lambda point: direction(metric) * point[metric])["epoch"]
        else:
            run, points = max(seeds, key=lambda seed: (seed[0].finished, len(seed[1])))
            best = run.result.get("best_epoch")
        return cls(entry.key, entry.label, model_colour(entry.model), loss_kind(plan), points, best)

    def until(self, seconds: float) -> "Series":
        """As it stood after that much training."""
        points = [point for point in self.points if point["seconds"] <= seconds]
        ended = len(points) == len(self.points)
        return replace(self, points=points, best_epoch=self.best_epoch if ended else None)


def loss_kind(plan: Plan) -> str:
    settings = plan.settings
    name = settings.get("loss", plan.protocol.task.losses[0])
    if name == "softmax":
        return f"{LOSS_LABELS[name]}, batch {settings['batch_size']}"
    if name == "cross-entropy" and "negatives" in settings:
        return f"{LOSS_LABELS[name]}, {settings['negatives']} negatives"
    return LOSS_LABELS[name]


def loss_kinds(series: Sequence[Series]) -> list[str]:
    """The commonest first."""
    drawn = (s.loss for s in series if any(p.get("valid_loss") is not None for p in s.points))
    return [kind for kind, _ in Counter(drawn).most_common()]


def loss_figure(
    series: Sequence[Series],
    x: str,
    kind: str | None = None,
    guides: Mapping[str, float] | None = None,
    validated: bool = True,
) -> Figure:
    kind = kind or next(iter(loss_kinds(series)), "Loss")
    traces = []
    for each in (s for s in series if s.loss == kind):
        traces += _lines(each, x, "valid_loss" if validated else "train_loss")
        if validated:
            thin = {"color": faded(each.colour, 0.6), "width": 1.3, "dash": "dash"}
            traces.append(_trace(each, each.points, x, "train_loss", "training", line=thin))
    title = "Loss: validation solid, training dashed" if validated else "Training loss"
    shapes = [level(value, label) for label, value in (guides or {}).items()]
    return figure(title, _with_legend(traces), _x_axis(x), axis(kind), shapes=shapes)


def metric_figure(
    series: Sequence[Series], x: str, metric: str, reference: tuple[str, float] | None = None
) -> Figure:
    about = describe(metric)
    end = max((s.points[-1][x] for s in series if s.points), default=0)
    traces = []
    for each in series:
        if len(each.points) == 1 and each.best_epoch:  # solved in one step, and level from then on
            each = replace(each, points=[*each.points, each.points[0] | {x: end}])
        traces += _lines(each, x, metric)
    title = f"Validation {about.label}: {'higher' if about.higher_is_better else 'lower'} is better"
    shapes = [level(reference[1], reference[0])] if reference else []
    return figure(title, _with_legend(traces), _x_axis(x), axis(about.label), shapes=shapes)


def _x_axis(x: str) -> dict[str, Any]:
    return axis(X_TITLES[x], rangemode="tozero")


def _lines(series: Series, x: str, y: str) -> list[dict[str, Any]]:
    """The band, one line for each phase, and the star."""
    points = [point for point in series.points if point.get(y) is not None]
    traces, before = [], list[dict[str, Any]]()
    if points and f"{y}_range" in points[0]:
        outline = [p | {y: p[f"{y}_range"][0]} for p in points]
        outline += [p | {y: p[f"{y}_range"][1]} for p in reversed(points)]
        fill = {"fill": "toself", "fillcolor": faded(series.colour, 0.16), "line": {"width": 0}}
        traces.append(_trace(series, outline, x, y, "range", hovertemplate=None, **fill))
        traces[-1]["hoverinfo"] = "skip"
    for phase, own in itertools.groupby(points, lambda point: point["phase"]):
        line = {"color": series.colour, "width": 2.2}
        line["dash"] = "solid" if phase == MAIN_PHASE else "dot"
        before = [*before[-1:], *own]
        part = "" if phase == MAIN_PHASE else phase
        mode = "lines" if len(before) > 1 else "lines+markers"
        traces.append(_trace(series, before, x, y, part, line=line, mode=mode, listed=True))
    best = [point for point in points if point["epoch"] == series.best_epoch][:1]
    star = {"symbol": "star", "size": 12, "color": series.colour}
    return [*traces, _trace(series, best, x, y, "best epoch", mode="markers", marker=star)]


def _trace(series: Series, points: Curve, x: str, y: str, part: str, **more: Any) -> dict[str, Any]:
    drawn = [point for point in points if point.get(y) is not None and math.isfinite(point[y])]
    drawn = drawn[:: -(len(drawn) // MOST_POINTS + 1)][::-1]  # thinned, keeping the newest
    name = literal(series.label)
    return {
        "uid": f"{series.key}-{''.join(filter(str.isalnum, part))}",
        "legendgroup": series.key,
        "name": name,
        "meta": f"{name}<br>{literal(part)}" if part else name,
        "x": [round(point[x], 4) for point in drawn],
        "y": [round(point[y], 5) for point in drawn],
        "mode": "lines",
        "hovertemplate": f"%{{meta}}<br>%{{y:.4f}} at {x} %{{x:.3~f}}<extra></extra>",
    } | more


def _with_legend(traces: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """One entry for each run: its latest line."""
    latest = {trace["legendgroup"]: trace for trace in traces if trace.pop("listed", False)}
    return [t | {"showlegend": latest.get(t["legendgroup"]) is t} for t in traces if t["x"]]


def _over_seeds(curves: Sequence[Curve]) -> Curve:
    """Up to the last epoch that every seed reached, so that the mean is always of the same runs."""
    whole = [[point for point in curve if float(point["epoch"]).is_integer()] for curve in curves]
    merged = []
    for points in zip(*whole, strict=False):
        mean = {"phase": points[0]["phase"], "epoch": points[0]["epoch"]}
        for name in points[0].keys() - mean.keys():
            values = [point[name] for point in points if point.get(name) is not None]
            if values:
                mean |= {name: fmean(values), f"{name}_range": (min(values), max(values))}
        merged.append(mean)
    return merged
