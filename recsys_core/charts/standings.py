"""Finished runs against each other: their differences, and quality against cost."""

import math

from recsys_core.charts.colours import model_colour
from recsys_core.charts.series import series_of
from recsys_core.charts.style import GREY, Figure, axis, figure, literal, wrapped
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.metrics import describe, direction

DASHED = {"color": GREY, "width": 1.2, "dash": "dash"}
ZERO_LINE = {"type": "line", "x0": 0, "x1": 0, "yref": "paper", "y0": 0, "y1": 1, "line": DASHED}


def difference_figures(board: Leaderboard) -> dict[str, Figure]:
    """None where there are too few test users for an interval."""
    gaps = (gap for s in board.verdict.standings for gap in (s.from_baseline, s.from_leader))
    if not all(math.isfinite(gap.high) for gap in gaps if gap):
        return {}
    others = ["baseline", "leader"] if board.has_baseline and board.trusts_baseline else ["leader"]
    others = others if board.verdict.best else others[:-1]
    return {f"from-{other}": differences_figure(board, other) for other in others}


def differences_height(board: Leaderboard) -> int:
    return 140 + 34 * len(board.verdict.standings)


def differences_figure(board: Leaderboard, versus: str) -> Figure:
    """`versus` is "baseline" or "leader". Better is always to the right."""
    traces: list[Figure] = []
    names, sign = [], direction(board.metric)
    for entry, standing in board.ranked():
        if standing is None:
            continue
        gap = standing.from_baseline if versus == "baseline" else standing.from_leader
        gains = standing.gains_on_baseline if versus == "baseline" else standing.gains_on_leader
        symbol = "circle-open" if gap and not gains.get(board.metric) else "circle"
        margin = gap.high - gap.value if gap else 0
        colour = model_colour(entry.model)
        names.append(wrapped(entry.label, 22, most_lines=2))
        traces.append(
            {
                "x": [sign * gap.value if gap else 0],
                "y": [len(traces)],
                "name": literal(entry.label),
                "mode": "markers",
                "marker": {"color": colour, "size": 11, "symbol": symbol},
                "error_x": {"array": [margin], "color": colour, "thickness": 2, "width": 5},
                "hovertemplate": f"%{{fullData.name}}<br>%{{x:+.4f}} ± {margin:.4f}<extra></extra>",
            }
        )
    label = describe(board.metric).label
    return figure(
        f"Difference from the {versus}, with 95% intervals",
        traces,
        axis(f"Gain in test {label}. A hollow dot is no clear difference"),
        axis(tickvals=list(range(len(names))), ticktext=names, range=[len(names) - 0.5, -0.5]),
        shapes=[ZERO_LINE],
        showlegend=False,
    )


def cost_figure(board: Leaderboard) -> Figure:
    judged = [(entry, s) for entry, s in board.ranked() if s]
    most = max((standing.parameters or 1 for _, standing in judged), default=1)
    about = describe(board.metric)
    names = {series.key: series.name for series in series_of(board.entries)}
    traces: list[Figure] = [
        {
            "x": [max(standing.train_seconds, 1e-3)],
            "y": [standing.test[board.metric].value],
            "name": literal(entry.label),
            "text": [wrapped(names[entry.key], 18)],
            "mode": "markers+text",
            "textposition": "middle right",
            "textfont": {"color": model_colour(entry.model)},
            "cliponaxis": False,
            "marker": {
                "color": model_colour(entry.model),
                "size": 8 + 24 * math.sqrt(standing.parameters / most),
                "opacity": 0.8,
            },
            "hovertemplate": f"%{{fullData.name}}<br>%{{y:.4f}} in %{{x:.2f}} s<br>"
            f"{standing.parameters:,} parameters<extra></extra>",
        }
        for entry, standing in judged
        if standing.train_seconds is not None and standing.parameters is not None
    ]
    seconds = [trace["x"][0] for trace in traces] or [1]
    logarithmic = {"type": "log", "dtick": "D2", "minorloglabels": "complete"}
    scale = logarithmic if max(seconds) > 10 * min(seconds) else {"rangemode": "tozero"}
    return figure(
        "Quality against cost: top left is best, larger dots have more parameters",
        traces,
        axis("Seconds of training", **scale),
        axis(f"Test {about.label}", autorange=True if about.higher_is_better else "reversed"),
        margin={"l": 10, "r": 90, "t": 34, "b": 10},
        showlegend=False,
    )
