"""The Sweep page's grid."""

from functools import partial

import pandas as pd
import streamlit as st

from recsys_core.charts import markup
from recsys_core.charts.sweep import grid_figures
from recsys_core.experiments.request import Request
from recsys_core.metrics import describe
from recsys_core.registry.models import model_class
from recsys_core.search.grid import Grid, preset_axes, values_in
from recsys_core.search.time_estimates import estimate_seconds
from recsys_core.settings import as_text
from recsys_core.store.runs import readable_time
from recsys_core.ui.components import (
    chart,
    live,
    panel,
    progress_row,
    say_if_compiling,
    show_text,
    show_warnings,
)
from recsys_core.ui.controls import control, held_settings
from recsys_core.ui.downloads import frame_download
from recsys_core.ui.session import Session
from recsys_core.ui.setup import SETTING_SPECS, SWEEPABLE
from recsys_core.ui.stopping import stop_runs
from recsys_core.workers.fair_queue import Priority
from recsys_core.workers.progress import Bar

NOTHING = "nothing"
BEST_LISTED = 12


def grid_view(session: Session, request: Request) -> None:
    shown: set[str] = set()
    try:
        axes = _axes(session, request)
        grid = Grid(request, axes)
        shown = {plan.id for plan in grid.plans}
    finally:  # Stop must be there even while the grid is half typed
        with st.container():
            if _earlier_runs(session, shown):
                live(partial(_stop_earlier, session, shown), True, seconds=1)
    held_settings(request, axes)
    show_warnings(grid.warnings())
    active = any(run.active for run in grid.runs(session.store).values())
    live(partial(_progress, session, grid), active, seconds=0.5 + 0.003 * len(grid.plans))


def _earlier_runs(session: Session, shown: set[str]) -> list[str]:
    """This browser's, of a grid that has been edited since. A search's trials are temporary."""
    runs = session.store.runs(session.pool.asked_by(session.browser, Priority.SWEEP))
    return [run.id for run in runs if run.active and not run.temporary and run.id not in shown]


def _stop_earlier(session: Session, shown: set[str]) -> bool:
    if runs := _earlier_runs(session, shown):
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button("Stop the earlier grid", icon=":material/stop:"):
                stop_runs(session, runs)
                st.rerun()
            show_text(f"The grid as it was before has {len(runs):,} more to train.")
    return bool(runs)


def _axes(session: Session, request: Request) -> dict[str, list[str]]:
    values, columns = session.setup.values, iter(st.columns([2, 3, 2, 3]))
    axes: dict[str, list[str]] = {}
    labels = {NOTHING: "Nothing"} | {name: SETTING_SPECS[name].label for name in SWEEPABLE}
    for picker, field, usual in (
        ("vary", "values", "factors"),
        ("against", "against_values", "bucket_size"),
    ):
        options = [name for name in labels if name not in axes and (axes or name != NOTHING)]
        name = values.get(picker, usual) if values.get(picker, usual) in options else NOTHING
        with next(columns):
            control(picker, st.selectbox, name, (field,), options=options, format_func=labels.get)
        if name != NOTHING:
            with next(columns):
                text = control(field, st.text_input, values.get(field) or _suggested(name, request))
            axes[name] = values_in(text, SETTING_SPECS[name])
    return axes


def _suggested(name: str, request: Request) -> str:
    spec = SETTING_SPECS[name]
    choices = request.protocol.task.losses[:2] if name == "loss" else spec.choices
    usual = ("off", "on") if spec.kind == "switch" else spec.search or (spec.low, spec.high)
    return spec.examples or ", ".join(
        map(as_text, preset_axes(request).get(name) or choices or usual)
    )


def _progress(session: Session, grid: Grid) -> bool:
    store, runs = session.store, grid.runs(session.store)
    missing, active = grid.missing(runs), any(run.active for run in runs.values())
    total, done = len(grid.plans), len(grid.plans) - len(missing)
    seconds = estimate_seconds(store, missing, grid.request.data, len(session.pool.workers))
    left = f"; the other {len(missing)} take roughly {readable_time(seconds)}" if seconds else ""
    bar = Bar("", "Runs", done / total, f"{done} of {total} runs finished{left}.")
    if progress_row(bar, active, "Continue" if runs and missing else "Start", bool(missing)):
        if active:
            stop_runs(session, runs)
        else:
            session.pool.submit(grid.plans, session.browser, background=True)
        st.rerun()
    say_if_compiling(session.pool, active)
    table = grid.table(runs)
    picked = []
    with st.grid(min(2, len(grid.request.models)), key="heat-maps"):
        for model, figure in grid_figures(grid, table).items():
            picked.append(chart(figure, f"grid-{model}", height=320))
    picked.append(_best_cells(grid, table))
    for cell in (cell for cell in grid.cells if cell.plans[0].id in picked):
        session.open_in_compare(cell.plans)
    return active


def _best_cells(grid: Grid, table: pd.DataFrame) -> str | None:
    show_warnings(f"Some runs failed. {error}" for error in table["error"].dropna().unique())
    score = f"valid_{grid.metric}"
    best = table.dropna(subset=score).drop_duplicates("id").head(BEST_LISTED)
    if best.empty:
        return None
    titles = [model_class(model).title for model in best["model"]]
    shown = best.assign(model=titles, seconds=best["train_seconds"].map("{:.1f}".format))
    header = [SETTING_SPECS[name].label for name in grid.axes]
    header = ["Model", *header, f"Validation {describe(grid.metric).label}", "Seconds"]
    rows = shown[["model", *grid.axes, score, "seconds"]].to_numpy().tolist()
    action = panel(markup.table(header, rows, best["id"].tolist()), "cells")
    show_text(
        "A sweep ranks by validation alone. Open a cell in Compare to see how it does on test."
    )
    frame_download("Table", table, "sweep")
    return action
