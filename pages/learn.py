"""Guided experiments."""

import streamlit as st

from recsys_core.errors import InputError
from recsys_core.lessons.registry import LESSONS
from recsys_core.ui import controls
from recsys_core.ui.components import network_card, show_text
from recsys_core.ui.lesson import experiment
from recsys_core.ui.session import Session

session = Session.get()
name = session.setup.values.get("lesson", next(iter(LESSONS)))
lesson = LESSONS[name]

with st.sidebar:
    questions = {key: each.question for key, each in LESSONS.items()}
    controls.choice("lesson", st.radio, questions, name)
    on_own_data = lesson.takes_own_data and controls.switch(session, "own_data")
    if on_own_data:
        controls.data_picker(session)

st.header(lesson.question, anchor=False)
left, right = st.columns([2, 3], gap="large")
left.markdown(lesson.explanation)
data = session.data if on_own_data else session.shared.built_in(lesson.default_source())
try:
    lesson.check(data)
    steps = lesson.steps(data, session.store.datasets)
except InputError as error:
    show_text(str(error), "info")
    st.stop()
with right:
    drawn = st.selectbox("Network of", list(steps), lesson.drawn % len(steps))
    network_card(steps[drawn], "lesson-network")
experiment(session, lesson, steps, data)
