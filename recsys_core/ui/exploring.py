"""Explore's views of recommendations: one user's, a newcomer's, and an item's neighbours."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from recsys_core.charts import markup
from recsys_core.charts.exploring import map_figure, terms_figure
from recsys_core.data.splits import Split
from recsys_core.errors import InputError
from recsys_core.runs.board import Board, Entry, recommender_of
from recsys_core.runs.plan import Run
from recsys_core.runs.samples import Line, draw_users, sample, score_text
from recsys_core.runs.store import Store
from recsys_core.serving.explaining import explain
from recsys_core.serving.item_map import item_map
from recsys_core.serving.newcomer import SHORTLIST_NOTE, recommend_for_newcomer
from recsys_core.serving.recommender import Recommender
from recsys_core.ui.components import chart, explained, panel, say
from recsys_core.ui.controls import control
from recsys_core.ui.session import Session

Chosen = list[tuple[Entry, Run]]
MOST_SEARCHED = 30_000


def model_of(store: Store, run: Run) -> Recommender:
    return _restored(store, run.id, run.worker_seconds)


@lru_cache(maxsize=5)
def _restored(store: Store, run: str, worker_seconds: float) -> Recommender:
    """`worker_seconds` tells a run from the same one trained again."""
    return recommender_of(store, store.find(run))


@lru_cache(maxsize=8)
def _map(store: Store, run: str) -> pd.DataFrame:
    return item_map(model_of(store, store.find(run)))


def user_view(session: Session, board: Board, chosen: Chosen, split: Split) -> None:
    user = session.setup.values.get("user") or draw_users(split, 1, seed=0)[0]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        control("user", st.text_input, user, width=220)
        if st.button("Random user", icon=":material/shuffle:"):
            session.setup.choose("user", draw_users(split, 1)[0])
            st.rerun()
    user = user if user in split.catalogue.user_codes else user.strip()
    if user not in split.catalogue.user_codes:
        say(f"This data has no user {user!r}. Check the id, or draw a random user.", "warning")
        return
    models = {entry.label: model_of(session.store, run) for entry, run in chosen}
    found = sample(user, models, split, board.data, board.problem)
    panel(markup.render("lists.html", board=board, sample=found, lists=found.lists), "lists")

    st.subheader("Why this item?", anchor=False)
    left, right = st.columns([1, 2], gap="large")
    label = left.selectbox("In the list of", list(models))
    titles = {line.item: line.title for line in found.lists[label]}
    item = left.selectbox("Item", list(titles), format_func=titles.__getitem__)
    if item is None:
        return
    with right:
        why = explain(models[label], user, item)
        say(why.text)
        if why.kind == "terms":
            chart(terms_figure(why.table), "terms", height=70 + 30 * len(why.table))
        elif len(why.table):
            rows = why.table[["title", "similarity"]].to_numpy().tolist()
            panel(markup.table(["From their history", "Likeness"], rows), "neighbours")


def newcomer_view(session: Session, board: Board, chosen: Chosen, split: Split) -> None:
    titles = _titles(split)
    picked = st.multiselect(
        "What do you like?",
        list(titles),
        format_func=titles.__getitem__,
        placeholder="Type to search, and pick a few",
        help=f"The {MOST_SEARCHED:,} most popular items can be picked.",
        max_selections=30,
        key=f"picks-{board.data.key}",
        filter_mode="contains",
        select_all=False,
        persist_state="session",
    )
    if not picked:
        say(
            "Each model fits one new user to your picks, and leaves its other weights alone.",
            "info",
        )
        return
    ratings: dict[str, float | None] = dict.fromkeys(picked)
    stars = board.data.value_kind == "stars" and board.problem.task != "ranking"
    if stars and st.toggle("Rate them instead"):
        low, high = board.data.rating_range
        with st.grid(4):
            for item in picked:
                with st.container(gap=None):
                    say(titles[item])
                    look: dict[str, Any] = {"key": f"stars-{item.encode().hex()}", "step": 0.5}
                    ratings[item] = st.slider(
                        "Rating", low, high, high, label_visibility="collapsed", **look
                    )
    lists, columns = {}, ["item", "title", "score", "because"]
    for entry, run in chosen:
        top = recommend_for_newcomer(model_of(session.store, run), ratings)
        lists[entry.label] = [
            Line(item, title, score_text(score, board.problem), hint=pick and f"Goes with {pick}")
            for item, title, score, pick in top[columns].fillna("").to_numpy()
        ]
    panel(markup.render("lists.html", board=board, sample=None, lists=lists), "newcomer")
    say(f"{SHORTLIST_NOTE} A baseline gives everyone the same list.")


def items_view(session: Session, board: Board, chosen: Chosen, split: Split) -> None:
    titles = _titles(split)
    item = st.selectbox(
        "Items like",
        list(titles),
        format_func=titles.__getitem__,
        filter_mode="contains",
        width=520,
    )
    lists, runs = {}, {}
    for entry, run in chosen:
        try:
            near = model_of(session.store, run).similar_items(item)
        except InputError:
            say(f"{entry.label} has no embeddings, so it is left out here.")
            continue
        rows = near[["item", "title", "score"]].to_numpy()
        lists[entry.label] = [Line(other, title, f"{score:.2f}") for other, title, score in rows]
        runs[entry.label] = run
    panel(markup.render("lists.html", board=board, sample=None, lists=lists), "similar")
    if runs:
        run = runs[st.selectbox("Map of", list(runs), width=520)]
        with explained():
            chart(map_figure(_map(session.store, run.id)), f"map-{run.id}", height=560)


def _titles(split: Split) -> dict[str, str]:
    """The most popular first. A title that two items share gets their ids."""
    codes = np.argsort(-split.item_counts, kind="stable")[:MOST_SEARCHED]
    catalogue, titles, taken = split.catalogue, {}, set()
    for code in codes[split.item_counts[codes] > 0].tolist():
        item, title = catalogue.item_ids[code], catalogue.titles[code]
        titles[item] = f"{title} ({item})" if title in taken else title
        taken.add(title)
    return titles
