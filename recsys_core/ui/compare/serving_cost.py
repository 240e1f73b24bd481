"""The leaderboard's serving costs, which are measured only at the press of a button."""

import streamlit as st

from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.serving_cost import ServingCosts
from recsys_core.ui.session import Session

KEY = "serving costs"


def measure(session: Session) -> None:
    measured = st.session_state.setdefault(KEY, {})
    session.trainings.cancel_prefetch()  # it would share the cores, and starts again afterwards
    measured |= ServingCosts.measure(session.trainings.board()).measured


def hide() -> None:
    st.session_state.pop(KEY, None)


def shown_costs(board: Leaderboard) -> ServingCosts | None:
    """None until one of these runs has been measured."""
    measured = st.session_state.get(KEY, {})
    is_measured = any(entry.key in measured for entry in board.entries)
    return ServingCosts(board, measured) if is_measured else None
