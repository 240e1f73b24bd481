"""How the test lists look, and a way to leave out of them what is no product."""

import math

import streamlit as st

from recsys_core.charts.markup import table
from recsys_core.evaluation.standings import Standing
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.metrics import describe
from recsys_core.text.lists import NoProduct
from recsys_core.ui.components import panel, show_text
from recsys_core.ui.explore.list_options import leave_out_button, left_out_items
from recsys_core.ui.session import Session


def list_looks(board: Leaderboard) -> None:
    names = [name for name in board.protocol.task.look_metrics if name in board.metrics]
    if not names:
        show_text("This is shown when a run has finished. Runs of earlier releases lack it.")
        return
    abouts = [describe(name) for name in names]
    header = [heading for about in abouts for heading in (about.label, "Against the baseline")]
    rows = [
        [standing.label, *(cell for name in names for cell in _cells(standing, name))]
        for standing in board.verdict.standings
    ]
    if (rule := board.scored_baseline) and rule.id not in board.contenders:
        own = (f"{rule.test[name]:.1%}" if name in rule.test else "–" for name in names)
        rows.append([rule.label, *(cell for share in own for cell in (share, "–"))])
    panel(table(["Run", *header], rows), "looks")
    show_text(" ".join(f"{about.label}: {about.help}" for about in abouts))
    terms = " ".join(map(str, board.looks.terms()))
    show_text(f"{terms} On the test lists, with 95% intervals. Differences are in points.")


def _cells(standing: Standing, name: str) -> list[str]:
    cells = []
    for found, form, unit in (standing.test, "z.1f", "%"), (standing.differences, "+z.1f", ""):
        if not (interval := found.get(name)):
            cells.append("–")
            continue
        value, low, high = (format(100 * each, form) for each in interval)
        cells.append(value + unit + (f" ({low} to {high})" if math.isfinite(interval.high) else ""))
    return cells


def non_products(session: Session, board: Leaderboard) -> None:
    """The leaderboard's last note, just above, names them."""
    found, left_out = board.looks.non_products, left_out_items(session)
    with st.container():  # which keeps the place of all below it
        if remaining := {each.item: each.title for each in found if each.item not in left_out}:
            label = (
                f"Leave {next(iter(remaining.values()))} and the like out of the lists on Explore"
            )
            leave_out_button(session, [*remaining], label)
        elif found:
            show_text(NoProduct.LEFT_OUT(titles=[each.title for each in found]), "info")
