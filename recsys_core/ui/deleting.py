"""Controls that delete. Each acts on the ids that it was drawn with, whenever it is pressed."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from recsys_core.errors import ArenaError
from recsys_core.store.bin import DAYS_KEPT, BinEntry, name_dataset, name_runs
from recsys_core.store.runs import Run, digest
from recsys_core.ui.components import show_text
from recsys_core.ui.session import LostData, Session


def delete_runs_button(session: Session, runs: Sequence[Run]) -> None:
    labels = {run.id: run.label for run in runs}
    what, delete = name_runs(labels), partial(session.store.bin.delete_runs, labels)
    action = partial(_delete, session, what, delete)
    _confirm("Delete", _question(session, what), "Move to the bin", list(labels), action)


def delete_dataset_button(session: Session) -> None:
    data, runs = session.data, session.store.runs_on(session.data.key)
    what, link = name_dataset(data.name, len(runs)), session.setup.link()

    def action() -> None:
        _delete(session, what, partial(session.store.bin.delete_dataset, data.key, runs))
        if session.data.key == data.key:
            session.use_data(None)
        session.lost_data = LostData(data.key, data.name, link, bool(session.just_deleted))

    question = f"{_question(session, what)} Your own files are not touched."
    _confirm("Delete this data", question, "Move to the bin", [data.key], action)


def undo_notice(session: Session) -> None:
    entry = session.just_deleted
    if entry and entry in session.store.bin.entries():  # another tab may have taken it out
        with st.container(horizontal=True, vertical_alignment="center"):
            show_text(f"Deleted {entry.label}. {_how_long_kept(session)}", "info")
            _restore_button(session, entry, is_undo=True)


def bin_list(session: Session) -> None:
    entries = session.store.bin.entries()
    if not entries:
        return
    with st.expander("Bin", icon=":material/delete:"):
        for entry in entries:
            with st.container(horizontal=True, vertical_alignment="center"):
                until = "you leave" if session.shared.config.demo else entry.expiry
                show_text(f"Kept until {until}: {entry.label}")
                _restore_button(session, entry, is_undo=False)
        listed = "".join(f"\n• {entry.label}" for entry in entries)

        def empty() -> None:
            session.store.bin.empty(entries)
            session.just_deleted = None

        question, ids = f"Delete these for good? There is no undo.{listed}", [e.id for e in entries]
        _confirm("Empty the bin", question, "Delete for good", ids, empty)


def _question(session: Session, what: str) -> str:
    whom = "" if session.shared.config.demo else ", for everyone who uses this store"
    return f"Delete {what}{whom}? {_how_long_kept(session)}"


def _how_long_kept(session: Session) -> str:
    time = "until you leave" if session.shared.config.demo else f"for {DAYS_KEPT} days"
    return f"The bin on Runs keeps it {time}."


def _confirm(
    label: str, question: str, answer: str, ids: list[str], act: Callable[[], None]
) -> None:
    """A callback runs before the page is drawn again, so it cannot pick up another target."""
    session = Session.get()
    drawn_at = session.confirmations

    def pressed() -> None:
        if session.confirmations == drawn_at:  # not the second half of a double click
            session.confirmations += 1
            _report_errors(session, act)

    key = f"confirm-{digest(ids, drawn_at)}"
    with st.popover(label, icon=":material/delete:", key=key):
        show_text(question, "text")
        st.button(answer, type="primary", key=f"{key}-yes", on_click=pressed)


def _delete(session: Session, what: str, delete: Callable[[], BinEntry | None]) -> None:
    session.just_deleted = delete()
    if not session.just_deleted:
        session.setup.notices.append(f"Nothing was deleted: {what} had gone already.")


def _restore_button(session: Session, entry: BinEntry, is_undo: bool) -> None:
    def restore() -> None:
        lost = session.lost_data
        if not session.store.bin.restore(entry) and not _is_back(session, entry):
            session.setup.notices.append(f"The bin no longer holds {entry.label}.")
        elif is_undo and lost and lost.key == entry.dataset:
            session.open_link(lost.link)
            session.lost_data = None
        session.just_deleted = None

    label = "Undo" if is_undo else "Restore"
    st.button(label, key=f"{label}-{entry.id}", on_click=_report_errors, args=(session, restore))


def _is_back(session: Session, entry: BinEntry) -> bool:
    """By the first half of a double click, or from another tab."""
    has_data = not entry.dataset or session.store.datasets.has(entry.dataset)
    return has_data and len(session.store.runs(entry.runs)) == len(entry.runs)


def _report_errors(session: Session, act: Callable[[], None]) -> None:
    try:
        act()
    except ArenaError as error:
        session.setup.notices.append(str(error))
