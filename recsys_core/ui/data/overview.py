"""What a data set looks like."""

from functools import lru_cache

import pandas as pd
import streamlit as st

from recsys_core.charts import markup
from recsys_core.charts.data import overview_figures, periods_figure
from recsys_core.charts.style import Figure
from recsys_core.data.dataset import Dataset, Summary
from recsys_core.readers.feature_tables import join_role
from recsys_core.splits.holdout import hold_out
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split_notes import first_release_notes, left_out_text
from recsys_core.store.datasets import DatasetStore
from recsys_core.ui.components import chart, panel, show_errors, show_text
from recsys_core.ui.data.click_fields import fields_table
from recsys_core.ui.session import Session

PREVIEW_ROWS = 6
VALUE_KINDS = {"stars": "Mean rating", "binary": "Share of yeses", "counts": "Mean count"}


def counts(data: Summary, unseen: tuple[float, str] | None = None) -> None:
    if data.is_table:
        _table_counts(data, unseen)
        return
    with st.container(horizontal=True):
        st.metric("Rows", f"{data.rows:,}", help="Interactions, after cleaning.")
        if data.repeated_rows:
            about = "Rows whose user and item are in an earlier row too. All are kept."
            st.metric("Repeats", f"{data.repeated_rows:,}", help=about)
        st.metric("Users", f"{data.users:,}")
        st.metric("Items", f"{data.items:,}")
        density = f"{100 * (data.rows - data.repeated_rows) / (data.users * data.items):.3g}%"
        st.metric(
            "Density", density, help="The share of all pairs of a user and an item with a row."
        )
        if data.rating_mean is not None and data.value_kind in VALUE_KINDS:
            st.metric(VALUE_KINDS[data.value_kind], f"{data.rating_mean:.2f}")
        if unseen:
            about = f"Test rows whose user or item has no training row ({unseen[1]})."
            st.metric("Unseen in test", f"{unseen[0]:.1%}", help=about)


def _table_counts(data: Summary, unseen: tuple[float, str] | None) -> None:
    with st.container(horizontal=True):
        st.metric("Rows", f"{data.rows:,}", help="After cleaning.")
        st.metric("Fields", len(data.features))
        if data.groups:
            st.metric("Groups", f"{data.groups:,}")
        st.metric("Share of yeses", f"{data.rating_mean:.1%}")
        if unseen:
            about = f"Test rows with a category that no training row has ({unseen[1]})."
            st.metric("Unseen in test", f"{unseen[0]:.1%}", help=about)


def reading_notes(data: Summary, key: str) -> None:
    notes = data.notes
    for warning in notes.warnings:
        show_text(warning, "warning")
    if notes.dropped:
        rows = [
            (why, f"{n:,}", "  ·  ".join(notes.examples[why])) for why, n in notes.dropped.items()
        ]
        panel(markup.table(["Left out", "Rows", "Examples"], rows), f"dropped-{key}")
    facts = []
    for table, share in notes.matched.items():
        column = notes.columns.get(join_role(table.removesuffix("s")))  # older sets have none
        joined = f", joined on {column!r}" if column else ""
        facts.append(f"Found in the {table} table{joined}: {share:.1%}.")
    if data.event_weights:
        weights = ", ".join(f"{kind} {weight:g}" for kind, weight in data.event_weights.items())
        facts.append(f"Weights of the events: {weights}.")
    if "title" in notes.columns:
        facts.append(f"Titles: {notes.columns['title']!r}.")
    if data.is_table:
        fields_table(data, key)
    elif data.features:
        listed = ", ".join(f"{name} ({kind})" for name, kind in data.features.items())
        facts.append(f"Features: {listed}.")
    if facts:
        show_text(" ".join(facts))


def describe_data(session: Session) -> None:
    data, datasets, protocol = session.data, session.store.datasets, session.request.protocol
    for note in first_release_notes(data):
        show_text(note, "warning")
    unseen, left_out = None, ""
    with show_errors():
        split = datasets.split(data.key, protocol)
        unseen = float(split.final.unseen(split.test).mean()), protocol.description
        left_out = left_out_text(split.left_out)
    counts(data, unseen)
    preview, figures = _drawn(datasets, data.key)
    columns = data.notes.columns
    headings = {role: f"{name} → {role}" for role, name in columns.items()}
    if data.is_table:  # its columns keep the file's names
        headings = {columns[role]: heading for role, heading in headings.items()}
    st.dataframe(preview.rename(columns=headings), hide_index=True)
    reading_notes(data, "stored")
    show_text(left_out)
    if unseen and protocol.split == "time":
        periods_chart(session)
        figures = {name: figure for name, figure in figures.items() if name != "activity"}
    with st.grid(2):
        for name, figure in figures.items():
            chart(figure, f"data-{name}-{data.key}", height=280)
    show_text(data.notes.credit)


@lru_cache(maxsize=16)
def _drawn(datasets: DatasetStore, key: str) -> tuple[pd.DataFrame, dict[str, Figure]]:
    data = datasets.dataset(key)
    head = Dataset(data.summary, data.catalogue, data.coded.head(PREVIEW_ROWS))
    preview = head.to_frame()
    if data.catalogue.titles != data.catalogue.item_ids:
        preview.insert(2, "title", [data.catalogue.titles[item] for item in head.coded["item"]])
    return preview, overview_figures(data)


def periods_chart(session: Session) -> None:
    data, protocol = session.data, session.request.protocol
    chart(_periods(session.store.datasets, data.key, protocol), f"periods-{data.key}", height=280)


@lru_cache(maxsize=16)
def _periods(datasets: DatasetStore, key: str, protocol: Protocol) -> Figure:
    holdout = hold_out(datasets.dataset(key), protocol)
    assert holdout.periods
    return periods_figure(holdout.events["time"].dropna().to_numpy(), holdout.periods)
