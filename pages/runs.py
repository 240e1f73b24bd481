"""Every stored run."""

import streamlit as st

from recsys_core.ui.components import show_text
from recsys_core.ui.deleting import bin_list
from recsys_core.ui.runs.table import run_list
from recsys_core.ui.session import Session

session = Session.get()
with st.container():
    if runs := session.store.all_runs():
        run_list(session, runs)
    else:
        show_text("No runs are stored yet. Train some on Compare.", "info")
bin_list(session)
