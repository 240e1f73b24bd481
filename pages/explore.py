"""Real recommendations from the runs on the Compare page, or else from those in the store."""

import streamlit as st

from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.ui import controls
from recsys_core.ui.components import show_errors, show_text
from recsys_core.ui.explore.click_table import click_table_view
from recsys_core.ui.explore.downloads import model_downloads
from recsys_core.ui.explore.new_user import new_user_view
from recsys_core.ui.explore.similar_items import items_view
from recsys_core.ui.explore.slices import slices_view
from recsys_core.ui.explore.stored_runs import MOST_STORED_RUNS, stored_board
from recsys_core.ui.explore.user import user_view
from recsys_core.ui.session import Session

MOST_RUNS = 4
VIEWS = {
    "user": ("One user", user_view),
    "try": ("Try it yourself", new_user_view),
    "items": ("Similar items", items_view),
    "wins": ("Where each model wins", slices_view),
}

session = Session.get()
board = session.trainings.board()
reasons = board.unusable_reasons()
if not board.usable_runs() and (stored := stored_board(session)).usable_runs():
    board = stored
    reasons.append(
        "Compare has no run to show here, so these are stored runs on this data and task, "
        f"from the newest {MOST_STORED_RUNS}."
    )
if board.usable_runs() and board.baseline and board.rules[1:]:  # the verdict may recommend it
    ids = [*(run.id for run in board.runs), board.baseline.id]
    roles = {run: entry.role for entry in board.entries for run in entry.ids}
    board = Leaderboard(session.store, board.data, board.protocol, ids, roles)
usable = {entry.label: (entry, run) for entry, run in board.usable_runs()}

with st.sidebar:
    controls.protocol_controls(session)
    show_text(board.protocol.description.capitalize())
for reason in reasons:
    show_text(reason)
if not usable:
    able = "score rows" if board.data.is_table else "recommend"
    show_text(f"No run on this data and task can {able} yet. Train some on Compare.", "info")
    st.page_link("pages/compare.py", label="Go to Compare", icon=":material/monitoring:")
    st.stop()

labels = st.sidebar.multiselect(
    "Runs",
    list(usable),
    list(usable)[: MOST_RUNS - 1],
    max_selections=MOST_RUNS,
    select_all=False,
    help="Up to four runs, best on validation first.",
)
view = click_table_view
if not board.data.is_table:
    titles = {key: title for key, (title, _) in VIEWS.items()}
    view = VIEWS[controls.segments(session, "view", titles)][1]
with show_errors():
    if labels:
        split = session.store.datasets.split(board.data.key, board.protocol).final
        view(session, board, [usable[label] for label in labels], split)
    else:
        show_text("Choose at least one run in the sidebar.", "info")

with st.sidebar, st.expander("Take a model away"), show_errors():
    model_downloads(session.store, usable[st.selectbox("Run", list(usable))][1])
with st.sidebar:
    show_text(board.data.notes.credit)
