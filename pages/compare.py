"""Home: move a knob, and see at once what it did."""

import streamlit as st

from recsys_core.ui import controls
from recsys_core.ui.compare import one_user, try_everything
from recsys_core.ui.compare.actions import act, train_if_wanted
from recsys_core.ui.compare.bring_predictions import upload_predictions
from recsys_core.ui.compare.history import history
from recsys_core.ui.compare.knobs import knob_panel, new_actions
from recsys_core.ui.compare.list_looks import list_looks, non_products
from recsys_core.ui.compare.race import charts, training_losses
from recsys_core.ui.compare.results import differences, over_time, verdict
from recsys_core.ui.compare.worth import can_say_worth, question_switch, worth
from recsys_core.ui.components import network_card, pressed_in, show_errors, show_text
from recsys_core.ui.session import Session

session = Session.get()
presenting, protocol = session.setup.values.get("present", False), session.request.protocol


@st.fragment
@show_errors()
def loop() -> None:
    """A move or a refresh draws this alone, and from the top down."""
    if session.request.protocol != protocol:  # the question has been switched
        session.wants_training = True  # or, where moves do not train, it would get no answer
        st.rerun()
    session.store.datasets.split(session.data.key, protocol)  # or say why nothing can be trained
    pressed = filter(None, map(pressed_in, ("board", "history", one_user.KEY, try_everything.KEY)))
    was_asked = False
    with st.container(), show_errors():
        # All of them, before any rerun.
        if sum(act(session, action) for action in [*new_actions(), *pressed]):
            st.rerun()
        session.store.recover()
        was_asked = session.wants_training or session.has_moved
        train_if_wanted(session)
        if session.pool.store_error:
            show_text(session.pool.store_error, "error")
    try_everything.pin_finalists(session)
    board = session.trainings.board()
    knob_panel(session, board)
    with st.container():  # which keeps the place of all below it, whether or not it is empty
        try_everything.progress(session, presenting)
    charts(session, board, presenting)
    question_switch(session)
    verdict(session, board, presenting)
    if not presenting:
        non_products(session, board)
        if can_say_worth(session):
            about = "What is it worth, and how would we know for sure?"
            with st.expander(about, key="fold-worth", on_change="rerun") as fold, show_errors():
                if fold.open:
                    worth(session, board)
        if protocol.task.look_metrics:
            with st.expander("How do the lists look?", key="fold-looks", on_change="rerun") as fold:
                if fold.open:
                    list_looks(board)
        with st.expander("History", key="fold-history", on_change="rerun") as fold:
            if fold.open:
                history(session)
        about = "How sure is that, and at what cost?"
        with st.expander(about, key="fold-differences", on_change="rerun") as fold:
            if fold.open:
                differences(board)
        about = "Loss on the training rows"
        with st.expander(about, key="fold-training", on_change="rerun") as fold:
            if fold.open:
                training_losses(session, board)
        if protocol.split == "time":
            about = "Over time: does the winner hold?"
            with st.expander(about, key="fold-time", on_change="rerun") as fold, show_errors():
                if fold.open:
                    over_time(session)
        about = "The models, as the knobs stand"
        with st.expander(about, key="fold-models", on_change="rerun") as fold, st.grid(2):
            for model, plan in {p.model: p for p in session.trainings.now if fold.open}.items():
                network_card(plan, f"network-{model}")
    # Not straight after a move, when the browser needs the processor to draw it.
    is_busy = was_asked or try_everything.is_trying(session)
    if not is_busy and session.trainings.will_prefetch():
        session.trainings.prefetch()


with st.container(key="compare"):
    loop()

if presenting:
    # In page.css this would take :has(), which slows every redraw of every page.
    st.html("<style>[data-testid=stSidebar] { display: none; }</style>")
else:
    about = "Bring predictions made elsewhere, or a saved model"
    with st.expander(about, key="fold-predictions", on_change="rerun") as fold:
        setting = session.store, session.data, protocol, session.shared.config.demo
        if fold.open and (ids := upload_predictions(*setting)):
            session.pool.submit(session.request.baselines(), session.browser)
            session.trainings.pin(ids)
            session.publish()
            st.rerun()
    with st.sidebar:
        controls.protocol_controls(session)
        controls.model_picker(session, "models", session.request.models)
        controls.feature_picker(session, session.request, has_auto=True)
        controls.advanced_controls(session, session.request, has_auto=True)
        controls.split_controls(session, has_switch=True)
        show_text(session.data.notes.credit)
