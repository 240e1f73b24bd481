"""The result in the terms of the business: which question, what it is worth, how to be sure."""

from functools import lru_cache

import streamlit as st

from recsys_core.charts.markup import table
from recsys_core.charts.plain_board import worth_board
from recsys_core.errors import InputError
from recsys_core.evaluation.ab_size import (
    USUAL_LIFT,
    AbTestSize,
    Lift,
    check_can_be_sized,
    size_ab_test,
)
from recsys_core.evaluation.worth import has_two_questions
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.store.datasets import DatasetStore
from recsys_core.text.worth import Worth
from recsys_core.ui.components import panel, show_text
from recsys_core.ui.controls import choice, number, segments
from recsys_core.ui.session import Session

QUESTIONS = {"include": "What they come back for", "exclude": "What they would discover"}
ABOUT_QUESTIONS = (
    "With the first, lists may hold what a user already had, and repeats count. With the second, "
    "only what is new to the user does. Each is a comparison of its own, so predictions "
    "that you brought for one have to be brought again for the other."
)


def question_switch(session: Session) -> None:
    protocol = session.request.protocol
    if has_two_questions(session.data, protocol):
        look = {"label": "The question", "help": ABOUT_QUESTIONS, "required": True}
        choice("repeat_items", st.segmented_control, QUESTIONS, protocol.task.repeat_items, **look)


def can_say_worth(session: Session) -> bool:
    data = session.data
    return session.request.protocol.task.ranks and (data.has_time or data.has_orders)


def worth(session: Session, board: Leaderboard) -> None:
    if board.worth and (rows := worth_board(board)):
        panel(f'<div class="figures">{table(*rows)}</div>', "worth")
        show_text(f"{board.worth.period}, over all users. {Worth.NO_CAUSE()}")
    elif board.worth:
        said = board.worth.account(lambda run: run[0].label)
        show_text(" ".join(map(str, [*said, Worth.NO_CAUSE()])), "text")
    show_text("An A/B test would show what the lists cause", "heading")
    data, (lift, measure) = session.data, wanted_lift(session)
    try:
        check_can_be_sized(data)
        _size(session.store.datasets, data.key, lift, "orders")
    except InputError as error:  # a fact about the data, which no control here would change
        show_text(error.reason, "text")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        number("lift_percent", round(100 * lift, 6), step=1.0, width=160)
        if data.has_prices:
            segments(session, "lift_in", {"orders": "in orders", "value": "in value"})
    show_text(_size(session.store.datasets, data.key, lift, measure).text, "text")


def wanted_lift(session: Session) -> Lift:
    values = session.setup.values
    measure = values.get("lift_in", "orders") if session.data.has_prices else "orders"
    return Lift(values.get("lift_percent", 100 * USUAL_LIFT) / 100, measure)


@lru_cache(maxsize=32)
def _size(datasets: DatasetStore, key: str, lift: float, measure: str) -> AbTestSize:
    return size_ab_test(datasets.dataset(key), lift, measure)
