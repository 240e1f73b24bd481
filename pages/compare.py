"""Home: choose models, move the knobs and watch them race."""

import streamlit as st

from recsys_core.charts.standings import cost_figure, difference_figures
from recsys_core.errors import InputError
from recsys_core.ui import controls
from recsys_core.ui.compare.knobs import knob_row
from recsys_core.ui.compare.presentation import presentation, report_button
from recsys_core.ui.compare.results import race
from recsys_core.ui.components import chart, chart_row, show_errors, show_text
from recsys_core.ui.model_card import network_card
from recsys_core.ui.session import Session

session = Session.get()
request = session.request
presenting = session.setup.values.get("present")
if not presenting:
    knob_row(session)
with st.container(), show_errors():
    if session.wants_training:
        session.wants_training = False
        session.train()
if presenting:
    presentation(session)
    st.stop()

board = race(session)

with st.sidebar:
    controls.protocol_controls(session)
    controls.model_picker(session, "models", request.models)
    controls.feature_picker(session, request)
    controls.advanced_controls(session, request)
    controls.split_controls(session)
    with st.container(horizontal=True):
        report_button(board)
        about = "Take every run off this page. They stay on the Runs page."
        shown = [run.id for run in board.runs]
        st.button(
            "Clear",
            icon=":material/clear_all:",
            help=about,
            disabled=not shown,
            on_click=session.selection.withdraw,
            args=(shown,),
        )
    controls.switch(session, "present")
    show_text(session.data.notes.credit)

if board.verdict.best and not board.active:
    st.subheader("How sure is that, and at what cost?", anchor=False)
    if gaps := difference_figures(board):
        chart_row(list(gaps.items()), height=130 + 28 * len(board.shown))
    chart(cost_figure(board), "cost")

if request.models:
    st.subheader("The models, as the knobs stand", anchor=False)
    with st.grid(2):
        for model in request.models:
            try:
                network_card(request.plan(model), f"network-{model}")
            except InputError as error:
                show_text(error.reason, "warning")
