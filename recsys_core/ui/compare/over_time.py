"""Whether the winner holds from period to period."""

import streamlit as st

from recsys_core.charts.markup import table
from recsys_core.experiments.folds import Folds
from recsys_core.experiments.options import FOLDS
from recsys_core.metrics import describe
from recsys_core.store.selections import stop_unwatched
from recsys_core.ui.components import panel, show_errors, show_text
from recsys_core.ui.controls import control
from recsys_core.ui.data.overview import periods_chart
from recsys_core.ui.session import Session

USUAL_PERIODS = 3


def over_time(session: Session) -> None:
    periods_chart(session)
    count, store = session.setup.values.get("folds", USUAL_PERIODS), session.store
    with st.container(horizontal=True, vertical_alignment="bottom"):
        span = {"min_value": int(FOLDS.low), "max_value": int(FOLDS.high), "width": 160}
        control("folds", st.number_input, count, (), **span)
        pressed = st.button("Train on each period", disabled=bool(session.trainings.refusal))
    with show_errors():
        folds = Folds(store, session.request, count)
        if pressed:
            session.pool.submit(folds.plans, session.browser, background=True)
        _results(folds)


def _results(folds: Folds) -> None:
    runs = folds.store.runs(plan.id for plan in folds.plans)
    if folds.is_done:
        show_text(folds.sentence, "info")
        panel(table(*folds.table()), "folds")
        metric = describe(folds.boards[-1].metric).label
        show_text(f"Test {metric}. Each period's models are trained only on what came before it.")
    elif any(run.active for run in runs):
        _progress(folds)
    else:
        show_text("The models, as the knobs stand, are trained again for each earlier period.")


@st.fragment(run_every=1)
def _progress(folds: Folds) -> None:
    runs = folds.store.runs(plan.id for plan in folds.plans)
    if not any(run.active for run in runs):
        st.rerun()
    done = sum(not run.active for run in runs)
    st.progress(done / len(runs), f"{done} of {len(runs)} runs")
    if st.button("Stop", key="stop-folds"):
        stop_unwatched(folds.store, (run.id for run in runs))
