"""A model's diagram and equation, for the settings that it would be trained with."""

import html

import streamlit as st

from recsys_core.charts.diagram import network_diagram
from recsys_core.registry.models import model_class
from recsys_core.settings import KNOBS, SPECS, as_text
from recsys_core.store.runs import Plan
from recsys_core.ui.components import panel, show_text


def network_card(plan: Plan, key: str) -> None:
    model = model_class(plan.model)
    knobs = [f"{SPECS[n].label}: {as_text(plan.settings[n])}" for n in KNOBS if n in plan.settings]
    with st.container(border=True):
        st.html(f"<b>{html.escape(model.title)}.</b> {html.escape(model.summary)}")
        panel(network_diagram(plan), key)
        if model.equation:
            st.latex(model.equation)
        show_text(" · ".join(knobs))
