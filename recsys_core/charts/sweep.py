"""A grid's panels, and a search's progress."""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd

from recsys_core.charts.colours import model_colour
from recsys_core.charts.style import Figure, axis, faded, figure, literal
from recsys_core.metrics import describe, direction
from recsys_core.registry.models import model_class, setting_specs
from recsys_core.search.grid import Grid
from recsys_core.search.study import Study
from recsys_core.search.trial import Outcome, Trial
from recsys_core.settings import as_text

HEAT = [[0, "#EEF4FC"], [1, "#62A0E4"]]
NO_SCORE = [[0, "#C9CDD4"], [1, "#C9CDD4"]]
HEAT_TEXT = "#10151F"  # over 6 to 1 against every cell, in either theme and on paper


def grid_figures(grid: Grid, table: pd.DataFrame) -> dict[str, Figure]:
    """One panel for each model, all on one scale. A point's `customdata` is its cell's id."""
    scores = table[f"valid_{grid.metric}"].dropna()
    span = (scores.min(), scores.max()) if len(scores) else (0, 1)
    draw = _line_panel if len(grid.axes) == 1 else _heat_panel
    return {
        model: draw(grid, model, table[table["model"] == model].set_index(list(grid.axes)), span)
        for model in grid.request.models
    }


def _cell(rows: pd.DataFrame, key: Any, metric: str) -> tuple[float | None, str, str]:
    row = rows.loc[key]
    score = float(row[f"valid_{metric}"])
    if math.isnan(score):
        return None, row["status"], row["id"]
    return score, f"{score:.4f}", row["id"]


def _setting_axis(grid: Grid, name: str) -> dict[str, Any]:
    values = [literal(as_text(value)) for value in grid.axes[name]]
    order = {"categoryarray": values, "range": [-0.5, len(values) - 0.5]}
    return axis(grid.specs[name].label, type="category", showgrid=False, **order)


def _line_panel(grid: Grid, model: str, rows: pd.DataFrame, span: tuple[float, float]) -> Figure:
    (name,) = grid.axes
    cells = [_cell(rows, as_text(value), grid.metric) for value in grid.axes[name]]
    x, margin = _setting_axis(grid, name), 0.1 * (span[1] - span[0]) or 0.01
    trace = {
        "x": x["categoryarray"],
        "y": [score for score, _, _ in cells],
        "customdata": [run for _, _, run in cells],
        "mode": "lines+markers",
        "marker": {"size": 11, "color": model_colour(model)},
        "line": {"color": model_colour(model)},
        "hovertemplate": "%{y:.4f}: click for its curves<extra></extra>",
    }
    y = axis(_score_title(grid.metric), range=[span[0] - margin, span[1] + margin])
    return figure(model_class(model).title, [trace], x, y)


def _heat_panel(grid: Grid, model: str, rows: pd.DataFrame, span: tuple[float, float]) -> Figure:
    (down, heights), (across, widths) = grid.axes.items()
    cells = [[_cell(rows, (as_text(h), as_text(w)), grid.metric) for w in widths] for h in heights]
    scores, texts, runs = ([[cell[n] for cell in row] for row in cells] for n in range(3))
    x, y = _setting_axis(grid, across), _setting_axis(grid, down)
    # The cells with no score lie in a grey map of their own, so their status can be read.
    gaps = [[0 if score is None else None for score in row] for row in scores]
    unscored = _heat_map(x, y, gaps, texts) | {"colorscale": NO_SCORE, "hoverinfo": "skip"}
    trace = _heat_map(x, y, scores, texts) | {
        "customdata": runs,
        "zmin": span[0] - 1e-9,
        "zmax": span[1],
        "colorscale": HEAT,
        "reversescale": direction(grid.metric) < 0,
        "hoverongaps": False,
        "hovertemplate": "%{text}: click for its curves<extra></extra>",
    }
    title = f"{model_class(model).title}: {_score_title(grid.metric)}, darker is better"
    return figure(title, [unscored, trace], x, y)


def _heat_map(
    x: dict[str, Any], y: dict[str, Any], values: list[list[Any]], texts: list[list[Any]]
) -> dict[str, Any]:
    return {
        "type": "heatmap",
        "x": x["categoryarray"],
        "y": y["categoryarray"],
        "z": values,
        "text": np.where(pd.isna(np.array(values)), "", texts).tolist(),
        "texttemplate": "%{text}",
        "textfont": {"size": 15, "color": HEAT_TEXT},
        "xgap": 3,
        "ygap": 3,
        "showscale": False,
    }


def tuning_figure(searches: Sequence[tuple[Study, list[Trial]]]) -> Figure:
    metric, traces = searches[0][0].metric, []
    better = max if direction(metric) > 0 else min
    for study, trials in searches:
        timed = zip(accumulate(trial.seconds for trial in trials), trials, strict=True)
        done = [(spent, t.score) for spent, t in timed if t.outcome is Outcome.VALIDATED]
        scores = [score for _, score in done if score is not None]
        colour, name = model_colour(study.model), model_class(study.model).title
        shared = {"x": [seconds for seconds, _ in done], "legendgroup": name, "name": literal(name)}
        dots = {"mode": "markers", "marker": {"color": faded(colour, 0.45)}, "showlegend": False}
        line = {"mode": "lines", "line": {"color": colour, "shape": "hv", "width": 2.2}}
        traces += [shared | dots | {"y": scores}]
        traces += [shared | line | {"y": list(accumulate(scores, better))}]
    x = axis("Seconds of each model's budget", rangemode="tozero")
    return figure("Trials, and the best so far", traces, x, axis(_score_title(metric)))


def importance_figure(importances: Mapping[str, Mapping[str, float]]) -> Figure:
    traces = [
        {
            "type": "bar",
            "x": [setting_specs([model])[name].label for name in shares],
            "y": list(shares.values()),
            "name": literal(model_class(model).title),
            "marker": {"color": model_colour(model)},
        }
        for model, shares in importances.items()
    ]
    y = axis("Share of the effect", tickformat=".0%")
    return figure("Which settings mattered", traces, axis(), y, showlegend=True)


def _score_title(metric: str) -> str:
    return f"Validation {describe(metric).label}"
