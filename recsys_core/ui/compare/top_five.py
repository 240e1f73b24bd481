"""One user's five best items, and how they moved with the knob."""

from functools import lru_cache

import streamlit as st

from recsys_core.charts.markup import render
from recsys_core.errors import ArenaError
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.sample_users import Line, draw_users, exclusion_on_test, moves
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.registry.models import model_class
from recsys_core.splits.protocol import Protocol
from recsys_core.store.runs import Run
from recsys_core.store.store import Store
from recsys_core.ui.components import panel
from recsys_core.ui.session import Session

LENGTH = 5


def top_five(session: Session, board: Leaderboard) -> None:
    if not drawn_user(board):
        panel(render("no_top_five.html"), "top-five")
        return
    first = {(entry.role, entry.model): entry.runs[0] for entry in board.entries}
    models = {model: model_class(model).title for role, model in first if role == "now"}
    moved = [model for model in models if ("before", model) in first]
    listed = st.session_state.get("listed model")
    model = listed if listed in models else next(iter([*moved, *models]), "")
    now, before = first.get(("now", model)), first.get(("before", model))
    user, lines, note = "", list[Line](), "The list appears when a run has finished."
    if now and not now.finished and not now.active:
        note = f"{models[model]} has no list, as its run did not finish."
    # On large data, loading a model would hold up the curves of those that are still training.
    if now and now.finished and (session.trainings.is_small or not board.active):
        try:
            user = _user(session, board)
            lines = _top(session.store, now, user)
            note = "" if "user" in session.setup.values else "A user drawn by lot."
            if before and before.finished:
                earlier = _top(session.store, before, user)
                lines = moves(lines, earlier)
                gone = [old.title for old in earlier if all(old.item != n.item for n in lines)]
                note = f"Gone: {'; '.join(gone)}." if gone else "The same five as before."
        except ArenaError as error:
            note = str(error)
    shown = {"user": user, "models": models, "model": model, "lines": lines, "note": note}
    panel(render("top_five.html", **shown), "top-five")


def _user(session: Session, board: Leaderboard) -> str:
    user = session.setup.values.get("user", "")
    if user in session.store.datasets.catalogue(board.data.key).user_codes:
        return user
    return drawn_user(board)


def drawn_user(board: Leaderboard) -> str:
    """Empty if there is nobody to draw."""
    return _drawn_user(board.store, board.data.key, board.protocol)


@lru_cache(maxsize=16)
def _drawn_user(store: Store, dataset: str, protocol: Protocol) -> str:
    return "".join(draw_users(store.datasets.split(dataset, protocol), 1, seed=0))


def _top(store: Store, run: Run, user: str) -> list[Line]:
    return _stored_top(store, run.id, run.worker_seconds, user)


@lru_cache(maxsize=128)
def _stored_top(store: Store, run: str, worker_seconds: float, user: str) -> list[Line]:
    """`worker_seconds` tells a run from the same one trained again."""
    found = store.find(run)
    exclude = exclusion_on_test(found.plan.protocol)
    top = recommender_of(store, found).recommend(user, LENGTH, exclude=exclude)
    return [Line(item, title) for item, title in zip(top["item"], top["title"], strict=True)]
