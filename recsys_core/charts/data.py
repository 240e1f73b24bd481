"""A data set's portrait."""

import numpy as np
import pandas as pd

from recsys_core.charts.style import ACCENT, COLOURS, Figure, axis, figure
from recsys_core.data.dataset import Dataset
from recsys_core.data.hashing import collision_share, fingerprints

MOST_BARS = 24
SIDE_COLOURS = {"Users": ACCENT, "Items": COLOURS[1]}


def overview_figures(data: Dataset) -> dict[str, Figure]:
    figures = {"tail": _long_tail(data), "collisions": _collisions(data)}
    if "time" in data.coded:
        figures = {"activity": _activity(data.coded["time"].dropna().to_numpy())} | figures
    if "rating" in data.coded:
        figures = {"values": _values(data.coded["rating"])} | figures
    return figures


def _bars(x: list[object], counts: np.ndarray) -> list[dict[str, object]]:
    bars = {"type": "bar", "x": x, "y": counts.tolist(), "marker": {"color": ACCENT}}
    return [bars | {"hovertemplate": "%{x}: %{y:,} rows<extra></extra>"}]


def _values(values: pd.Series) -> Figure:
    counts = values.value_counts().sort_index()
    if len(counts) <= MOST_BARS:
        x, heights, title = [float(str(v)) for v in counts.index.to_numpy()], counts, "Value"
    else:
        # Counts have outliers that would leave one bar.
        clipped = values.clip(*values.quantile([0.005, 0.995]))
        heights, edges = np.histogram(clipped, MOST_BARS)
        x, title = ((edges[1:] + edges[:-1]) / 2).tolist(), "Value (extremes in the end bars)"
    return figure("Ratings", _bars([*x], np.asarray(heights)), axis(title), axis("Rows"))


def _activity(seconds: np.ndarray) -> Figure:
    counts, edges = np.histogram(seconds, 60)
    moments = pd.to_datetime(edges[:-1].round(), unit="s").astype(str).tolist()
    return figure("Activity over time", _bars(moments, counts), axis(type="date"), axis("Rows"))


def _long_tail(data: Dataset) -> Figure:
    traces = []
    for side, column in ("Users", "user"), ("Items", "item"):
        counts = np.sort(np.bincount(data.coded[column]))[::-1]
        ranks = np.unique(np.geomspace(1, len(counts), 150).round().astype(int))
        traces.append(_line(side, ranks.tolist(), counts[ranks - 1].tolist(), "No. %{x:,}: %{y:,}"))
    x, y = axis("Rank, busiest first", type="log", dtick=1), axis("Rows", type="log", dtick=1)
    return figure("The long tail", traces, x, y)


def _collisions(data: Dataset) -> Figure:
    sides = {"Users": data.catalogue.user_ids, "Items": data.catalogue.item_ids}
    sizes = np.unique(np.geomspace(10, 200 * max(map(len, sides.values())), 30).astype(int))
    traces = []
    for side, ids in sides.items():
        prints = fingerprints(ids)
        shares = [collision_share(prints, size) for size in sizes]
        traces.append(_line(side, sizes.tolist(), shares, "%{x:,} buckets: %{y:.1%}"))
    x, y = axis("Bucket size", type="log", dtick=1), axis("Ids that collide", tickformat=".0%")
    return figure("Hash collisions", traces, x, y)


def _line(side: str, x: list[int], y: list[float], hover: str) -> dict[str, object]:
    line = {"color": SIDE_COLOURS[side], "width": 2.2}
    return {"x": x, "y": y, "name": side, "mode": "lines", "line": line, "hovertemplate": hover}
