"""Bring data in, and see what it looks like."""

import streamlit as st

from recsys_core.ui import controls
from recsys_core.ui.components import say
from recsys_core.ui.importing import add_data
from recsys_core.ui.portrait import describe_data
from recsys_core.ui.session import Session

session = Session.get()
data = session.data

with st.sidebar:
    controls.problem_controls(session)
    controls.split_controls(session)
    with st.popover("Delete this data", icon=":material/delete:", key=f"delete-{data.key}"):
        runs = len(session.store.runs_on(data.key))
        say(f"This deletes {data.name} and its {runs} run(s). Your own files are not touched.")
        if st.button("Delete for good", type="primary"):
            session.store.delete_dataset(data.key)
            session.use_data(None)
            st.rerun()

st.subheader("Add your data", anchor=False)
add_data(session)

with st.container(horizontal=True, vertical_alignment="center"):
    say(f"In use: {data.name}", "heading")
    if st.button("Train on it", type="primary", icon=":material/play_arrow:"):
        session.wants_training = True
        st.switch_page("pages/compare.py")
describe_data(session)
