"""The chosen runs' lists side by side: for a user, for someone new, and for an item."""

from functools import lru_cache
from typing import Any

import pandas as pd
import streamlit as st

from recsys_core.charts import markup
from recsys_core.charts.explore import map_figure, terms_figure
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.sample_users import LIST_LENGTH, Line, draw_users, sample
from recsys_core.serving.item_map import item_map
from recsys_core.serving.lists import similar_list
from recsys_core.serving.new_user import new_user_lists
from recsys_core.serving.vectors import relates_items, why_no_likeness
from recsys_core.splits.split import Split
from recsys_core.text.serving import ListNote
from recsys_core.ui.components import chart, panel, show_errors, show_text
from recsys_core.ui.controls import control
from recsys_core.ui.explore.chosen_runs import KEPT, Chosen, model_of
from recsys_core.ui.explore.list_options import list_options, show_list_notes
from recsys_core.ui.explore.pickers import item_titles, offered
from recsys_core.ui.session import Session

FAVOURS_CLASSICS = (
    "A model of ratings or likes lists what you would rate highest, which after a few picks is "
    "mostly what everyone rates highly. For what goes with your picks, train for ranking."
)

_map = lru_cache(maxsize=8)(lambda store, run: item_map(model_of(store, run)))


def user_view(session: Session, board: Leaderboard, chosen: Chosen, split: Split) -> None:
    user = session.setup.values.get("user") or draw_users(split, 1, seed=0)[0]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        control("user", st.text_input, user, width=220)
        if st.button("Random user", icon=":material/shuffle:"):
            session.setup.choose("user", draw_users(split, 1)[0])
            st.rerun()
    known = split.catalogue
    user = user if user in known.user_codes else user.strip()
    if user not in known.user_codes and not (known.new and user in known.new.user_codes):
        show_text(
            f"This data has no user {user!r}. Check the id, or draw a random user.", "warning"
        )
        return
    models = {entry.label: model_of(session.store, run) for entry, run in chosen}
    options = list_options(session, board.protocol)
    found = sample(user, models, split, board.data, board.protocol, options)
    show_list_notes(known, found.notes)
    shown = {"sample": found, "lists": found.lists, "whole_history": True}
    panel(markup.render("lists.html", board=board, **shown), "lists")

    st.subheader("Why this item?", anchor=False)
    left, right = st.columns([1, 2], gap="large")
    label = left.selectbox("In the list of", list(models), key="explained-run", **KEPT)
    titles = {line.item: line.title for line in found.lists[label]}
    item = left.selectbox("Item", list(titles), format_func=titles.__getitem__)
    if item is None:
        return
    with right:
        why = models[label].explain(user, item)
        show_text(why.text)
        if why.table.empty:
            return
        if why.kind == "terms":
            chart(terms_figure(why.table), "terms", height=70 + 30 * len(why.table))
        else:
            rows = why.table[["title", "similarity"]].to_numpy().tolist()
            panel(markup.table(["From their history", "Likeness"], rows), "neighbours")


def new_user_view(session: Session, board: Leaderboard, chosen: Chosen, split: Split) -> None:
    key = f"picks-{board.data.key}"
    titles = offered(item_titles(split), st.session_state.get(key, ()), "items", key)
    picked = st.multiselect(
        "What do you like?",
        list(titles),
        format_func=titles.__getitem__,
        placeholder="Type to search, and pick a few",
        max_selections=30,
        key=key,
        filter_mode="contains",
        select_all=False,
        **KEPT,
    )
    if not picked:
        show_text("Each model makes a list from your picks, and is not trained again.", "info")
        return
    ratings: dict[str, float | None] = dict.fromkeys(picked)
    stars = board.data.value_kind == "stars" and not board.protocol.task.ranks
    if stars and st.toggle("Rate them instead", key="rates-picks", **KEPT):
        low, high = board.data.rating_range
        with st.grid(4):
            for item in picked:
                with st.container(gap=None):
                    show_text(titles[item])
                    look: dict[str, Any] = {"key": f"{key}-{item.encode().hex()}", "step": 0.5}
                    ratings[item] = st.slider(
                        "Rating", low, high, high, label_visibility="collapsed", **look | KEPT
                    )
    options, task, lists = list_options(session, board.protocol), board.protocol.task, {}
    notes = {}
    for entry, run in chosen:
        rules = options.rules(model_of(session.store, run))
        top, of_picks = new_user_lists(rules, ratings)
        notes[entry.label] = [*rules.warnings, *of_picks]
        if top["fallback"].any():
            show_text(f"{entry.label} can tell nothing from these, so it lists what most liked.")
        lists[entry.label] = _lines(top, task.words.score_format)
    show_list_notes(split.catalogue, notes)
    panel(markup.render("lists.html", board=board, sample=None, lists=lists), "newcomer")
    show_text("Each model ranks the whole catalogue. A simple rule may give everyone one list.")
    if not task.ranks:
        show_text(FAVOURS_CLASSICS)


def items_view(session: Session, board: Leaderboard, chosen: Chosen, split: Split) -> None:
    key, every = f"items-like-{board.data.key}", item_titles(split)
    titles = offered(every, [st.session_state.get(key) or next(iter(every))], "items", key)
    look: dict[str, Any] = KEPT | {"key": key, "filter_mode": "contains", "width": 520}
    item = st.selectbox("Items like", list(titles), format_func=titles.__getitem__, **look)
    lists, runs, notes, headings = {}, {}, {}, {}
    wanted = list_options(session, board.protocol).wanted
    for entry, run in chosen:
        trained = model_of(session.store, run)._trained
        if relates_items(trained):
            runs[entry.label] = run
        else:
            show_text(str(ListNote.KNN_ANSWERS(model=entry.label)))
            headings[entry.label] = f"Item kNN inside {entry.label}"
        if not why_no_likeness(trained, item):
            top, notes[entry.label] = similar_list(trained, item, LIST_LENGTH, None, wanted)
            lists[entry.label] = _lines(top, "{:#.2g}")
        else:
            show_text(f"{entry.label} had no training rows of {titles[item]}, so it finds none.")
    show_list_notes(split.catalogue, notes)
    shown = {"sample": None, "lists": lists, "headings": headings}
    panel(markup.render("lists.html", board=board, **shown), "similar")
    if runs:
        run = runs[st.selectbox("Map of", list(runs), key="mapped-run", width=520, **KEPT)]
        with show_errors():
            chart(map_figure(_map(session.store, run)), f"map-{run.id}", height=560)


def _lines(top: pd.DataFrame, score_format: str) -> list[Line]:
    rows = top[["item", "title", "score"]].to_numpy()
    return [Line(item, title, score_format.format(score)) for item, title, score in rows]
