"""One user's history and lists, and why an item scored as it did."""

import streamlit as st

from recsys_core.charts import markup
from recsys_core.charts.explore import terms_figure
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.sample_users import draw_users, sample
from recsys_core.serving.explanations import explain
from recsys_core.splits.split import Split
from recsys_core.ui.components import chart, panel, show_text
from recsys_core.ui.controls import control
from recsys_core.ui.explore.chosen_runs import Chosen, model_of
from recsys_core.ui.explore.list_options import filter_warnings, list_options
from recsys_core.ui.session import Session


def user_view(session: Session, board: Leaderboard, chosen: Chosen, split: Split) -> None:
    user = session.setup.values.get("user") or draw_users(split, 1, seed=0)[0]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        control("user", st.text_input, user, width=220)
        if st.button("Random user", icon=":material/shuffle:"):
            session.setup.choose("user", draw_users(split, 1)[0])
            st.rerun()
    user = user if user in split.catalogue.user_codes else user.strip()
    known = split.catalogue
    if user not in known.user_codes and not (known.new and user in known.new.user_codes):
        show_text(
            f"This data has no user {user!r}. Check the id, or draw a random user.", "warning"
        )
        return
    models = {entry.label: model_of(session.store, run) for entry, run in chosen}
    options = list_options(session, board.protocol)
    if options.wanted.is_set:
        filter_warnings(options.rules(next(iter(models.values()))))
    found = sample(user, models, split, board.data, board.protocol, options)
    shown = {"sample": found, "lists": found.lists, "whole_history": True}
    panel(markup.render("lists.html", board=board, **shown), "lists")

    st.subheader("Why this item?", anchor=False)
    left, right = st.columns([1, 2], gap="large")
    label = left.selectbox("In the list of", list(models))
    titles = {line.item: line.title for line in found.lists[label]}
    item = left.selectbox("Item", list(titles), format_func=titles.__getitem__)
    if item is None:
        return
    with right:
        why = explain(models[label], user, item)
        show_text(why.text)
        if why.kind == "terms":
            chart(terms_figure(why.table), "terms", height=70 + 30 * len(why.table))
        elif len(why.table):
            rows = why.table[["title", "similarity"]].to_numpy().tolist()
            panel(markup.table(["From their history", "Likeness"], rows), "neighbours")
