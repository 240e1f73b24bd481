"""What surrounds every page."""

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from recsys_core.server.config import ServerConfig
from recsys_core.ui.binding import take_changes
from recsys_core.ui.components import ASSETS, own_asset, show_errors, show_warnings
from recsys_core.ui.deleting import undo_notice
from recsys_core.ui.lost_data import lost_data_notice
from recsys_core.ui.session import Session


def run_page(page: StreamlitPage) -> None:
    st.logo(ASSETS / "logo.svg", size="large")
    st.html(f"<style>{own_asset('page.css')}</style>")
    with show_errors():
        session = Session.get()
        take_changes(session)
        if session.page != page.title:
            session.page, session.just_deleted = page.title, None
        session.follow_url()
        session.store.recover()
        session.settle()
        # A place of their own, so that what follows keeps its place and is not remounted.
        with st.container():
            show_warnings(session.setup.notices)
            lost_data_notice(session)
            undo_notice(session)
        session.shows_notices = bool(session.setup.notices)
        session.setup.notices.clear()
        page.run()
    scripts = own_asset("history.js")
    if ServerConfig.from_environment().password:
        scripts += own_asset("signed_out.js")
    st.html(f"<script>{scripts}</script>", unsafe_allow_javascript=True)
