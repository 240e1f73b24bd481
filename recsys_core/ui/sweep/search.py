"""The Sweep page's "Tune for me"."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from recsys_core.charts import markup
from recsys_core.charts.sweep import importance_figure, tuning_figure
from recsys_core.experiments.request import Request
from recsys_core.metrics import describe, direction
from recsys_core.registry.models import model_class
from recsys_core.search.study import Study, studies_of, tuning_warnings
from recsys_core.search.trial import Outcome, Trial
from recsys_core.search.tuner import Tuner
from recsys_core.settings import KNOBS
from recsys_core.store.runs import readable_time
from recsys_core.text.phrases import with_and
from recsys_core.ui.components import (
    chart_row,
    live,
    panel,
    progress_row,
    say_if_compiling,
    show_text,
)
from recsys_core.ui.controls import control, held_settings
from recsys_core.ui.session import Session
from recsys_core.ui.setup import LINK_SPECS, SETTING_SPECS
from recsys_core.ui.stopping import stop_runs
from recsys_core.workers.progress import Bar

USUAL_BUDGET = 30.0
Searches = list[tuple[Study, list[Trial]]]


def tuning_view(session: Session, request: Request) -> None:
    freed = _searched_knobs(session, request)
    request = _without(request, freed)
    shown = session.setup.values.get("budget", USUAL_BUDGET)
    look: dict[str, Any] = {"min_value": 1.0, "step": 15.0, "format": "%g", "width": 220}
    studies = studies_of(session.store, request, control("budget", st.number_input, shown, **look))
    show_text(
        "Every model gets the same time, starts from its defaults, and is judged on validation."
    )
    held_settings(request)
    if freed:
        knobs = with_and([SETTING_SPECS[name].label for name in freed])
        show_text(f"Searched, whatever the knobs on Compare say: {knobs}.")
    for warning in tuning_warnings(request):
        show_text(warning.sentence(spell=lambda name: LINK_SPECS[name].label), "warning")
    live(partial(_progress, session, studies), bool(_searching(session, studies)), seconds=1)


def _searched_knobs(session: Session, request: Request) -> list[str]:
    """Of those that are set. They are what people most want searched, so they are not held."""
    studies = studies_of(session.store, _without(request, KNOBS), USUAL_BUDGET)
    return [n for n in KNOBS if n in request.chosen and any(n in study.space for study in studies)]


def _without(request: Request, names: Collection[str]) -> Request:
    return replace(request, chosen={n: v for n, v in request.chosen.items() if n not in names})


def _searching(session: Session, studies: list[Study]) -> list[Tuner]:
    """Also this browser's searches under another set-up, so that Stop always reaches them."""
    shown = {study.id for study in studies}
    alive = (tuner for tuner in list(session.shared.tuners.values()) if tuner.is_alive())
    return [tuner for tuner in alive if tuner.study.id in shown or tuner.client == session.browser]


def _progress(session: Session, studies: list[Study]) -> bool:
    searching, tuners = _searching(session, studies), session.shared.tuners
    searches = [(study, study.trials()) for study in studies]
    shares = [study.progress(trials) for study, trials in searches]
    left = sum(1 - share for share in shares) * studies[0].budget
    left /= min(len(session.pool.workers), len(studies))
    count = sum(len(trials) for _, trials in searches)
    rest = f"about {readable_time(left)} to go" if left else "raise the seconds to go on"
    if searching and not any(tuner.study.id == s.id for tuner in searching for s in studies):
        rest = "a search that you began with another set-up is still going"
    elif searching and not count:
        rest = "first the defaults are trained to the end, however long that takes"
    bar = Bar("", "Trials", sum(shares) / len(shares), f"{count} trials; {rest}.")
    start = "Continue" if any(shares) and left else "Tune"
    if progress_row(bar, bool(searching), start, bool(left)):
        stop_runs(session, [run for tuner in searching for run in tuner.stop()])
        if not searching:
            for study in studies:
                tuners[study.id] = Tuner(session.pool, study, session.browser)
                tuners[study.id].start()
        st.rerun()
    say_if_compiling(session.pool, bool(searching))
    for study, trials in searches:
        if study.id in tuners and tuners[study.id].error:
            show_text(str(tuners[study.id].error), "error")
        elif error := study.error(trials):
            show_text(f"{model_class(study.model).title} failed. {error}", "error")
    if count:
        _findings(session, searches)
    return bool(searching)


def _findings(session: Session, searches: Searches) -> None:
    mattered = {study.model: study.importances(trials) for study, trials in searches}
    figures = [("trials", tuning_figure(searches))]
    if any(mattered.values()):
        figures.append(("mattered", importance_figure(mattered)))
    chart_row(figures)
    rows, plans, merits = [], [], []
    for study, trials in searches:
        if best := study.best(trials):
            plans.append(study.plan(best.settings))
            merits.append(direction(study.metric) * (best.score or 0))
            settings = ", ".join(plans[-1].label_parts[1:]) or "its defaults"
            pruned = sum(trial.outcome is Outcome.DROPPED for trial in trials)
            title, tried = model_class(study.model).title, f"{len(trials)} ({pruned} cut short)"
            rows.append([title, trials[0].score, best.score, tried, settings])
    label = describe(searches[0][0].metric).label
    header = ["Model", f"Default {label}", f"Best {label}", "Trials", "Best settings"]
    panel(markup.table(header, rows), "tuned")
    if plans and st.button("Send the best to Compare", icon=":material/monitoring:"):
        session.pool.submit(plans, session.browser)
        session.open_in_compare(plans, on_knobs=plans[merits.index(max(merits))])
