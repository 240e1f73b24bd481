"""One user's history beside their list, and how the last move changed the list."""

from functools import lru_cache

import streamlit as st

from recsys_core.charts.markup import render
from recsys_core.errors import ArenaError
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.sample_users import Line, Sample, draw_users, moves, sample
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.knobs.headline import hit_words
from recsys_core.registry.models import MODELS, model_class
from recsys_core.splits.protocol import Protocol
from recsys_core.store.runs import Run
from recsys_core.store.store import Store
from recsys_core.text.nouns import nouns_for
from recsys_core.ui.components import panel
from recsys_core.ui.session import Session

KEY = "one-user"


def one_user(session: Session, board: Leaderboard, large: bool) -> None:
    if not drawn_user(board):
        panel(render("no_user.html"), KEY)
        return
    first = {(entry.role, entry.model): entry.runs[0] for entry in board.entries}
    # A pinned run stands in for a model that is not on the knobs, such as a search's finalist.
    listed = {m: run for (role, m), run in first.items() if role == "pinned" and m in MODELS}
    listed = listed | {m: run for (role, m), run in first.items() if role == "now"}
    models = {model: model_class(model).title for model in listed}
    in_order = [entry.model for entry, _ in board.ranked() if entry.model in models]
    moved = [model for model in models if ("before", model) in first]
    model = st.session_state.get("listed model")
    model = model if model in models else next(iter([*moved, *in_order]), "")
    now, before = listed.get(model), first.get(("before", model))
    user, note = _user(session, board), "The list appears when a run has finished."
    history: list[Line] = []
    lines: list[Line] = []
    changes: list[str] = []
    if now and not now.finished and not now.active:
        note = f"{models[model]} has no list, as its run did not finish."
    # On large data, loading a model would hold up the curves of those that are still training.
    if now and now.finished and (session.trainings.is_small or not board.active):
        try:
            shown, note = _sample(session.store, now, user), ""
            history, lines = shown.history, shown.lists[now.id]
            earlier = before if before and before.finished else now
            changes = moves(lines, _sample(session.store, earlier, user).lists[earlier.id])
        except ArenaError as error:
            note = str(error)
    markup = render(
        "one_user.html",
        nouns=nouns_for(board.data.name),
        task=board.protocol.task,
        hit_words=hit_words(board.data, board.protocol),
        user=user,
        is_drawn=user != session.setup.values.get("user"),
        history=history,
        models=models,
        model=model,
        lines=list(zip(lines, changes, strict=False)),
        note=note,
    )
    panel(markup, KEY, large)


def drawn_user(board: Leaderboard) -> str:
    """Empty if there is nobody to draw."""
    return _first_drawn(board.store, board.data.key, board.protocol)


def _user(session: Session, board: Leaderboard) -> str:
    user = session.setup.values.get("user", "")
    is_known = user and user in session.store.datasets.catalogue(board.data.key).user_codes
    return user if is_known else drawn_user(board)


@lru_cache(maxsize=16)
def _first_drawn(store: Store, dataset: str, protocol: Protocol) -> str:
    return "".join(draw_users(store.datasets.split(dataset, protocol), 1, seed=0))


@lru_cache(maxsize=128)
def _sample(store: Store, run: Run, user: str) -> Sample:
    dataset, protocol = run.plan.dataset, run.plan.protocol
    split, data = store.datasets.split(dataset, protocol), store.datasets.summary(dataset)
    return sample(user, {run.id: recommender_of(store, run)}, split, data, protocol)
