"""What a data set looks like."""

from dataclasses import replace
from functools import lru_cache

import pandas as pd
import streamlit as st

from recsys_core.charts import markup
from recsys_core.charts.data import overview_figures, periods_figure
from recsys_core.charts.style import Figure
from recsys_core.data.dataset import LABEL, PURCHASE_HEADINGS, Summary
from recsys_core.data.notes import left_out_text
from recsys_core.data.purchases import value_rule
from recsys_core.readers.feature_tables import join_role
from recsys_core.readers.rows import SIDES
from recsys_core.splits.holdout import hold_out
from recsys_core.splits.protocol import Protocol
from recsys_core.store.datasets import DatasetStore
from recsys_core.ui.components import chart, panel, show_errors, show_text, show_warnings
from recsys_core.ui.session import Session

PREVIEW_ROWS = 6
MEANS = {
    "stars": ("Mean rating", ".2f"),
    "binary": ("Share of yeses", ".2f"),
    "counts": ("Mean count", ".2f"),
    LABEL: ("Share of yeses", ".1%"),
}
READ_AS = {"numeric": "numbers, in bins", "categorical": "categories"}


def counts(data: Summary, unseen: tuple[float, str] | None = None) -> None:
    fields = sum(about["kind"] in READ_AS for about in data.fields.values())
    sizes = {"Users": data.users, "Items": data.items, "Fields": fields, "Groups": data.groups}
    with st.container(horizontal=True):
        st.metric("Rows", f"{data.rows:,}", help="After cleaning.")
        if data.repeated_rows:
            about = "Rows whose user and item are in an earlier row too. All are kept."
            st.metric("Repeats", f"{data.repeated_rows:,}", help=about)
        for label, size in sizes.items():
            if size:
                st.metric(label, f"{size:,}")
        if pairs := data.users * data.items:
            about = "The share of all pairs of a user and an item with a row."
            st.metric(
                "Density", f"{100 * (data.rows - data.repeated_rows) / pairs:.3g}%", help=about
            )
        if data.rating_mean is not None and data.value_kind in MEANS:
            label, spec = MEANS[data.value_kind]
            st.metric(label, format(data.rating_mean, spec))
        if unseen:
            about = (
                f"Test rows whose user, item or value of a field has no training row ({unseen[1]})."
            )
            st.metric("Unseen in test", f"{unseen[0]:.1%}", help=about)


def reading_notes(data: Summary, key: str) -> None:
    notes = data.notes
    show_warnings(notes.warnings)
    if notes.dropped:
        rows = [
            (str(why), f"{n:,}", "  ·  ".join(notes.examples[why]))
            for why, n in notes.dropped.items()
        ]
        panel(markup.table(["Left out", "Rows", "Examples"], rows), f"dropped-{key}")
    facts = []
    for side in SIDES:
        if share := notes.matched.get(f"{side}s"):
            column = notes.columns.get(join_role(side))  # older sets have none
            joined = f", joined on {column!r}" if column else ""
            facts.append(f"Found in the {side}s table{joined}: {share:.1%}.")
    if data.event_weights:
        weights = ", ".join(f"{kind} {weight:g}" for kind, weight in data.event_weights.items())
        facts.append(f"Weights of the events: {weights}.")
    if "title" in notes.columns:
        facts.append(f"Titles: {notes.columns['title']!r}.")
    facts += map(str, value_rule(data))
    if "order id" in notes.columns:
        facts.append(f"Order ids: {notes.columns['order id']!r}.")
    if data.fields:
        fields = [
            (name, READ_AS.get(about["kind"], about["kind"]), f"{about['values']:,}", about["why"])
            for name, about in data.fields.items()
        ]
        panel(markup.table(["Column", "Read as", "Values", "Why"], fields), f"fields-{key}")
    elif features := [f"{name} ({kind})" for name, kind in data.features.items()]:
        facts.append(f"Features: {', '.join(features)}.")
    if facts:
        show_text(" ".join(facts))


def describe_data(session: Session) -> None:
    data, datasets, protocol = session.data, session.store.datasets, session.request.protocol
    show_warnings(data.notes.of_first_release())
    unseen, left_out = None, ""
    with show_errors():
        split = datasets.split(data.key, protocol)
        unseen = float(split.final.unseen(split.test).mean()), protocol.description
        left_out = left_out_text(split.left_out)
    counts(data, unseen)
    preview, figures = _drawn(datasets, data.key)
    # A column of the preview is called by its role, or as in the file.
    columns = data.notes.columns
    headings = {name: f"{name} → {role}" for role, name in columns.items()}
    headings |= {
        role: f"{name} → {role}" for role, name in columns.items() if role not in data.fields
    }
    for name in data.purchase_columns:
        headings[PURCHASE_HEADINGS[name]] = headings.get(name.replace("_", " "), name)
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
    head = replace(data, coded=data.coded.head(PREVIEW_ROWS))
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
