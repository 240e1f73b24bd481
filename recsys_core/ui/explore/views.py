"""The views of Explore, the runs that they show, and which of them the data allows."""

from collections.abc import Callable

import streamlit as st

from recsys_core.data.dataset import Summary
from recsys_core.data.schema import FieldType
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.sample_users import ListOptions
from recsys_core.splits.split import Split
from recsys_core.store.runs import Run
from recsys_core.ui import controls
from recsys_core.ui.components import show_errors, show_text
from recsys_core.ui.explore import list_options
from recsys_core.ui.explore.chosen_runs import Chosen, run_to_use
from recsys_core.ui.explore.filter_cost import show_filter_cost
from recsys_core.ui.explore.lists import items_view, new_user_view, user_view
from recsys_core.ui.explore.slices import classes_view, slices_view
from recsys_core.ui.explore.use_model import score_new_table, use_model
from recsys_core.ui.session import Session

MOST_STORED_RUNS = 60
VIEWS_WITH_LISTS = ("user", "try", "items", "use")
VIEWS_WITH_COST = ("user", "try")  # of the first run. Use it shows that of its own
NO_VIEWS = (
    "A click table has no users or items, so there are no lists for one user, no trying it "
    "yourself, no similar items, and no slices by activity or popularity."
)
View = Callable[[Session, Leaderboard, Chosen, Split], None]


def explored_board(session: Session) -> tuple[Leaderboard, list[str]]:
    """The runs on Compare, or else stored ones. And what to say of any that are not there."""
    board = session.trainings.board()
    reasons = board.unusable_reasons()
    if not board.usable_runs() and (stored := _stored_board(session)).usable_runs():
        board = stored
        reasons.append(
            "Compare has no run to show here, so these are stored runs on this data and task, "
            f"from the newest {MOST_STORED_RUNS}."
        )
    if board.usable_runs() and board.baseline:  # the verdict may recommend it
        ids = [*(run.id for run in board.runs), board.baseline.id]
        roles = {run: entry.role for entry in board.entries for run in entry.ids}
        labels = session.trainings.labels(roles) if any(roles.values()) else None
        board = Leaderboard(session.store, board.data, board.protocol, ids, roles, labels)
    return board, reasons


def _stored_board(session: Session) -> Leaderboard:
    """The newest finished runs on this data and protocol, whoever trained them."""
    store, arena = session.store, session.trainings.arena
    runs = store.runs(store.runs_on(session.data.key))
    finished = [run for run in runs if run.finished and run.plan.protocol_key == arena]
    finished.sort(key=lambda run: run.created, reverse=True)
    ids = [run.id for run in finished[:MOST_STORED_RUNS]]
    return Leaderboard(store, session.data, session.request.protocol, ids)


def show_view(session: Session, board: Leaderboard, chosen: Chosen) -> None:
    views, view = _views(board.data), session.setup.values.get("view")
    titles = {key: title for key, (title, _) in views.items()}
    view = controls.segments(session, "view", titles, view if view in views else next(iter(views)))
    with show_errors():
        split = session.store.datasets.split(board.data.key, board.protocol).final
        if view in VIEWS_WITH_LISTS and _has_lists(board.data):
            with st.sidebar:
                if view != "items":  # which has no user
                    list_options.exclusion_control(session, board.protocol)
                list_options.filter_controls(session, split)
            list_options.filter_summary(session, split)
        cost = st.empty()
        if chosen:
            views[view][1](session, board, chosen, split)
        else:
            show_text("Choose at least one run in the sidebar.", "info")
        if chosen and view in VIEWS_WITH_COST:
            wanted = list_options.list_options(session, board.protocol).wanted
            show_filter_cost(session, cost, chosen[0][0].label, chosen[0][1], wanted)


def use_one_run(session: Session, run: Run, data: Summary | None) -> None:
    """The view "Use it", away from Explore's sidebar."""
    options = None
    if data and _has_lists(data):
        options = ListOptions(list_options.exclusion_control(session, run.plan.protocol, width=260))
    with show_errors():
        use_model(session, run, options, can_filter=False)


def _has_lists(data: Summary) -> bool:
    return data.schema.has(FieldType.ID)


def _views(data: Summary) -> dict[str, tuple[str, View]]:
    if not _has_lists(data):
        return {"wins": ("Scores", _scores_view), "use": ("Use it", _use_view)}
    return {
        "user": ("One user", user_view),
        "try": ("Try it yourself", new_user_view),
        "items": ("Similar items", items_view),
        "wins": ("Where each model wins", slices_view),
        "use": ("Use it", _use_view),
    }


def _scores_view(session: Session, board: Leaderboard, chosen: Chosen, split: Split) -> None:
    show_text(NO_VIEWS, "info")
    classes_view(board, chosen, split)
    st.subheader("Score a new table", anchor=False)
    score_new_table(session, run_to_use(session, board, chosen))


def _use_view(session: Session, board: Leaderboard, chosen: Chosen, split: Split) -> None:
    run = run_to_use(session, board, chosen)
    options = list_options.list_options(session, board.protocol)
    has_lists, cost = _has_lists(board.data), st.empty()
    use_model(session, run, options if has_lists else None)
    if has_lists:
        label = next(entry.label for entry, each in board.usable_runs() if each.id == run.id)
        show_filter_cost(session, cost, label, run, options.wanted)
