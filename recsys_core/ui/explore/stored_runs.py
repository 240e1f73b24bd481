"""The runs that Explore offers to a browser whose Compare has none."""

from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.ui.session import Session

MOST_STORED_RUNS = 60


def stored_board(session: Session) -> Leaderboard:
    """The newest finished runs on this data and protocol, whoever trained them."""
    store, arena = session.store, session.trainings.arena
    runs = store.runs(store.runs_on(session.data.key))
    finished = [run for run in runs if run.finished and run.plan.protocol_key == arena]
    finished.sort(key=lambda run: run.created, reverse=True)
    ids = [run.id for run in finished[:MOST_STORED_RUNS]]
    return Leaderboard(store, session.data, session.request.protocol, ids)
