"""The one button that races every model, and what it has found so far."""

from dataclasses import replace

from recsys_core.charts.markup import render
from recsys_core.data.feature_choice import feature_names
from recsys_core.experiments.options import USUAL_AUTO_SECONDS
from recsys_core.experiments.request import suitable_models
from recsys_core.search.auto import Auto
from recsys_core.store.runs import protocol_key
from recsys_core.ui.components import panel
from recsys_core.ui.session import Session
from recsys_core.workers.progress import COMPILING

KEY = "auto"


def is_trying(session: Session) -> bool:
    search = session.shared.autos.get(session.browser)
    return bool(search and search.is_alive())


def act(session: Session, verb: str) -> None:
    autos, request = session.shared.autos, session.request
    if verb == "start" and not is_trying(session):
        # Each model starts from its own defaults, whatever the knobs say.
        models = suitable_models(request.data, request.protocol)
        seconds = session.setup.values.get("seconds", USUAL_AUTO_SECONDS)
        session.trainings.cancel_prefetch()
        vouched = feature_names(request.data, request.chosen.get("features", ()))
        plain = replace(request, models=models, chosen={})
        search = Auto(session.pool, plain, seconds, session.browser, vouched=vouched)
        autos[session.browser] = search
        search.start()
    elif verb == "stop" and is_trying(session):
        autos[session.browser].stopping.set()
    elif verb == "close" and not is_trying(session):
        autos.pop(session.browser, None)


def pin_finalists(session: Session) -> None:
    """Once in each tab, so that they can be unpinned."""
    search = session.shared.autos.get(session.browser)
    is_new = search is not session.auto_shown
    if search and is_new and search.finalists and _is_here(session, search):
        session.auto_shown = search
        session.trainings.pin(plan.id for plan in search.finalists)
        session.publish()


def progress(session: Session, large: bool) -> None:
    search = session.shared.autos.get(session.browser)
    if not search or not (search.is_alive() or _is_here(session, search)):
        return
    is_done = not search.is_alive()
    shown = {
        "search": search,
        "is_done": is_done,
        "elsewhere": "" if _is_here(session, search) else search.request.data.name,
        "verdict": search.board().sentence if is_done and search.finalists else "",
        "bar": search.bars()[0],
        "note": COMPILING if session.pool.is_compiling else "",
    }
    panel(render("auto.html", **shown), KEY, large)


def _is_here(session: Session, search: Auto) -> bool:
    return protocol_key(search.request.data.key, search.request.protocol) == session.trainings.arena
