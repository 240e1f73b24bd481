"""A lesson's runs, as they train, and its conclusion."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from recsys_core.charts import curves, markup
from recsys_core.charts.explore import slices_figure
from recsys_core.charts.series import series_of
from recsys_core.data.dataset import Summary
from recsys_core.experiments.leaderboard import Entry, curve_of
from recsys_core.files import readable_size
from recsys_core.lessons.lesson import Lesson, Steps, stored_runs
from recsys_core.lessons.results import HOW_TO_READ
from recsys_core.metrics import Metric, describe
from recsys_core.splits.protocol import Protocol
from recsys_core.store.runs import Run
from recsys_core.text.phrases import counted
from recsys_core.ui.components import (
    chart_row,
    curves_chart,
    live,
    panel,
    say_if_compiling,
    show_text,
)
from recsys_core.ui.session import Session
from recsys_core.ui.stopping import stop_runs


def experiment(session: Session, lesson: Lesson, steps: Steps, data: Summary) -> None:
    active = any(run.active for run in stored_runs(session.store, steps).values())
    live(partial(_progress, session, lesson, steps, data), active, seconds=0.4)


def _progress(session: Session, lesson: Lesson, steps: Steps, data: Summary) -> bool:
    store, runs = session.store, stored_runs(session.store, steps)
    active, results = any(r.active for r in runs.values()), lesson.results(store, steps)
    conclusion, first = results and lesson.conclusion(results, data), next(iter(steps.values()))
    protocol, name = first.protocol, store.datasets.summary(first.dataset).name
    with st.container(horizontal=True, vertical_alignment="center"):
        if active and st.button("Stop", icon=":material/stop:"):
            stop_runs(session, (run.id for run in runs.values()))
            st.rerun()
        look: dict[str, Any] = {"type": "primary", "icon": ":material/play_arrow:"}
        if not active and not conclusion and st.button("Run the experiment", **look):
            session.pool.submit(list(steps.values()), session.browser)
            st.rerun()
        if conclusion and st.button("Continue in Compare", icon=":material/monitoring:"):
            session.open_in_compare(
                [p for p in steps.values() if p.protocol_key == first.protocol_key]
            )
        count = sum(plan.protocol == protocol for plan in steps.values())
        others = (
            f" Then {counted(len(steps) - count, 'run')} with another task or split."
            if count < len(steps)
            else ""
        )
        show_text(f"{count} runs on {name}: {protocol.description}.{others}")
    say_if_compiling(session.pool, active)
    has_broken_off = any(run.error or run.status == "stopped" for run in runs.values())
    if not (active or conclusion or has_broken_off):
        return False
    text = conclusion or "The conclusion is drawn when every run has finished."
    panel(markup.render("verdict.html", eyebrow="What these runs show", text=text), "conclusion")
    # A run under another protocol has figures of another kind, which the conclusion gives.
    alike = [run for run in runs.values() if run.plan.protocol == protocol]
    entries = [Entry(run.label, [run], [curve_of(store, run)]) for run in alike]
    if results and (slices := lesson.slices(results)):
        _by_training_rows(entries, slices, protocol.task.slice_metric)
    series = series_of(entries, colour_by_run=True)
    metric, validated = lesson.metric or protocol.task.metric, protocol.split != "none"
    drawn = {"lesson-loss": curves.training_curves(series, "epoch", lesson.guides(), validated)}
    if validated:
        drawn["lesson-score"] = curves.metric_curves(series, "epoch", metric)
    for column, (key, each) in zip(st.columns(len(drawn)), drawn.items(), strict=True):
        with column:
            curves_chart(each, key)
    metrics = list(dict.fromkeys([metric, *protocol.task.metrics]))[:2]
    _results(runs, protocol, metrics if validated else [])
    return active


def _by_training_rows(
    entries: list[Entry], slices: dict[str, list[pd.DataFrame]], metric: Metric
) -> None:
    figures = []
    for side, tables in slices.items():
        own = list(zip(entries, tables, strict=False))  # the last runs may have no slices
        titles = f"Test rows, by {side}", f"The {side}'s training rows"
        figures.append((f"lesson-by-{side}", slices_figure(own, *titles, metric, True)))
    chart_row(figures)


def _results(runs: dict[str, Run], protocol: Protocol, metrics: list[str]) -> None:
    rows = []
    for name, run in runs.items():
        result = run.result
        figures: list[object] = [None] * (len(metrics) + 2)
        if run.finished:
            cost = [readable_size(4 * result["parameters"]), f"{result['train_seconds']:.1f}"]
            test = result["test"] if run.plan.protocol == protocol else {}
            figures = [*(test.get(metric) for metric in metrics), *cost]
        rows.append([name, run.error or run.state, *figures])
    scores = [f"Test {describe(metric).label}" for metric in metrics]
    panel(markup.table(["Run", "Status", *scores, "Memory", "Seconds"], rows), "lesson-runs")
    if metrics:
        show_text(
            "Test figures are those of each run's best validation epoch, marked with a star. "
            + HOW_TO_READ
        )
