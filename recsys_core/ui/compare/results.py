"""What the test rows say: the verdict and its costs, how sure it is, and whether it holds."""

from functools import partial

import streamlit as st

from recsys_core.charts.markup import render, table
from recsys_core.charts.standings import cost_figure, difference_figures, differences_height
from recsys_core.experiments.folds import Folds
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.serving_cost import ServingCosts
from recsys_core.knobs.headline import short_names
from recsys_core.metrics import describe
from recsys_core.store.runs import Plan
from recsys_core.ui.components import chart, chart_row, live, panel, progress_row, show_text
from recsys_core.ui.controls import number
from recsys_core.ui.data.overview import periods_chart
from recsys_core.ui.session import Session
from recsys_core.ui.stopping import stop_runs
from recsys_core.workers.progress import Bar

COSTS = "serving costs"
USUAL_PERIODS = 3


def verdict(session: Session, board: Leaderboard, large: bool) -> None:
    eyebrow = f"The verdict, on test rows · {board.data.name} · {board.protocol.description}"
    text = _verdict_text(board, short_names(board, session.request.models))
    panel(render("verdict.html", eyebrow=eyebrow, text=text), "verdict", large)
    if board.entries:
        shown = {"pinned": session.trainings.pinned, "costs": shown_costs(board)}
        markup = render("leaderboard.html", board=board, interactive=True, **shown)
        panel(markup + ("" if large else render("measure.html", board=board, **shown)), "board")


def differences(board: Leaderboard) -> None:
    if not board.verdict.standings:
        show_text("This is drawn when a run has finished.")
        return
    if gaps := difference_figures(board):
        chart_row(list(gaps.items()), differences_height(board))
    chart(cost_figure(board), "cost")
    if more := board.more_metrics():
        panel(table(*more), "more-metrics")
        abouts = map(describe, board.other_metrics)
        show_text(" ".join(["On test rows.", *(f"{a.label}: {a.help}" for a in abouts)]))


def _verdict_text(board: Leaderboard, names: dict[str, str]) -> str:
    if not board.entries:
        return "Nothing has been trained here yet. Choose models, set the knobs and press Train."
    only_baseline = all(entry.runs[0].plan.is_baseline for entry in board.entries if entry.finished)
    if board.verdict.standings and not (board.active and only_baseline):
        return board.sentence_naming(names)
    if board.active:
        return "Training. The leader is named as runs finish."
    return "No run has finished. Change a setting, or press Train."


def measure_costs(session: Session) -> None:
    measured = st.session_state.setdefault(COSTS, {})
    session.trainings.cancel_prefetch()  # it would share the cores, and starts again afterwards
    measured |= ServingCosts.measure(session.trainings.board()).measured


def shown_costs(board: Leaderboard) -> ServingCosts | None:
    """None until one of these runs has been measured."""
    measured = st.session_state.get(COSTS, {})
    is_measured = any(entry.key in measured for entry in board.entries)
    return ServingCosts(board, measured) if is_measured else None


def over_time(session: Session) -> None:
    periods_chart(session)
    count = session.setup.values.get("folds", USUAL_PERIODS)
    number("folds", count, width=160)
    folds = Folds(session.store, session.request, count)
    plans = folds.plans
    is_active = any(run.active for run in session.store.runs(plan.id for plan in plans))
    live(partial(_progress, session, plans), is_active, seconds=1)
    if not folds.is_done:
        show_text("The models, as the knobs stand, are trained again for each earlier period.")
        return
    show_text(folds.finding, "info")
    panel(table(*folds.table()), "folds")
    metric = describe(folds.boards[-1].metric).label
    show_text(f"Test {metric}. Each period's models are trained only on what came before it.")


def _progress(session: Session, plans: list[Plan]) -> bool:
    runs = session.store.runs(plan.id for plan in plans)
    is_active = any(run.active for run in runs)
    done = sum(run.finished or bool(run.error) for run in runs)
    bar = Bar("folds", "Runs", done / max(len(plans), 1), f"{done} of {len(plans)} runs")
    if progress_row(bar, is_active, "Train on each period", not session.trainings.refusal):
        if is_active:
            stop_runs(session, (run.id for run in runs))
        else:
            session.pool.submit(plans, session.browser, background=True)
        st.rerun()
    return is_active
