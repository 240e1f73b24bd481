"""Lists for someone who is not in the data."""

from typing import Any

import streamlit as st

from recsys_core.charts import markup
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.sample_users import Line
from recsys_core.serving.new_user import new_user_lists
from recsys_core.splits.split import Split
from recsys_core.ui.components import panel, show_text
from recsys_core.ui.explore.chosen_runs import MOST_SEARCHED, Chosen, item_titles, model_of
from recsys_core.ui.explore.list_options import filter_warnings, list_options
from recsys_core.ui.session import Session

FAVOURS_CLASSICS = (
    "A model of ratings or likes lists what you would rate highest, which after a few picks is "
    "mostly what everyone rates highly. For what goes with your picks, train for ranking."
)


def new_user_view(session: Session, board: Leaderboard, chosen: Chosen, split: Split) -> None:
    titles = item_titles(split)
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
        show_text("Each model makes a list from your picks, and is not trained again.", "info")
        return
    ratings: dict[str, float | None] = dict.fromkeys(picked)
    stars = board.data.value_kind == "stars" and not board.protocol.task.ranks
    if stars and st.toggle("Rate them instead"):
        low, high = board.data.rating_range
        with st.grid(4):
            for item in picked:
                with st.container(gap=None):
                    show_text(titles[item])
                    look: dict[str, Any] = {"key": f"stars-{item.encode().hex()}", "step": 0.5}
                    ratings[item] = st.slider(
                        "Rating", low, high, high, label_visibility="collapsed", **look
                    )
    options, task, lists = list_options(session, board.protocol), board.protocol.task, {}
    rules = [options.rules(model_of(session.store, run)) for _, run in chosen]
    filter_warnings(rules[0])
    for (entry, _), own in zip(chosen, rules, strict=True):
        top, _ = new_user_lists(own, ratings)
        if top["fallback"].any():
            show_text(f"{entry.label} can tell nothing from these, so it lists what most liked.")
        rows = top[["item", "title", "score"]].to_numpy()
        lists[entry.label] = [
            Line(item, title, task.words.score_format.format(s)) for item, title, s in rows
        ]
    panel(markup.render("lists.html", board=board, sample=None, lists=lists), "newcomer")
    show_text("Each model ranks the whole catalogue. A simple rule may give everyone one list.")
    if not task.ranks:
        show_text(FAVOURS_CLASSICS)
