"""A leaderboard as a header and rows, for a terminal or a notebook."""

import math
from typing import Any

from recsys_core.evaluation.intervals import Interval
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.serving_cost import ServingCosts
from recsys_core.metrics import describe

WORTH_COLUMNS = {
    "value": "Value anticipated",
    "anticipated": "Items anticipated",
    "orders": "Orders with a listed item",
    "first_time": "First-time items",
    "first_time_value": "First-time value",
}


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
                interval_text(first),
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
            rows.append(
                [entry.label, standing.valid.get(name, "–"), own.value, interval_text(own), ""]
            )
        elif standing:
            why = str(board.why_no_new_item_figure(*entry.runs))
            lacking.setdefault(why, []).append(entry.label)
    rows.append(["A random order", "", judged.arrivals.random, "", ""])
    rows += [["; ".join(labels), *"–––", why] for why, labels in lacking.items()]
    return [describe(name).label, "Valid", "Test", "95% interval", "Notes"], rows


def interval_text(interval: Interval) -> str:
    return f"{interval.low:.3f}–{interval.high:.3f}" if math.isfinite(interval.high) else "–"


def worth_board(board: Leaderboard) -> tuple[list[str], list[list[Any]]] | None:
    """Totals over the test, beside all there was. None where the data says no more than hits."""
    if not (worth := board.worth):
        return None
    totals, baseline = worth.totals, worth.baseline
    runs = [worth.seeds(standing) for standing in worth.standings]
    if baseline and baseline.id not in worth.runs:
        runs.append([baseline])
    whole = {"value": totals.value, "anticipated": totals.items, "orders": totals.orders}
    names = [name for name in WORTH_COLUMNS if any(worth.total(run, name) for run in runs)]
    names = [name for name in names if worth.is_money or not name.endswith("value")]
    if len(names) < 2:
        return None
    rows: list[list[Any]] = []
    for run in runs:
        figures = [worth.total(run, name) for name in names]
        first, *others = (
            worth.text(f.value, n) if f else "–" for n, f in zip(names, figures, strict=True)
        )
        lead, gap, notes = worth.lead_on_baseline(run), "–", ""
        if lead and not run[0].doubt:
            low, high = (worth.signed(end) for end in lead.total[1:])
            span = f" ({low} to {high})" if math.isfinite(lead.total.high) else ""
            gap, notes = (
                worth.signed(lead.total.value) + span,
                " ".join(map(str, worth.doubts(lead))),
            )
        rows.append([run[0].label, first, gap, *others, notes or str(run[0].doubt or "")])
    first, *others = (worth.text(n, name) if (n := whole.get(name)) else "" for name in names)
    rows.append(["All there was", first, "", *others, ""])
    first, *others = (WORTH_COLUMNS[name] for name in names)
    return ["Run", first, "Against the baseline (95% interval)", *others, "Notes"], rows
