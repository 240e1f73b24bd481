"""What a move did: the sentence, both charts and one user's top five."""

from functools import lru_cache
from typing import Any

import streamlit as st

from recsys_core.charts import curves
from recsys_core.charts.markup import render
from recsys_core.charts.report import is_built_in, render_report
from recsys_core.charts.series import series_of
from recsys_core.errors import ArenaError
from recsys_core.experiments.curve_metrics import offered_metrics, references, sample_note
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.sample_users import Line, draw_users, exclusion_on_test, moves
from recsys_core.experiments.serving_cost import ServingCosts
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.metrics import describe
from recsys_core.registry.models import model_class
from recsys_core.splits.protocol import Protocol
from recsys_core.store.runs import Run
from recsys_core.store.store import Store
from recsys_core.ui.compare.knobs import REPORT_IS_OPEN
from recsys_core.ui.compare.results import shown_costs
from recsys_core.ui.components import curves_chart, panel, show_text
from recsys_core.ui.controls import segments
from recsys_core.ui.session import Session

AXES = {"epoch": "By epoch", "seconds": "By seconds"}
TOP_LENGTH = 5


def change_sentence(session: Session, board: Leaderboard, large: bool) -> None:
    trainings, change = session.trainings, session.trainings.change()
    stored = {run.id for run in board.runs}
    missing = [plan for plan in trainings.now if plan.id not in stored]
    clauses = change.clauses if len(missing) < len(trainings.now) else []
    advice = note = ""
    if trainings.refusal:
        advice = trainings.refusal
    elif missing:
        advice = f"Press Train to {'see what that does' if change.settings else 'start'}."
    elif not board.active:
        advice = "" if change.settings else "Move a knob to see what it does."
        if not any(knob.values for knob in trainings.knobs):
            advice = "No knob affects these models. Choose another in the sidebar."
        if any(run.finished for run in board.runs):
            about = describe(board.metric)
            note = f"From {about.label} on validation rows. {about.help}"
    if trainings.now:
        request = trainings.request
        advice = " ".join(map(str, [*request.skipped, *request.device_notes, advice]))
    shown = {"change": change, "clauses": clauses, "advice": advice, "note": note}
    panel(render("change.html", **shown), "change", large)


def charts(session: Session, board: Leaderboard, large: bool) -> None:
    """Empty ones too, so that the page keeps its shape."""
    values, offered, series = session.setup.values, offered_metrics(board), series_of(board.entries)
    metric = values["metric"] if values.get("metric") in offered else offered[0]
    x = values.get("x", "epoch")
    losses = curves.loss_curves(series, x, references(board, curves.VALID_LOSS))
    left, middle, right = st.columns([19, 20, 10])
    with left:
        curves_chart(losses, "loss", large, _replay(session, board, "loss"))
    with middle:
        scores = curves.metric_curves(series, x, metric, references(board, metric))
        curves_chart(scores, "score", large, _replay(session, board, "score"))
    with right:
        _top_five(session, board)
    with st.container(horizontal=True, vertical_alignment="center"):
        segments(session, "x", AXES)
        segments(session, "metric", {name: describe(name).label for name in offered}, metric)
        _report_button(board, metric, x)
        lacking = [s.name for s in series if s.best_epoch and metric not in s.points[-1]]
        if lacking:
            show_text(f"{', '.join(lacking)}: trained before this metric was recorded.")
        else:
            show_text(f"{curves.legend(series, board.metric)} {sample_note(board)}")


def _replay(session: Session, board: Leaderboard, chart: str) -> dict[str, Any] | None:
    asked = st.session_state.get("replay")
    if not asked and not session.is_first_visit:
        return None
    return {"id": f"{chart} {asked}", "asked": bool(asked), "racing": board.active}


def _report_button(board: Leaderboard, metric: str, x: str) -> None:
    ready = board.verdict.standings and not board.active
    look: dict[str, Any] = {"icon": ":material/description:", "disabled": not ready}
    with st.popover("Report", key=REPORT_IS_OPEN, on_change="rerun", **look):
        users = None
        if _drawn_user(board):
            about = "Three users' ids and histories."
            is_public = is_built_in(board.data)
            # Keyed by the data, so that a tick does not carry over to other people's histories.
            key = f"report-users-{board.data.key}"
            is_ticked = st.checkbox("Include sample users", is_public, key, about)
            users = is_ticked if is_ticked or is_public else None
        shown = shown_costs(board)
        about = "The time for one answer, and the size of each model's file."
        with_costs = st.checkbox("Include serving cost", bool(shown), help=about)

        def report() -> str:
            """With the costs that are on the page, if it has them all."""
            costs = shown if with_costs else None
            if with_costs and not (shown and shown.is_whole):
                costs = ServingCosts.measure(board)
            return render_report(board, users, metric, x, costs)

        st.download_button(
            "Download report",
            report,
            "recsys-arena-report.html",
            "text/html",
            type="primary",
            on_click="ignore",
            help="One HTML file that opens with no network, and prints.",
        )


def _top_five(session: Session, board: Leaderboard) -> None:
    if not _drawn_user(board):
        panel(render("no_top_five.html"), "top-five")
        return
    first = {(entry.role, entry.model): entry.runs[0] for entry in board.entries}
    models = {model: model_class(model).title for role, model in first if role == "now"}
    moved = [model for model in models if ("before", model) in first]
    listed = st.session_state.get("listed model")
    model = listed if listed in models else next(iter([*moved, *models]), "")
    now, before = first.get(("now", model)), first.get(("before", model))
    user, lines, note = "", list[Line](), "The list appears when a run has finished."
    if now and not now.finished and not now.active:
        note = f"{models[model]} has no list, as its run did not finish."
    # On large data, loading a model would hold up the curves of those that are still training.
    if now and now.finished and (session.trainings.is_small or not board.active):
        try:
            user = _user(session, board)
            lines = _top(session.store, now, user)
            note = "" if "user" in session.setup.values else "A user drawn by lot."
            if before and before.finished:
                earlier = _top(session.store, before, user)
                lines = moves(lines, earlier)
                gone = [old.title for old in earlier if all(old.item != n.item for n in lines)]
                note = f"Gone: {'; '.join(gone)}." if gone else "The same five as before."
        except ArenaError as error:
            note = str(error)
    shown = {"user": user, "models": models, "model": model, "lines": lines, "note": note}
    panel(render("top_five.html", **shown), "top-five")


def _user(session: Session, board: Leaderboard) -> str:
    user = session.setup.values.get("user", "")
    if user in session.store.datasets.catalogue(board.data.key).user_codes:
        return user
    return _drawn_user(board)


def _drawn_user(board: Leaderboard) -> str:
    """Empty if there is nobody to draw."""
    return _first_drawn(board.store, board.data.key, board.protocol)


@lru_cache(maxsize=16)
def _first_drawn(store: Store, dataset: str, protocol: Protocol) -> str:
    return "".join(draw_users(store.datasets.split(dataset, protocol), 1, seed=0))


@lru_cache(maxsize=128)
def _top(store: Store, run: Run, user: str) -> list[Line]:
    exclude = exclusion_on_test(run.plan.protocol)
    top = recommender_of(store, run).recommend(user, TOP_LENGTH, exclude=exclude)
    return [Line(item, title) for item, title in zip(top["item"], top["title"], strict=True)]
