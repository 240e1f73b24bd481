"""The Runs page: the table of everything stored, and what can be done with the rows picked."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from recsys_core.charts import markup
from recsys_core.data.dataset import Summary
from recsys_core.evaluation.metrics import describe, metric_names
from recsys_core.files import readable_size
from recsys_core.models import MODELS
from recsys_core.runs.board import curves_table
from recsys_core.runs.plan import Run, digest
from recsys_core.runs.reproducing import command_line, python_lines
from recsys_core.settings import SPECS, as_text
from recsys_core.spreadsheets import to_csv
from recsys_core.ui.components import explained, panel, pressed_in, say
from recsys_core.ui.deleting import delete_runs_button
from recsys_core.ui.session import Session
from recsys_core.ui.taking_away import download, model_downloads

MOST_DIFFED = 8
MOST_LISTED = 500
FORMATS: dict[str, Callable[[Any], str]] = {
    "Validation": "{:.4f}".format,
    "Test": "{:.4f}".format,
    "Seconds": "{:.1f}".format,
    "Disk": readable_size,
    "Started": "{:%d %b %H:%M}".format,
}


def run_list(session: Session, runs: Sequence[Run]) -> None:
    datasets = {data.key: data for data in session.store.shelf.summaries()}
    table = overview(runs, datasets)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        hint = "Words of a name, data set, status, metric or note"
        shown = matching(table, st.text_input("Filter", placeholder=hint))
        download("Table", partial(to_csv, shown), "runs.csv")
    picked = session.store.runs(pick_rows(shown))
    disk = readable_size(table["Disk"].sum())
    say(f"{len(shown):,} of {len(runs):,} runs. All their weights take {disk} on disk.")
    if not picked:
        say("Tick a run to name, reproduce, export or delete it, or several to compare.", "info")
        return
    actions(session, picked)
    if len(picked) == 1:
        details(session, picked[0], datasets.get(picked[0].plan.dataset))
    else:
        settings_diff(picked)


def overview(runs: Sequence[Run], datasets: Mapping[str, Summary]) -> pd.DataFrame:
    rows = []
    for run in runs:
        plan, result, metric = run.plan, run.result, metric_names(run.plan.problem)[0]
        rows.append(
            {
                "Run": run.label,
                "Data": datasets[plan.dataset].name if plan.dataset in datasets else "",
                "Status": run.status,
                "Metric": describe(metric).label,
                "Validation": result.get("valid", {}).get(metric),
                "Test": result.get("test", {}).get(metric),
                "Protocol": plan.problem.protocol,
                "Seed": plan.settings.get("seed"),
                "Seconds": result.get("train_seconds"),
                "Disk": result.get("bytes"),
                "Started": datetime.fromtimestamp(run.created),
                "Note": run.note,
                "Id": run.id,
            }
        )
    return pd.DataFrame(rows).astype({"Seed": "Int64", "Disk": "Int64"})


def matching(table: pd.DataFrame, words: str) -> pd.DataFrame:
    text = table.select_dtypes("str").agg(" ".join, axis=1).str.casefold()
    return table[[all(word in row for word in words.casefold().split()) for row in text]]


def list_runs(
    table: pd.DataFrame, order: tuple[str, bool], ticked: Sequence[str]
) -> tuple[pd.DataFrame, list[str]]:
    """The rows to show, and the ticks among them: nothing acts on a run that is out of sight."""
    listed = table.sort_values(order[0], ascending=order[1], kind="stable").head(MOST_LISTED)
    return listed, [run for run in listed["Id"] if run in ticked]


def pick_rows(table: pd.DataFrame) -> list[str]:
    """The ticked ids. `st.dataframe` would select by a row's position."""
    state = st.session_state
    verb, _, words = (pressed_in("runs") or "").partition(" ")
    column, ascending = state.get("run order", ("Started", False))
    if verb == "tick":
        state["ticked runs"] = words.split()
    elif verb == "sort" and words in table:
        column, ascending = state["run order"] = words, words != column or not ascending
    listed, ticked = list_runs(table, (column, ascending), state.get("ticked runs", ()))
    state["ticked runs"] = ticked
    rows = [
        {
            name: "" if pd.isna(value) else FORMATS.get(name, str)(value)
            for name, value in row.items()
        }
        for row in listed.to_dict("records")
    ]
    look = {"columns": list(table), "order": column, "ascending": ascending}
    panel(markup.render("runs.html", rows=rows, ticked=ticked, **look), "runs")
    if len(listed) < len(table):
        say(f"The first {MOST_LISTED} are listed. Filter or sort to reach the others.")
    return ticked


def actions(session: Session, runs: Sequence[Run]) -> None:
    comparable = len({run.plan.arena for run in runs}) == 1
    with st.container(horizontal=True):
        about = None if comparable else "These differ in their data, task or split."
        if st.button("Open in Compare", type="primary", disabled=not comparable, help=about):
            session.open_in_compare([run.plan for run in reversed(runs)])
        download("Curves", lambda: to_csv(curves_table(session.store, runs)), "curves.csv")
        delete_runs_button(session, runs)


def settings_diff(runs: Sequence[Run]) -> None:
    runs = runs[:MOST_DIFFED]
    rows = [["Protocol", *(run.plan.problem.protocol for run in runs)]]
    for name, spec in SPECS.items():
        own = (run.plan.settings for run in runs)
        rows.append([spec.label, *(as_text(s[name]) if name in s else "–" for s in own)])
    differing = [row for row in rows if len(set(row[1:])) > 1]
    st.subheader("Settings that differ", anchor=False)
    panel(markup.table(["", *(run.label for run in runs)], differing), "diff")


def details(session: Session, run: Run, data: Summary | None) -> None:
    if run.error:
        say(run.error, "error")
    _name_and_note(session, run)
    if run.plan.model not in MODELS:
        say("This network belongs to a lesson. Run the lesson to reproduce it.")
        return
    if data:
        st.code(command_line(run.plan, data), "shell", wrap_lines=True)
        st.code(python_lines(run.plan, data), "python", wrap_lines=True)
    if run.finished:
        with st.container(horizontal=True), explained():
            model_downloads(session.store, run)


def _name_and_note(session: Session, run: Run) -> None:
    shown = {"name": run.name or "", "note": run.note}
    keys = {field: f"{field}-{run.id}-{digest(text)}" for field, text in shown.items()}

    def save() -> None:
        """Only what was edited here, or a stale tab would write its old texts back."""
        typed = {field: st.session_state.get(key, shown[field]) for field, key in keys.items()}
        edited = {field: text for field, text in typed.items() if text != shown[field]}
        if not session.store.annotate(run.id, **edited):
            session.setup.problems.append(f"Nothing was saved: {run.label} has been deleted.")

    with (
        st.form(f"about-{run.id}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input("Name", shown["name"], 80, keys["name"], placeholder=run.plan.label)
        st.text_input("Note", shown["note"], 500, keys["note"])
        st.form_submit_button("Save", on_click=save)
