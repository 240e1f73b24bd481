"""Bring data in, and see what it looks like."""

import streamlit as st

from recsys_core.ui import controls
from recsys_core.ui.components import show_text
from recsys_core.ui.data.import_form import add_data, under_review
from recsys_core.ui.data.overview import describe_data
from recsys_core.ui.deleting import delete_dataset_button
from recsys_core.ui.session import Session

session = Session.get()
data = session.data

with st.sidebar:
    controls.protocol_controls(session)
    controls.split_controls(session)
    delete_dataset_button(session)

st.subheader("Add your data", anchor=False)
add_data(session)

with st.container(horizontal=True, vertical_alignment="center"):
    show_text(f"In use: {data.name}", "heading")
    waiting = under_review()
    pressed = st.button(
        "Train on it", type="primary", icon=":material/play_arrow:", disabled=bool(waiting)
    )
    if waiting:
        show_text(f"To train, first use or discard {waiting} above.")
    elif pressed:
        session.wants_training = True
        st.switch_page("pages/compare.py")
describe_data(session)
