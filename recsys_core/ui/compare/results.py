"""The live part of Compare: the verdict, both charts and the leaderboard."""

from collections.abc import Sequence

import streamlit as st

from recsys_core.charts import curves
from recsys_core.charts.curves import Series
from recsys_core.charts.markup import render
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.tasks.metrics import describe
from recsys_core.ui.components import REFRESH_SECONDS, chart, live, panel, pressed_in, show_text
from recsys_core.ui.controls import segments
from recsys_core.ui.session import Session

SECONDS_PER_RUN_DRAWN = 0.015


def race(session: Session, presenting: bool = False) -> Leaderboard:
    board = session.board()
    fresh = [board]

    def draw() -> bool:
        if not fresh:
            session.store.recover()
        now = fresh.pop() if fresh else session.board()
        if action := pressed_in("board"):  # first, so that Stop does not wait for the charts
            _act(session, now, action)
        if session.pool.store_error:
            show_text(session.pool.store_error, "error")
        verdict(now, _verdict_text(now), presenting)
        # Empty charts too: the page keeps its shape, and Plotly is loaded before the click.
        charts(session, now, [Series.of(entry) for entry in now.shown], presenting)
        if now.entries:
            panel(render("leaderboard.html", board=now, interactive=not presenting), "board")
        return now.active

    live(draw, board.active, REFRESH_SECONDS + SECONDS_PER_RUN_DRAWN * len(board.runs))
    return board


def verdict(board: Leaderboard, text: str, large: bool, prefix: str = "") -> None:
    parts = [prefix, board.data.name, board.protocol.task.title, board.protocol.description]
    eyebrow, size = " · ".join(filter(None, parts)), "large" if large else ""
    panel(render("verdict.html", eyebrow=eyebrow, text=text, size=size), "verdict")


def charts(
    session: Session,
    board: Leaderboard,
    series: Sequence[Series],
    large: bool,
    x: str | None = None,
) -> None:
    kinds, state = curves.loss_kinds(series), st.session_state
    kind = state.get("loss-kind") if state.get("loss-kind") in kinds else None
    metric = state.get("metric") if state.get("metric") in board.metrics else board.metric
    x = x or session.setup.values.get("x", "epoch")
    size = {"height": 500, "font_size": 16} if large else {"height": 350}
    left, right = st.columns(2)
    with left:
        chart(curves.loss_figure(series, x, kind), "loss", **size)
    with right:
        chart(
            curves.metric_figure(series, x, str(metric), board.reference(str(metric))),
            "score",
            **size,
        )
    if large:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        segments(session, "x", {"epoch": "By epoch", "seconds": "By seconds"})
        labels = {name: describe(name).label for name in board.metrics}
        _picker("Metric", labels, "metric")
        if len(kinds) > 1:
            _picker("Loss", dict(zip(kinds, kinds, strict=True)), "loss-kind")
        show_text(
            "Only runs with the same loss share its chart." if len(kinds) > 1 else curves.LEGEND
        )


def _picker(label: str, labels: dict[str, str], key: str) -> None:
    if st.session_state.get(key) not in labels:
        st.session_state[key] = next(iter(labels))
    st.segmented_control(
        label,
        list(labels),
        format_func=labels.__getitem__,
        key=key,
        required=True,
        label_visibility="collapsed",
    )


def _verdict_text(board: Leaderboard) -> str:
    if not board.entries:
        return "Nothing has been trained here yet. Choose models, set the knobs and press Train."
    only_baseline = all(entry.runs[0].plan.is_baseline for entry in board.entries if entry.finished)
    if board.verdict.best and not (board.active and only_baseline):
        return board.sentence
    if board.active:
        return "Training. The leader is named as runs finish."
    return "No run has finished. Resume one below, or change a setting and press Train."


def _act(session: Session, board: Leaderboard, action: str) -> None:
    verb, _, key = action.partition(" ")
    for entry in (entry for entry in board.entries if entry.key == key):
        if verb == "stop":
            session.store.stop(entry.ids)
        elif verb == "resume":
            plans = [session.request.baseline(), *(run.plan for run in entry.runs)]
            session.pool.submit(plans, session.browser)
        elif verb == "remove":
            session.selection.withdraw(entry.ids)
        else:
            session.selection.add(entry.ids, hidden=verb == "hide")
        st.rerun()
