"""Real recommendations from the runs on the Compare page, or else from those in the store."""

import streamlit as st

from recsys_core.ui import controls
from recsys_core.ui.components import show_text
from recsys_core.ui.explore.chosen_runs import shown_runs
from recsys_core.ui.explore.views import explored_board, show_view
from recsys_core.ui.session import Session

session = Session.get()
board, reasons = explored_board(session)

with st.sidebar:
    controls.protocol_controls(session)
    show_text(board.protocol.description.capitalize())
for reason in reasons:
    show_text(reason)
if not board.usable_runs():
    able = board.protocol.task.words.use
    show_text(f"No run on this data and task can {able} yet. Train some on Compare.", "info")
    st.page_link("pages/compare.py", label="Go to Compare", icon=":material/monitoring:")
    st.stop()

show_view(session, board, shown_runs(board))

with st.sidebar:
    show_text(board.data.notes.credit)
