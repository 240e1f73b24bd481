"""A closer look at trained models."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import pandas as pd

from recsys_core.charts.colours import model_colour, run_colours
from recsys_core.charts.series import DASHES
from recsys_core.charts.style import ACCENT, COLOURS, GREY, Figure, axis, figure, literal
from recsys_core.experiments.leaderboard import Entry
from recsys_core.metrics import Metric
from recsys_core.serving.item_map import OTHER

Tables = Sequence[tuple[Entry, pd.DataFrame]]
SYMBOLS = ("circle", "circle-open", "diamond", "square-open", "x")
DASHED = {"color": GREY, "width": 1, "dash": "dash"}
DIAGONAL = {"type": "line", "x0": 0, "y0": 0, "x1": 1, "y1": 1, "line": DASHED}


def map_figure(items: pd.DataFrame) -> Figure:
    groups = sorted(items["group"].unique(), key=lambda group: (group == OTHER, group))
    traces = []
    for number, group in enumerate(groups):
        own = items[items["group"] == group]
        sizes = 5 + 12 * (own["count"] / items["count"].max()) ** 0.5
        colour = GREY if group == OTHER else COLOURS[number]
        traces.append(
            {
                **{name: own[name].round(3).tolist() for name in "xy"},
                "name": literal(group),
                "text": [literal(title) for title in own["title"]],
                "mode": "markers",
                "marker": {"color": colour, "size": sizes.round(1).tolist(), "line": {"width": 0}},
                "hovertemplate": "%{text}",
            }
        )
    title = f"The {len(items):,} most popular items: those that the model finds alike lie together"
    return figure(title, traces, axis(visible=False), axis(visible=False))


def terms_figure(terms: pd.DataFrame) -> Figure:
    """A waterfall from the starting point to the score."""
    labels = [*map(literal, terms["term"]), "<b>Total</b>"]
    values = terms["value"].tolist()
    trace = {
        "type": "waterfall",
        "orientation": "h",
        "y": list(range(len(labels))),
        "x": [*values, 0],
        "measure": ["absolute", *["relative"] * (len(values) - 1), "total"],
        "text": [f"{values[0]:.3f}", *(f"{v:+.3f}" for v in values[1:]), f"{sum(values):.3f}"],
        "textposition": "outside",
        "cliponaxis": False,
        "increasing": {"marker": {"color": ACCENT}},
        "decreasing": {"marker": {"color": COLOURS[4]}},
        "totals": {"marker": {"color": GREY}},
        "connector": {"line": {"color": GREY, "width": 1}},
        "hoverinfo": "skip",
    }
    y = axis(tickvals=trace["y"], ticktext=labels, autorange="reversed", showgrid=False)
    ends = [0.0, *accumulate(values)]
    room = 0.15 * (max(ends) - min(ends)) or 0.1  # for the figures beside the bars
    x = axis(range=[min(ends) - room if min(ends) < 0 else 0.0, max(ends) + room])
    return figure("", [trace], x, y, margin={"l": 10, "r": 10, "t": 6, "b": 10})


def slices_figure(
    tables: Tables, title: str, x_title: str, metric: Metric, colour_by_run: bool = False
) -> Figure:
    traces, colours = [], run_colours([entry.model for entry, _ in tables], colour_by_run)
    for (entry, table), colour in zip(tables, colours, strict=True):
        names = [f"{name}<br>{rows:,} rows" for name, rows in table[["slice", "rows"]].to_numpy()]
        bars = {
            "array": _numbers(table["high"] - table["value"]),
            "arrayminus": _numbers(table["value"] - table["low"]),
            "thickness": 1.2,
            "color": colour,
        }
        points = {"x": names, "y": _numbers(table["value"]), "error_y": bars}
        traces.append(_of(entry, tables, "markers", colour) | points | {"offsetgroup": entry.key})
    y = axis(f"{metric.label} ({'higher' if metric.higher_is_better else 'lower'} is better)")
    spread = pd.concat(table[["value", "low", "high"]] for _, table in tables).stack().dropna()
    if len(spread):  # grouped points would otherwise start from zero, as bars do
        margin = 0.05 * (spread.max() - spread.min()) or 0.01
        y["range"] = [spread.min() - margin, spread.max() + margin]
    x = axis(x_title, type="category")
    return figure(title, traces, x, y, scattermode="group", scattergap=0.5)


def roc_figure(tables: Tables, yes: str) -> Figure:
    traces = [
        _of(entry, tables, "lines")
        | {"x": _numbers(table["false_positive_rate"]), "y": _numbers(table["true_positive_rate"])}
        for entry, table in tables
    ]
    x, y = axis(f"Other rows called a {yes}"), axis(f"Rows with a {yes} found")
    return figure("ROC: nearer the top left is better", traces, x, y, shapes=[DIAGONAL])


def calibration_figure(tables: Tables, yes: str) -> Figure:
    traces = [
        _of(entry, tables, "lines+markers")
        | {"x": _numbers(table["predicted"]), "y": _numbers(table["observed"])}
        | {"text": [f"{rows:,} rows" for rows in table["rows"]]}
        for entry, table in tables
    ]
    x, y = axis(f"Predicted chance of a {yes}"), axis(f"Share really a {yes}")
    return figure("Calibration: on the diagonal is right", traces, x, y, shapes=[DIAGONAL])


def _of(entry: Entry, tables: Tables, mode: str, colour: str = "") -> dict[str, Any]:
    colour = colour or model_colour(entry.model)
    own = [other for other, _ in tables if other.model == entry.model]
    turn = own.index(entry) % len(DASHES)  # colour is the model's
    marker = {"color": colour, "size": 9, "symbol": SYMBOLS[turn]}
    look = {"line": {"color": colour, "dash": DASHES[turn]}, "marker": marker}
    return {"name": literal(entry.label), "mode": mode} | look


def _numbers(column: pd.Series) -> list[float | None]:
    return [None if pd.isna(value) else round(float(value), 5) for value in column]
