"""Try a grid of settings, or let Optuna search."""

from dataclasses import replace

import streamlit as st

from recsys_core.search.grid import default_models
from recsys_core.ui import controls
from recsys_core.ui.components import show_text
from recsys_core.ui.session import Session
from recsys_core.ui.sweep.grid import grid_view
from recsys_core.ui.sweep.search import tuning_view

session = Session.get()
session.resume_sweep()
task = session.request.protocol.task
models = session.setup.models("sweep_models", default_models(task), task)
request = replace(session.request, models=models)

with st.sidebar:
    controls.protocol_controls(session)
    controls.model_picker(session, "sweep_models", models)
    controls.feature_picker(session, request)
    controls.advanced_controls(session, request)
    controls.split_controls(session)
    show_text(request.protocol.description.capitalize())

mode = controls.segments(session, "mode", {"grid": "Grid", "tune": "Tune for me"})
if not models:
    show_text("Choose at least one model in the sidebar.", "info")
elif mode == "grid":
    grid_view(session, request)
else:
    tuning_view(session, request)
