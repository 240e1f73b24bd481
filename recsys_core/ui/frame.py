"""What surrounds every page."""

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from recsys_core.ui.components import ASSETS, explained, own_asset, say
from recsys_core.ui.deleting import undo_notice
from recsys_core.ui.session import Session


def run_page(page: StreamlitPage) -> None:
    st.logo(ASSETS / "logo.svg", size="large")
    st.html(f"<style>{own_asset('page.css')}</style>")
    with explained():
        session = Session.get()
        if session.page != page.title:
            session.page, session.just_deleted = page.title, None
        session.store.recover()
        session.settle()
        # A place of their own, so that what follows keeps its place and is not remounted.
        with st.container():
            for problem in session.setup.problems:
                say(problem, "warning")
            undo_notice(session)
        session.setup.problems.clear()
        page.run()
