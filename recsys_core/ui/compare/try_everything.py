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
        session.awaited_search = autos[session.browser] = search
        search.start()
    elif verb == "stop" and is_trying(session):
        autos[session.browser].stopping.set()
    elif verb == "close" and not is_trying(session):
        autos.pop(session.browser, None)


def pin_finalists(session: Session) -> None:
    """Once, in a tab that has waited for them. In any other the link says what is pinned."""
    search = session.shared.autos.get(session.browser)
    if search and not search.finalists:
        session.awaited_search = search
    elif search and search is session.awaited_search:
        session.awaited_search = None
        session.trainings.pin(plan.id for plan in search.finalists)
        session.publish()


def progress(session: Session, large: bool) -> None:
    search = session.shared.autos.get(session.browser)
    if not search or not (search.is_alive() or _is_here(session, search)):
        return
    is_done = not search.is_alive()
    board = search.board() if is_done and search.finalists else None
    runs = {run.id: run for run in board.runs} if board else {}
    now = {plan.id for plan in session.trainings.now}
    best = board.verdict.best if board else None
    finalists = [plan.id for plan in search.finalists if plan.id in runs]
    shown = {
        "search": search,
        "is_done": is_done,
        "elsewhere": "" if _is_here(session, search) else search.request.data.name,
        "verdict": board.sentence if board else "",
        "pick": runs.get(best) if best and best not in now else None,
        "unpinned": [run for run in finalists if run not in session.trainings.pinned],
        "bar": search.bars()[0],
        "note": COMPILING if session.pool.is_compiling else "",
    }
    panel(render("auto.html", **shown), KEY, large)


def _is_here(session: Session, search: Auto) -> bool:
    return protocol_key(search.request.data.key, search.request.protocol) == session.trainings.arena
