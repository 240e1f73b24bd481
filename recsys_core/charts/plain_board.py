"""A leaderboard as a header and rows, for a terminal or a notebook."""

import math
from typing import Any

from recsys_core.evaluation.intervals import Interval
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.serving_cost import ServingCosts
from recsys_core.metrics import describe


def plain_board(
    board: Leaderboard, costs: ServingCosts | None = None
) -> tuple[list[str], list[list[Any]]]:
    labels = [describe(name).label for name in board.main_metrics]
    scores = [f"Valid {labels[0]}", f"Test {labels[0]}", "95% interval", *labels[1:]]
    figures = [*scores, "Parameters", "Seconds", *(costs.headers if costs else ())]
    rows: list[list[Any]] = []
    for entry, standing in board.ranked():
        if standing is None:
            rows.append([entry.ids[0], entry.label, *[None] * len(figures), entry.status])
            continue
        first, cost = standing.test[board.metric], costs.of(entry) if costs else None
        rows.append(
            [
                standing.ids[0],
                entry.label + (f" ({len(standing.ids)} seeds)" if standing.ids[1:] else ""),
                standing.valid.get(board.metric, "–"),
                first.value,
                _span(first),
                *(standing.test.get(name, [None])[0] for name in board.main_metrics[1:]),
                "–" if standing.parameters is None else f"{standing.parameters:,}",
                "–" if standing.train_seconds is None else f"{standing.train_seconds:.1f}",
                *((cost.time_text, cost.size_text) if cost else ()),
                "; ".join([*board.tags(entry), *map(str, board.flags(entry, standing))]),
            ]
        )
    return ["Id", "Run", *figures, "Notes"], rows


def new_item_board(board: Leaderboard) -> tuple[list[str], list[list[Any]]] | None:
    """A table of its own, as the other has no room. None where no run has the figure."""
    name, judged = board.new_item_metric, board.verdict.new_items
    if not (name and judged and board.shows_new_items):
        return None
    rows, lacking = list[list[Any]](), dict[str, list[str]]()
    for entry, standing in board.ranked():
        if standing and (own := standing.test.get(name)):
            rows.append([entry.label, standing.valid.get(name, "–"), own.value, _span(own), ""])
        elif standing:
            why = str(board.why_no_new_item_figure(*entry.runs))
            lacking.setdefault(why, []).append(entry.label)
    rows.append(["A random order", "", judged.arrivals.random, "", ""])
    rows += [["; ".join(labels), *"–––", why] for why, labels in lacking.items()]
    return [describe(name).label, "Valid", "Test", "95% interval", "Notes"], rows


def _span(interval: Interval) -> str:
    return f"{interval.low:.3f}–{interval.high:.3f}" if math.isfinite(interval.high) else "–"
