"""For the meeting: the result writ large, a replay of the race, and the report."""

import time
from functools import partial

import streamlit as st

from recsys_core.charts.curves import Series
from recsys_core.charts.report import render_report
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.ui.compare.results import charts, race, verdict
from recsys_core.ui.components import live
from recsys_core.ui.controls import switch
from recsys_core.ui.session import Session

REPLAY_SECONDS = 10
FRAME_SECONDS = 0.15


def presentation(session: Session) -> None:
    board = session.board()
    # In page.css this would take :has(), which slows every redraw of every page.
    st.html("<style>[data-testid=stSidebar] { display: none; }</style>")
    with st.container(horizontal=True, vertical_alignment="center"):
        switch(session, "present")
        cannot = board.active or not any(entry.finished for entry in board.shown)
        if st.button("Replay the race", icon=":material/replay:", disabled=cannot):
            st.session_state["replay began"] = time.monotonic()
    if _replayed_share() < 1 and not cannot:
        live(partial(_replay, session, board), active=True, seconds=FRAME_SECONDS)
    else:
        race(session, presenting=True)


def report_button(board: Leaderboard) -> None:
    ready = board.verdict.best and not board.active
    with st.popover("Report", icon=":material/description:", disabled=not ready):
        users = st.checkbox("Include sample users", True, help="Their ids and their histories.")
        st.download_button(
            "Download report",
            partial(render_report, board, users),
            "recsys-arena-report.html",
            "text/html",
            type="primary",
            on_click="ignore",
            help="One HTML file that opens with no network, and prints.",
        )


def _replayed_share() -> float:
    began = st.session_state.get("replay began")
    return 1.0 if began is None else (time.monotonic() - began) / REPLAY_SECONDS


def _replay(session: Session, board: Leaderboard) -> bool:
    series = [Series.of(entry) for entry in board.shown if entry.finished]
    longest, share = max(each.points[-1]["seconds"] for each in series), _replayed_share()
    clock = min(1.0, share) * longest
    text = f"All runs start together, and keep their recorded pace: {clock:.1f} of {longest:.1f} s."
    verdict(board, text, large=True, prefix="REPLAY of stored runs, not live")
    charts(session, board, [each.until(clock) for each in series], large=True, x="seconds")
    return share < 1
