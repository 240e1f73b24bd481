"""The Runs page: the table of everything stored, and what can be done with the rows picked."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial

import pandas as pd
import streamlit as st

from recsys_core.charts import markup
from recsys_core.data.dataset import Summary
from recsys_core.evaluation.metrics import describe, metric_names
from recsys_core.models import MODELS
from recsys_core.runs.board import curves_table
from recsys_core.runs.plan import Run, digest
from recsys_core.runs.reproducing import command_line, python_lines
from recsys_core.settings import SPECS, as_text
from recsys_core.spreadsheets import to_csv
from recsys_core.ui.components import explained, panel, say
from recsys_core.ui.session import Session
from recsys_core.ui.taking_away import download, model_downloads

MOST_DIFFED = 8
SCORE = st.column_config.NumberColumn(format="%.4f")
COLUMNS = {
    "Validation": SCORE,
    "Test": SCORE,
    "Seconds": st.column_config.NumberColumn(format="%.1f"),
    "Disk": st.column_config.NumberColumn(format="bytes"),
    "Started": st.column_config.DatetimeColumn(format="D MMM HH:mm"),
}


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


def pick_rows(table: pd.DataFrame, words: str) -> list[str]:
    """A selection is by position, so the rows hold still while any is picked."""
    state = st.session_state
    earlier = state.get("listed runs", [])
    picked = state.get(f"runs-{digest(earlier, words)}", {}).get("selection", {}).get("rows")
    holds = picked and table["Id"].isin([earlier[row] for row in picked]).any()
    listed = state["listed runs"] = earlier if holds else table["Id"].tolist()
    event = st.dataframe(
        table.set_index("Id", drop=False).reindex(listed),
        hide_index=True,
        column_config=COLUMNS,
        key=f"runs-{digest(listed, words)}",
        on_select="rerun",
        placeholder="",
    )
    return [listed[row] for row in event["selection"]["rows"]]


def actions(session: Session, runs: Sequence[Run]) -> None:
    comparable = len({run.plan.arena for run in runs}) == 1
    with st.container(horizontal=True):
        about = None if comparable else "These differ in their data, task or split."
        if st.button("Open in Compare", type="primary", disabled=not comparable, help=about):
            session.open_in_compare([run.plan for run in reversed(runs)])
        download("Curves", lambda: to_csv(curves_table(session.store, runs)), "curves.csv")
        with st.popover(
            "Delete", icon=":material/delete:", key=f"delete-{digest([r.id for r in runs])}"
        ):
            say(f"This deletes {len(runs)} run(s) for everyone who uses this store.")
            if st.button("Delete for good", type="primary"):
                session.store.delete(run.id for run in runs)
                st.rerun()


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
    with (
        st.form(f"about-{run.id}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        name = st.text_input("Name", run.name or "", 80, placeholder=run.plan.label)
        note = st.text_input("Note", run.note, 500)
        if st.form_submit_button("Save"):
            session.store.annotate(run.id, name, note)
            st.rerun()
    if run.plan.model not in MODELS:
        say("This network belongs to a lesson. Run the lesson to reproduce it.")
        return
    if data:
        st.code(command_line(run.plan, data), "shell", wrap_lines=True)
        st.code(python_lines(run.plan, data), "python", wrap_lines=True)
    if run.finished:
        with st.container(horizontal=True), explained():
            model_downloads(session.store, run)


def table_download(table: pd.DataFrame) -> None:
    download("Table", partial(to_csv, table), "runs.csv")
