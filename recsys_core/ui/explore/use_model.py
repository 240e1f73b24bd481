"""Putting a run to use: its refit on every row, a look at its lists, and its downloads."""

from typing import Any

import streamlit as st

from recsys_core.experiments.sample_users import ListOptions
from recsys_core.experiments.trained_runs import refit_plan
from recsys_core.store.runs import Plan, Run
from recsys_core.ui.components import live, show_text
from recsys_core.ui.explore.downloads import model_downloads
from recsys_core.ui.session import Session

VERSIONS = {"refit": "Refitted on every row", "tested": "As it was tested"}


def use_model(session: Session, run: Run, options: ListOptions | None) -> None:
    """With no `options`, it offers no lists."""
    if chosen := refit_or_tested(session, run, "Its downloads appear here."):
        model_downloads(session, chosen, options)


def refit_or_tested(session: Session, run: Run, promise: str) -> Run | None:
    """The run's refit, unless the tested model is picked. None while the refit is not there."""
    if not run.plan.protocol.holds_out:
        return run
    look: dict[str, Any] = {"format_func": VERSIONS.get, "label_visibility": "collapsed"}
    look |= {"required": True, "key": "model-version"}
    if st.segmented_control("Model", list(VERSIONS), default="refit", **look) == "refit":
        return _refit(session, run, promise)
    show_text("This model earned the run's test figures, so it has not seen the test rows.")
    return run


def _refit(session: Session, run: Run, promise: str) -> Run | None:
    """None until it is finished. Only the button starts it, as it may take long."""
    store = session.store
    plan = refit_plan(store, run)
    refit = next(iter(store.runs([plan.id])), None)
    if refit and refit.finished:
        show_text(f"This model was {plan.description}.")
        return refit
    if refit and refit.active:
        live(lambda: _progress(session, plan), True)
        return None
    if refit and refit.error:
        show_text(refit.error, "error")
    show_text(
        f"{run.label} has not seen the rows that were held out to judge it. A refit trains it "
        f"again on every row, for as long as validation chose. {promise}"
    )
    if st.button("Refit on everything", type="primary", key=f"refit-{run.id}"):
        store.keep([run.id])  # which the refit points to
        session.pool.submit([plan], session.browser)
        st.rerun()
    return None


def _progress(session: Session, plan: Plan) -> bool:
    refit = next(iter(session.store.runs([plan.id])), None)
    if refit is None or not refit.active:
        return False
    st.progress(min(refit.progress, 1.0), f"Refit: {refit.state}")
    st.button("Stop", key=f"stop-{plan.id}", on_click=session.store.stop, args=([plan.id],))
    return True
