"""What charts/curves.py describes, as a Plotly figure for `result.plot()`."""

import math
from collections.abc import Iterator
from typing import Any

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from recsys_core.charts.curves import Curves
from recsys_core.charts.style import GREY, faded, literal

PANELS_ACROSS = 2
ROW_HEIGHT = 320


def curves_figure(chart: Curves) -> go.Figure:
    panels = chart["panels"]
    across, down = min(len(panels), PANELS_ACROSS), math.ceil(len(panels) / PANELS_ACROSS)
    headings = [literal(panel["heading"]) for panel in panels]
    figure, in_legend = make_subplots(down, across, subplot_titles=headings), set()
    for n, panel in enumerate(panels):
        row, column = n // across + 1, n % across + 1
        for line in panel["lines"]:
            for trace in _traces(line, is_listed=line["key"] not in in_legend):
                figure.add_trace(trace, row, column)
            in_legend.add(line["key"])
        for name, level in panel["levels"].items():
            look = {"color": GREY, "dash": "dot", "width": 1.2}
            figure.add_hline(level, row, column, line=look, annotation_text=literal(name))
        form = ".1~%" if panel.get("percent") else None
        figure.update_yaxes(range=panel["range"], tickformat=form, row=row, col=column)
        figure.update_xaxes(title_text=chart["x"], row=row, col=column)
    title = {"text": literal(chart["title"]), "subtitle": {"text": literal(chart["note"])}}
    height = down * ROW_HEIGHT + 130 if down > 1 else None
    return figure.update_layout(title=title, showlegend=True, height=height)


def _traces(line: dict[str, Any], is_listed: bool) -> Iterator[go.Scatter]:
    """The band over seeds, each phase, and the best epoch. The legend switches them together."""
    colour, points = line["colour"], [p for phase in line["phases"] for p in phase["points"]]
    shared = {"name": literal(line["label"]), "legendgroup": line["key"], "showlegend": False}
    if len(points[0]) > 2:
        x, _, low, high = map(list, zip(*points, strict=True))
        band = {"fill": "toself", "fillcolor": faded(colour, 0.16), "hoverinfo": "skip"}
        yield go.Scatter(shared | band, x=x + x[::-1], y=low + high[::-1], mode="none")
    last: list[list[float]] = []
    for phase in line["phases"]:
        own, last = [*last, *phase["points"]], phase["points"][-1:]
        yield go.Scatter(
            shared | {"showlegend": is_listed and phase is line["phases"][-1]},
            x=[point[0] for point in own],
            y=[point[1] for point in own],
            mode="lines+markers" if phase["name"] or len(points) == 1 else "lines",
            line={"color": colour, "dash": line["dash"], "width": 0.6 if phase["name"] else 2.4},
            hovertext=literal(phase["name"]),
        )
    if line["best"]:
        star = {"symbol": "star", "size": 12, "color": colour}
        x, y = line["best"][:1], line["best"][1:]
        yield go.Scatter(shared, x=x, y=y, mode="markers", marker=star, hovertext="Best epoch")
