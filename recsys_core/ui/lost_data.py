"""Data that a tab had or a link names, and that the store lacked: why, and the way back to it."""

from functools import partial

import streamlit as st

from recsys_core.ui.components import live, show_text
from recsys_core.ui.session import LostData, Session

WATCH_SECONDS = 2
PRIVATE_IN_DEMO = "In this demo an upload is private to one browser, and lasts only for its visit."


def lost_data_notice(session: Session) -> None:
    """It stays, as a page may be drawn again before anyone has read it."""
    lost = session.lost_data
    if not lost or lost.key == session.data.key:
        return
    is_missing = not session.store.datasets.has(lost.key)
    if is_missing and lost.is_own_doing:  # which `undo_notice` says
        return
    live(partial(_notice, session, lost), is_missing, WATCH_SECONDS)


def _notice(session: Session, lost: LostData) -> bool:
    """Returns whether the data is still missing. Another tab may bring it back."""
    is_missing = not session.store.datasets.has(lost.key)
    with st.container(horizontal=True, vertical_alignment="center"):
        if is_missing:
            show_text(_why_missing(session, lost), "warning")
        else:
            show_text(f"{session.store.datasets.summary(lost.key).name} is here now.", "info")
            if st.button("Go back to it", help="With the task, the models and all else as it was."):
                session.open_link(lost.link)
                st.rerun()
        if st.button("Dismiss"):
            session.lost_data = None
            st.rerun()
    return is_missing


def _why_missing(session: Session, lost: LostData) -> str:
    """It is called deleted only if it is known to have been here."""
    instead = f"so this tab now shows {session.data.name}."
    named = "The data that this link names"
    gone = f"{lost.name} has been deleted elsewhere" if lost.name else f"{named} has been deleted"
    if any(entry.dataset == lost.key for entry in session.store.bin.entries()):
        return f"{gone}, {instead} To get it back, look in the bin on Runs."
    advice = "To get it, load the same file on Data."
    if lost.name:
        return f"{gone}, {instead} {advice}"
    why = f"{PRIVATE_IN_DEMO} " if session.shared.config.demo else ""
    return f"{named} is not stored here, {instead} {why}{advice}"
