"""The race: both charts beside one user's list, and the report of it."""

from typing import Any

import streamlit as st

from recsys_core.charts import curves
from recsys_core.charts.report import is_built_in, render_report
from recsys_core.charts.series import series_of
from recsys_core.evaluation.ab_size import Lift
from recsys_core.experiments.curve_metrics import offered_metrics, references, sample_note
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.serving_cost import ServingCosts
from recsys_core.knobs.headline import plain_title
from recsys_core.metrics import describe
from recsys_core.ui.compare.headline import chart_metric
from recsys_core.ui.compare.knobs import REPORT_IS_OPEN
from recsys_core.ui.compare.one_user import drawn_user, one_user
from recsys_core.ui.compare.results import shown_costs
from recsys_core.ui.compare.worth import wanted_lift
from recsys_core.ui.components import curves_chart, show_text
from recsys_core.ui.controls import segments
from recsys_core.ui.session import Session

# What the window has left under the knobs. In a narrow one, more of the words above them wrap.
HEIGHT = "clamp(260px, 100vh - 440px - clamp(0px, 150px - 12vw, 30px), 460px)"
AXES = {"epoch": "By epoch", "seconds": "By seconds"}


def charts(session: Session, board: Leaderboard, large: bool) -> None:
    """Empty ones too, so that the page keeps its shape."""
    values, offered, series = session.setup.values, offered_metrics(board), series_of(board.entries)
    metric, x = chart_metric(session, board), values.get("x", "epoch")
    left, middle, right = st.columns([18, 19, 13], gap="xsmall")
    with left:
        losses = curves.loss_curves(series, x, references(board, curves.VALID_LOSS))
        curves_chart(losses, "loss", large, _replay(session, board, "loss"), HEIGHT)
    with middle:
        scores = curves.metric_curves(series, x, metric, references(board, metric))
        scores["title"] = plain_title(board.data, metric) or scores["title"]
        curves_chart(scores, "score", large, _replay(session, board, "score"), HEIGHT)
    with right:
        one_user(session, board, large)
    with st.container(horizontal=True, vertical_alignment="center"):
        segments(session, "x", AXES)
        segments(session, "metric", {name: describe(name).label for name in offered}, metric)
        _report_button(board, metric, x, wanted_lift(session))
        lacking = [s.name for s in series if s.best_epoch and metric not in s.points[-1]]
        if lacking:
            show_text(f"{', '.join(lacking)}: trained before this metric was recorded.")
        else:
            show_text(f"{curves.legend(series, board.metric)} {sample_note(board)}")


def training_losses(session: Session, board: Leaderboard) -> None:
    chart = curves.training_curves(series_of(board.entries), session.setup.values.get("x", "epoch"))
    if curves.has_lines(chart):
        curves_chart(chart, "training-loss", height="300px")
    else:
        show_text("This is drawn for models that learn step by step.")


def _replay(session: Session, board: Leaderboard, chart: str) -> dict[str, Any] | None:
    asked = st.session_state.get("replay")
    if not asked and not session.is_first_visit:
        return None
    return {"id": f"{chart} {asked}", "asked": bool(asked), "racing": board.active}


def _report_button(board: Leaderboard, metric: str, x: str, lift: Lift) -> None:
    ready = board.verdict.standings and not board.active
    look: dict[str, Any] = {"icon": ":material/description:", "disabled": not ready}
    with st.popover("Report", key=REPORT_IS_OPEN, on_change="rerun", **look):
        users = None
        if drawn_user(board):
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
            return render_report(board, users, metric, x, costs, lift)

        st.download_button(
            "Download report",
            report,
            "recsys-arena-report.html",
            "text/html",
            type="primary",
            on_click="ignore",
            help="One HTML file that opens with no network, and prints.",
        )
