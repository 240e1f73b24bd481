"""Real recommendations from the runs on the Compare page, or else from those in the store."""

import streamlit as st

from recsys_core.ui import controls
from recsys_core.ui.components import show_text
from recsys_core.ui.explore.views import explored_board, show_view
from recsys_core.ui.session import Session

MOST_RUNS = 4

session = Session.get()
board, reasons = explored_board(session)
usable = {entry.label: (entry, run) for entry, run in board.usable_runs()}

with st.sidebar:
    controls.protocol_controls(session)
    show_text(board.protocol.description.capitalize())
for reason in reasons:
    show_text(reason)
if not usable:
    able = board.protocol.task.words.use
    show_text(f"No run on this data and task can {able} yet. Train some on Compare.", "info")
    st.page_link("pages/compare.py", label="Go to Compare", icon=":material/monitoring:")
    st.stop()

trusted = [label for label, (_, run) in usable.items() if not board.doubt(run)]
if not trusted:
    show_text("Every run here is too good to be true, so none is chosen for you.", "warning")
labels = st.sidebar.multiselect(
    "Runs",
    list(usable),
    trusted[: MOST_RUNS - 1],
    max_selections=MOST_RUNS,
    select_all=False,
    help="Up to four runs, best on validation first.",
)
show_view(session, board, [usable[label] for label in labels])

with st.sidebar:
    show_text(board.data.notes.credit)
