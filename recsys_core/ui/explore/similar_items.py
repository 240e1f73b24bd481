"""An item's neighbours, and the map of all items."""

from functools import lru_cache

import pandas as pd
import streamlit as st

from recsys_core.charts import markup
from recsys_core.charts.explore import map_figure
from recsys_core.errors import InputError
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.sample_users import Line
from recsys_core.serving.item_map import item_map
from recsys_core.splits.split import Split
from recsys_core.store.store import Store
from recsys_core.ui.components import chart, panel, show_errors, show_text
from recsys_core.ui.explore.chosen_runs import Chosen, item_titles, model_of
from recsys_core.ui.session import Session


@lru_cache(maxsize=8)
def _map(store: Store, run: str) -> pd.DataFrame:
    return item_map(model_of(store, store.find(run)))


def items_view(session: Session, board: Leaderboard, chosen: Chosen, split: Split) -> None:
    titles = item_titles(split)
    item = st.selectbox(
        "Items like",
        list(titles),
        format_func=titles.__getitem__,
        filter_mode="contains",
        width=520,
    )
    lists, runs = {}, {}
    for entry, run in chosen:
        model = model_of(session.store, run)
        try:
            near = model.similar_items(item)
        except InputError:
            show_text(f"{entry.label} has no embeddings, so it is left out here.")
            continue
        rows = near[["item", "title", "score"]].to_numpy()
        lists[entry.label] = [Line(other, title, f"{score:#.2g}") for other, title, score in rows]
        runs[entry.label] = run
    panel(markup.render("lists.html", board=board, sample=None, lists=lists), "similar")
    if runs:
        run = runs[st.selectbox("Map of", list(runs), width=520)]
        with show_errors():
            chart(map_figure(_map(session.store, run.id)), f"map-{run.id}", height=560)
