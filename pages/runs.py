"""Every stored run."""

import streamlit as st

from recsys_core.files import readable_size
from recsys_core.ui import run_list
from recsys_core.ui.components import say
from recsys_core.ui.session import Session

session = Session.get()
runs = session.store.all_runs()
if not runs:
    say("No runs are stored yet. Train some on Compare.", "info")
    st.stop()

datasets = {data.key: data for data in session.store.shelf.summaries()}
table = run_list.overview(runs, datasets)
with st.container(horizontal=True, vertical_alignment="bottom"):
    words = st.text_input("Filter", placeholder="Words of a name, data set, status, metric or note")
    shown = run_list.matching(table, words)
    run_list.table_download(shown)
picked = session.store.runs(run_list.pick_rows(shown, words))
disk = readable_size(table["Disk"].sum())
say(f"{len(shown):,} of {len(runs):,} runs. All their weights take {disk} on disk.")

if not picked:
    say("Tick a run to name, reproduce, export or delete it. Tick several to compare them.", "info")
    st.stop()
run_list.actions(session, picked)
if len(picked) == 1:
    run_list.details(session, picked[0], datasets.get(picked[0].plan.dataset))
else:
    run_list.settings_diff(picked)
