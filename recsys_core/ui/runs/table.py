"""The table of every stored run."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any

import pandas as pd
import streamlit as st

from recsys_core.charts import markup
from recsys_core.data.dataset import Summary
from recsys_core.files import readable_size
from recsys_core.metrics import describe
from recsys_core.store.runs import Run
from recsys_core.ui.components import panel, pressed_in, show_text
from recsys_core.ui.downloads import frame_download
from recsys_core.ui.runs.details import actions, details, settings_diff
from recsys_core.ui.session import Session

MOST_LISTED = 500
SEARCHED = ["Run", "Data", "Status", "Metric", "Protocol", "Note", "Id"]
FORMATS: dict[str, Callable[[Any], str]] = {
    "Validation": "{:.4f}".format,
    "Test": "{:.4f}".format,
    "Seconds": "{:.1f}".format,
    "Disk": readable_size,
    "Started": "{:%d %b %H:%M}".format,
}


def run_list(session: Session, runs: Sequence[Run]) -> None:
    datasets = {data.key: data for data in session.store.datasets.summaries()}
    table = overview(runs, datasets)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        hint = "Words of a name, data set, status, metric or note"
        shown = matching(table, st.text_input("Filter", placeholder=hint))
        frame_download("Table", shown, "runs")
    picked = session.store.runs(pick_rows(shown))
    disk = readable_size(table["Disk"].sum())
    show_text(f"{len(shown):,} of {len(runs):,} runs. All their weights take {disk} on disk.")
    if not picked:
        show_text(
            "Tick a run to name, reproduce, export or delete it, or several to compare.", "info"
        )
        return
    actions(session, picked)
    if len(picked) == 1:
        details(session, picked[0], datasets.get(picked[0].plan.dataset))
    else:
        settings_diff(picked)


def overview(runs: Sequence[Run], datasets: Mapping[str, Summary]) -> pd.DataFrame:
    rows = []
    for run in runs:
        plan, result, metric = run.plan, run.result, run.plan.protocol.task.metric
        rows.append(
            {
                "Run": run.label,
                "Data": datasets[plan.dataset].name if plan.dataset in datasets else "",
                "Status": run.status,
                "Metric": describe(metric).label,
                "Validation": result.get("valid", {}).get(metric),
                "Test": result.get("test", {}).get(metric),
                "Protocol": plan.description,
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
    text = table[SEARCHED].agg(" ".join, axis=1).str.casefold()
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
    rows = [_as_text(row) for row in listed.to_dict("records")]
    look = {"columns": list(table), "order": column, "ascending": ascending}
    panel(markup.render("runs.html", rows=rows, ticked=ticked, **look), "runs")
    if len(listed) < len(table):
        show_text(f"The first {MOST_LISTED} are listed. Filter or sort to reach the others.")
    return ticked


def _as_text(row: Mapping[str, Any]) -> dict[str, str]:
    return {name: "" if pd.isna(row[name]) else FORMATS.get(name, str)(row[name]) for name in row}
