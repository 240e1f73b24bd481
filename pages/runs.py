"""Every stored run."""

import streamlit as st

from recsys_core.ui.components import say
from recsys_core.ui.deleting import bin_list
from recsys_core.ui.run_list import run_list
from recsys_core.ui.session import Session

session = Session.get()
with st.container():
    if runs := session.store.all_runs():
        run_list(session, runs)
    else:
        say("No runs are stored yet. Train some on Compare.", "info")
bin_list(session)
