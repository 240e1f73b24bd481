"""Which runs Explore shows, which one is put to use, and their models."""

from functools import lru_cache
from typing import Any

import streamlit as st

from recsys_core.experiments.leaderboard import Entry, Leaderboard
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.store.runs import Run, digest
from recsys_core.ui.components import show_text
from recsys_core.ui.controls import choice
from recsys_core.ui.session import Session

Chosen = list[tuple[Entry, Run]]
MOST_RUNS = 4
KEPT: dict[str, Any] = {"persist_state": "session"}  # while another view or page is open

model_of = lru_cache(maxsize=5)(recommender_of)


def shown_runs(board: Leaderboard) -> Chosen:
    """The choice lasts until there are other runs to choose from, which it would hide."""
    usable = {entry.label: (entry, run) for entry, run in board.usable_runs()}
    trusted = [label for label, (_, run) in usable.items() if not board.doubt(run)]
    if not trusted:
        show_text("Every run here is too good to be true, so none is chosen for you.", "warning")
    labels = st.sidebar.multiselect(
        "Runs",
        list(usable),
        trusted[: MOST_RUNS - 1],
        key=f"shown-{digest([[label, run.id] for label, (_, run) in usable.items()])}",
        max_selections=MOST_RUNS,
        select_all=False,
        help="Up to four runs, best on validation first.",
        **KEPT,
    )
    return [usable[label] for label in labels]


def run_to_use(session: Session, board: Leaderboard, chosen: Chosen) -> Run:
    """Any of the board's, and at first the sidebar's first. It never changes without a word."""
    usable = {run.id: (entry, run) for entry, run in board.usable_runs()}
    entry, first = chosen[0]
    wanted = session.setup.values.get("run", first.id)
    with st.container():  # so that the control keeps its place
        if wanted not in usable:
            gone = "The run that was chosen is not among those here"
            show_text(f"{gone}, so this is {entry.label}. Runs has every stored run.", "warning")
            wanted = first.id
            session.setup.forget("run")
            session.publish()
    labels = {run: entry.label for run, (entry, _) in usable.items()}
    return usable[choice("run", st.selectbox, labels, wanted, width=520)][1]
