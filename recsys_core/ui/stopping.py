"""What a Stop button does to runs that others may want too."""

from collections.abc import Iterable

from recsys_core.store.selections import stop_unwatched
from recsys_core.text.phrases import listed
from recsys_core.ui.session import Session


def stop_runs(session: Session, ids: Iterable[str]) -> None:
    """Also those on this browser's own charts. Any that go on are named."""
    ids = list(ids)
    stop_unwatched(session.store, ids, session.browser)
    if left := [run.label for run in session.store.runs(ids) if run.active]:
        session.setup.notices.append(
            "Still training, for another browser's charts or for another program: "
            f"{listed(left, 3, '; ')}."
        )
