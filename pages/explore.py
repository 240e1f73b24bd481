"""Real recommendations from the runs on the Compare page, or else from those in the store."""

import streamlit as st

from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.ui import controls
from recsys_core.ui.components import show_errors, show_text
from recsys_core.ui.explore.click_table import click_table_view
from recsys_core.ui.explore.list_options import exclusion_control, filter_controls, filter_summary
from recsys_core.ui.explore.new_user import new_user_view
from recsys_core.ui.explore.similar_items import items_view
from recsys_core.ui.explore.slices import slices_view
from recsys_core.ui.explore.stored_runs import MOST_STORED_RUNS, stored_board
from recsys_core.ui.explore.use_model import use_view
from recsys_core.ui.explore.user import user_view
from recsys_core.ui.session import Session

MOST_RUNS = 4
VIEWS = {
    "user": ("One user", user_view),
    "try": ("Try it yourself", new_user_view),
    "items": ("Similar items", items_view),
    "wins": ("Where each model wins", slices_view),
    "use": ("Use it", use_view),
}
TABLE_VIEWS = {"wins": ("Scores", click_table_view), "use": VIEWS["use"]}
VIEWS_WITH_LISTS = ("user", "try", "use")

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
views = TABLE_VIEWS if board.data.is_table else VIEWS
view = session.setup.values.get("view")
titles = {key: title for key, (title, _) in views.items()}
view = controls.segments(session, "view", titles, view if view in views else next(iter(views)))
with show_errors():
    split = session.store.datasets.split(board.data.key, board.protocol).final
    if view in VIEWS_WITH_LISTS and not board.data.is_table:
        with st.sidebar:
            exclusion_control(session, board.protocol)
            filter_controls(session, split)
        filter_summary(session, split)
    if labels:
        views[view][1](session, board, [usable[label] for label in labels], split)
    else:
        show_text("Choose at least one run in the sidebar.", "info")

with st.sidebar:
    show_text(board.data.notes.credit)
