"""A data set's portrait."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from recsys_core.charts.style import ACCENT, COLOURS, GREY, Figure, axis, figure, literal
from recsys_core.data.dataset import Dataset
from recsys_core.data.schema import FieldType
from recsys_core.splits.hashing import collision_share, fingerprints
from recsys_core.splits.periods import Periods, date_text

MOST_BARS = 24
RARE_ROWS = 5
HOUR, DAY = 3600, 86_400
TIME_STEPS = {"minute": 60, "hour": HOUR, "day": DAY, "week": 7 * DAY, "30 days": 30 * DAY}
MOST_TIME_BARS = 150
PERIOD_COLOURS = (GREY, COLOURS[1], ACCENT)
SIDES = {"user": ("Users", ACCENT), "item": ("Items", COLOURS[1])}


def overview_figures(data: Dataset) -> dict[str, Figure]:
    """Whichever its fields give."""
    schema, figures = data.summary.schema, {}
    if schema.has(FieldType.AMOUNT):
        figures["values"] = _values(data.coded["rating"].dropna())
    if schema.has(FieldType.TIME):
        figures["activity"] = _activity(data.coded["time"].dropna().to_numpy())
    figures |= {"tail": _long_tail(data), "collisions": _collisions(data)} | _fields(data)
    return {name: each for name, each in figures.items() if each["data"]}


def _bars(x: Sequence[object], y: np.ndarray, hover: str = "%{y:,} rows") -> dict[str, object]:
    bars = {"type": "bar", "x": x, "y": y.tolist(), "marker": {"color": ACCENT}}
    return bars | {"hovertemplate": f"%{{x}}: {hover}<extra></extra>"}


def _fields(data: Dataset) -> dict[str, Figure]:
    """Those with the most values, which decide a model's size and what the bucket size does."""
    identifiers = data.catalogue.schema.identifiers
    features = sorted(data.catalogue.features, key=lambda f: -len(f.values))
    features = [feature for feature in features if feature.name in identifiers][:MOST_BARS]
    if not features:
        return {}
    names = [literal(feature.column) for feature in features]
    counts = [np.bincount(data.coded[feature.name]) for feature in features]
    sizes = _bars(names, np.array([len(each) for each in counts]), "%{y:,} categories")
    shares = np.array([each[each < RARE_ROWS].sum() / each.sum() for each in counts])
    rare, x = _bars(names, shares, "%{y:.1%} of rows"), axis(type="category")
    size_axis = axis("Categories", type="log", dtick=1)
    share_axis = axis("Share of rows", tickformat=".0%", rangemode="nonnegative")
    return {
        "categories": figure("Categories in each field", [sizes], x, size_axis),
        "rare": figure(f"Rows whose category has under {RARE_ROWS} rows", [rare], x, share_axis),
    }


def _values(values: pd.Series) -> Figure:
    counts = values.value_counts().sort_index()
    if len(counts) <= MOST_BARS:
        x, heights, title = [float(str(v)) for v in counts.index.to_numpy()], counts, "Value"
    else:
        # Counts have outliers that would leave one bar.
        clipped = values.clip(*values.quantile([0.005, 0.995]))
        heights, edges = np.histogram(clipped, MOST_BARS)
        x, title = ((edges[1:] + edges[:-1]) / 2).tolist(), "Value (extremes in the end bars)"
    return figure("Ratings", [_bars(x, np.asarray(heights))], axis(title), axis("Rows"))


def _activity(seconds: np.ndarray) -> Figure:
    counts, edges = np.histogram(seconds, 60)
    moments = pd.to_datetime(edges[:-1].round(), unit="s").astype(str).tolist()
    return figure("Activity over time", [_bars(moments, counts)], axis(type="date"), axis("Rows"))


def periods_figure(seconds: np.ndarray, periods: Periods) -> Figure:
    """A bar that a cut-off falls in is shared by two periods."""
    span = np.ptp(seconds) / MOST_TIME_BARS
    unit, step = next(((u, s) for u, s in TIME_STEPS.items() if s >= span), ("year", 365 * DAY))
    origin = periods.valid // step * step if step <= DAY else periods.valid // DAY * DAY
    bar, part = (seconds - origin) // step, periods.part_of(seconds)
    names = "Training", f"Validation, from {date_text(periods.valid)}"
    traces = []
    for number, name in enumerate((*names, f"Test, from {date_text(periods.test)}")):
        bars, counts = np.unique(bar[part == number], return_counts=True)
        trace = _bars([date_text(origin + each * step) for each in bars], counts)
        look = {"marker": {"color": PERIOD_COLOURS[number]}, "width": 900 * step, "offset": 0}
        traces.append(trace | look | {"name": name})
    y = axis(f"Events per {unit}")
    return figure("Events over time", traces, axis(type="date"), y, barmode="stack")


def _long_tail(data: Dataset) -> Figure:
    traces = []
    for side in data.catalogue.ids:
        counts = np.sort(np.bincount(data.coded[side]))[::-1]
        ranks = np.unique(np.geomspace(1, len(counts), 150).round().astype(int))
        traces.append(_line(side, ranks.tolist(), counts[ranks - 1].tolist(), "No. %{x:,}: %{y:,}"))
    x, y = axis("Rank, busiest first", type="log", dtick=1), axis("Rows", type="log", dtick=1)
    return figure("The long tail", traces, x, y)


def _collisions(data: Dataset) -> Figure:
    most = max(data.summary.users, data.summary.items, 1)
    sizes, traces = np.unique(np.geomspace(10, 200 * most, 30).astype(int)), []
    for side, ids in data.catalogue.ids.items():
        prints = fingerprints(ids)
        shares = [collision_share(prints, size) for size in sizes]
        traces.append(_line(side, sizes.tolist(), shares, "%{x:,} buckets: %{y:.1%}"))
    x, y = axis("Bucket size", type="log", dtick=1), axis("Ids that collide", tickformat=".0%")
    return figure("Hash collisions", traces, x, y)


def _line(side: str, x: list[int], y: list[float], hover: str) -> dict[str, object]:
    name, colour = SIDES[side]
    line = {"color": colour, "width": 2.2}
    return {"x": x, "y": y, "name": name, "mode": "lines", "line": line, "hovertemplate": hover}
