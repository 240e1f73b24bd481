"""Real recommendations from the runs on the Compare page."""

import streamlit as st

from recsys_core.ui import controls
from recsys_core.ui.breakdown import breakdown_view
from recsys_core.ui.components import explained, say
from recsys_core.ui.exploring import items_view, newcomer_view, user_view
from recsys_core.ui.session import Session
from recsys_core.ui.taking_away import model_downloads

MOST_RUNS = 4
VIEWS = {
    "user": ("One user", user_view),
    "try": ("Try it yourself", newcomer_view),
    "items": ("Similar items", items_view),
    "wins": ("Where each model wins", breakdown_view),
}

session = Session.get()
board = session.board()
usable = {entry.label: (entry, run) for entry, run in board.usable_runs()}

with st.sidebar:
    controls.problem_controls(session)
    say(board.problem.protocol.capitalize())
if not usable:
    say("No run has finished on this data and task yet. Train some on Compare first.", "info")
    st.page_link("pages/compare.py", label="Go to Compare", icon=":material/monitoring:")
    st.stop()

labels = st.sidebar.multiselect(
    "Runs",
    list(usable),
    list(usable)[: MOST_RUNS - 1],
    max_selections=MOST_RUNS,
    select_all=False,
    help="Up to four of the runs on Compare, best on validation first.",
)
view = controls.segments(session, "view", {key: label for key, (label, _) in VIEWS.items()})
with explained():
    if labels:
        split = session.store.shelf.split(board.data.key, board.problem)
        VIEWS[view][1](session, board, [usable[label] for label in labels], split)
    else:
        say("Choose at least one run in the sidebar.", "info")

with st.sidebar, st.expander("Take a model away"), explained():
    model_downloads(session.store, usable[st.selectbox("Run", list(usable))][1])
with st.sidebar:
    say(board.data.notes.credit)
