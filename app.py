"""Page configuration and navigation. Run it with `streamlit run app.py`."""

import streamlit as st

from recsys_core.server.routes import server_options


def main() -> None:
    # Imported here, so that the workers start before this process loads PyTorch.
    from recsys_core.ui.frame import run_page

    st.set_page_config("Recsys Arena", "🏁", layout="wide", initial_sidebar_state=264)
    pages = [
        st.Page("pages/compare.py", title="Compare", icon=":material/monitoring:", default=True),
        st.Page("pages/data.py", title="Data", icon=":material/table:"),
        st.Page("pages/explore.py", title="Explore", icon=":material/explore:"),
        st.Page("pages/sweep.py", title="Sweep", icon=":material/grid_on:"),
        st.Page("pages/runs.py", title="Runs", icon=":material/history:"),
        st.Page("pages/learn.py", title="Learn", icon=":material/school:"),
    ]
    run_page(st.navigation(pages, position="top"))


app = st.App(main, **server_options())
