"""A model's diagram and equation, for the settings that it would be trained with."""

import streamlit as st

from recsys_core.charts.network import network_diagram
from recsys_core.runs.plan import Plan
from recsys_core.runs.planning import model_class
from recsys_core.settings import KNOBS, SPECS, as_text
from recsys_core.ui.components import panel, say


def network_card(plan: Plan, key: str) -> None:
    model = model_class(plan.model)
    knobs = [f"{SPECS[n].label}: {as_text(plan.settings[n])}" for n in KNOBS if n in plan.settings]
    with st.container(border=True):
        st.markdown(f"**{model.title}.** {model.summary}")
        panel(network_diagram(plan), key)
        st.latex(model.equation)
        say(" · ".join(knobs))
