"""The Data page's ways in: an upload, a path, a download or a generated shop."""

from contextlib import nullcontext
from functools import partial
from typing import Any

import streamlit as st

from recsys_core.data.dataset import Dataset, Summary
from recsys_core.data.feature_choice import column_of, safe_features
from recsys_core.data.read_options import NONE, READ_SPECS
from recsys_core.errors import ArenaError, InputError
from recsys_core.readers.builtin import downloads
from recsys_core.readers.builtin.names import GROUPLENS_CREDIT, MIN_SHOP_ROWS
from recsys_core.readers.feature_tables import join_role
from recsys_core.readers.formats import format_names
from recsys_core.readers.loading import load
from recsys_core.readers.roles import ROLES
from recsys_core.readers.rows import SIDES
from recsys_core.readers.sources import is_download
from recsys_core.server import demo
from recsys_core.settings import with_labels
from recsys_core.text.phrases import listed
from recsys_core.ui.components import plain, show_errors, show_text
from recsys_core.ui.data.overview import counts, reading_notes
from recsys_core.ui.data.pending_import import (
    KIND_OPTIONS,
    OF_ITEM_TABLE,
    SOLE_ROLES,
    PendingImport,
    Reading,
)
from recsys_core.ui.session import Session

FILES = {
    "source": "Interactions: one row per rating, click or purchase",
    "users": "User table",
    "items": "Item table, with titles",
    "valid": "Validation rows",
    "test": "Test rows",
}
LAYOUTS = (
    "a matrix of users by items; a MovieLens or RecBole zip; a click table of a label and fields, "
    "also in libFM's or Criteo's layout"
)
ROLE_OPTIONS = {f"{role}_column": role for role in (*ROLES, "price", "quantity", "label", "group")}
JOIN_OPTIONS = {f"{side}_join_column": side for side in ("user", "item")}
OWN_WIDGETS = (*ROLE_OPTIONS, *JOIN_OPTIONS, *KIND_OPTIONS, "event_weights")
MOST_SHOP_ROWS = 20_000_000
PICKERS_ACROSS = 4  # more would cut off the columns' names on a laptop


def add_data(session: Session) -> None:
    if session.shared.config.demo:
        show_text(demo.TERMS, "info")
        _uploaders()
    else:
        _every_way_in(session)
    if "source" in _pending().files:
        with st.container(border=True):
            _review(session, _pending())


def _uploaders() -> None:
    _file_fields("upload", st.file_uploader)
    show_text(f"{format_names()}; {LAYOUTS}. Drop it in as it is.")


def _every_way_in(session: Session) -> None:
    upload, path, other = st.tabs(["Upload", "Path", "Download or generate"])
    with upload:
        _uploaders()
    with path:
        if (config := session.shared.config).reads_paths:
            _file_fields("path", st.text_input)
            where = "the server's data folder" if config.serves_others else config.data_folder
            show_text(f"A file or folder inside {where}. Use this above 500 MB.")
        else:
            show_text(
                "This server reads no paths, as its operator has named no folder. Upload instead."
            )
    with other, show_errors():
        _ready_made(session)


def under_review() -> str | None:
    """The name of the file that is neither in use nor discarded yet."""
    source = _pending().files.get("source")
    return source.name if source else None


def _pending() -> PendingImport:
    if "draft" not in st.session_state:
        st.session_state["draft"] = PendingImport()
    return st.session_state["draft"]


def _key(name: str) -> str:
    """A new draft gets new widgets, which start empty."""
    return f"draft-{st.session_state.get('drafts ended', 0)}-{name}"


def _end_import() -> None:
    st.session_state.pop("draft", None)
    st.session_state["drafts ended"] = st.session_state.get("drafts ended", 0) + 1


def _file_fields(way: str, widget: Any) -> None:
    def field(role: str) -> None:
        key = _key(f"{way}-{role}")
        widget(FILES[role], key=key, on_change=partial(_receive, role, key))

    field("source")
    with st.expander("Features, titles, or your own validation and test files"), st.grid(2):
        for role in list(FILES)[1:]:
            field(role)


def _receive(role: str, key: str) -> None:
    given, session = st.session_state[key], Session.get()
    try:
        if not given:
            _pending().point_at(role, None)
        elif isinstance(given, str):
            _pending().point_at(role, session.shared.config.readable(given))
        else:
            _pending().upload(role, given.name, given)
    except ArenaError as error:
        _pending().point_at(role, None)
        session.setup.notices.append(str(error))


def _ready_made(session: Session) -> None:
    left, right = st.columns(2, gap="large")
    name = left.selectbox("MovieLens, from GroupLens", list(downloads.ARCHIVES))
    if left.button("Download", icon=":material/download:"):
        archive = downloads.download(name, left.progress(0.0).progress)
        _use(session, name if is_download(name) else str(archive))
    with left:
        show_text(GROUPLENS_CREDIT)
    rows = right.number_input(
        "A shop with this many rows", MIN_SHOP_ROWS, MOST_SHOP_ROWS, 1_000_000
    )
    if right.button("Generate", icon=":material/storefront:"):
        _use(session, f"shop:{rows}")


def _use(session: Session, data: Dataset | str) -> None:
    with st.spinner("Storing the data"):
        data = load(data) if isinstance(data, str) else data
        stored = session.shared.add_data(data)
    if stored.name != data.summary.name:
        session.setup.notices.append(f"The same rows are stored already, as {stored.name}.")
    session.use_data(stored)
    _keep_vouched_context(session, data.summary, stored)
    _end_import()
    st.rerun()


def _keep_vouched_context(session: Session, read: Summary, stored: Summary) -> None:
    """Rows that are stored already keep their first summary, which lacks the context now named."""
    if vouched := [name for name in safe_features(read) if name not in safe_features(stored)]:
        session.setup.choose("features", vouched)
        session.setup.notices.append(
            f"Chosen under Features, as known beforehand: {listed([*map(column_of, vouched)])}."
        )


def _review(session: Session, pending: PendingImport) -> None:
    show_text(f"Check what we understood of {pending.files['source'].name}", "heading")
    others = [f"{FILES[r]}: {path.name}." for r, path in pending.files.items() if r != "source"]
    if others:
        show_text(f"{' '.join(others)} Discard starts again without them.")
    with st.spinner("Reading", show_time=True):
        reading = pending.read()
    outcome = reading.outcome
    if isinstance(outcome, InputError):
        _question(pending, outcome)
    if reading.preview is not None:
        st.dataframe(reading.preview.rename(columns=_headings(reading)), hide_index=True)
        _columns(pending, reading)
    _event_weights(pending, outcome)
    with st.expander("More reading options"), st.grid(PICKERS_ACROSS):
        for name in pending.usable_options:
            if name not in OWN_WIDGETS:
                _option(pending, reading.columns, name)
    if isinstance(outcome, Dataset):
        counts(outcome.summary)
        reading_notes(outcome.summary, "draft")
    with st.container(horizontal=True), show_errors():
        ready = isinstance(outcome, Dataset)
        if st.button("Use this data", type="primary", disabled=not ready):
            assert isinstance(outcome, Dataset)
            _use(session, outcome)
        st.button("Discard", on_click=_end_import)


def _question(pending: PendingImport, error: InputError) -> None:
    reason = with_labels(error.reason, READ_SPECS)
    if error.option not in READ_SPECS:
        show_text(reason, "error")
    elif error.choices:
        show_text(reason, "warning")
        answer = _bound(pending, error.option, None, "answer")
        answer["label"] = "Your answer"
        st.selectbox(options=error.choices, index=None, placeholder="Choose", width=320, **answer)
    else:
        advice = error.advice(f"“{READ_SPECS[error.option].label}” in the options below")
        show_text(with_labels(advice, READ_SPECS), "error")


def _headings(reading: Reading) -> dict[str, str]:
    """A column of the user or item table may share its name with one of the interactions."""
    elsewhere = {join_role(side) for side in reading.table_columns}
    if reading.roles.get("title") in reading.table_columns.get("item", ()):
        elsewhere.add("title")
    own = [(role, column) for role, column in reading.roles.items() if role not in elsewhere]
    return {column: f"{column} → {role}" for role, column in reversed(own)}


def _columns(pending: PendingImport, reading: Reading) -> None:
    roles = reading.roles
    with st.grid(PICKERS_ACROSS):
        for name in pending.usable_options:
            if role := ROLE_OPTIONS.get(name):
                joined = reading.table_columns.get("item", []) if role in OF_ITEM_TABLE else []
                choices = [*joined, *reading.columns, *([] if role in SIDES else [NONE])]
                shown = roles.get(role, NONE) if roles else pending.options.get(name)
                if role == "price" and roles:  # a choice that gave no values stays on show
                    shown = roles.get("amount", roles.get(role, pending.options.get(name, NONE)))
                _column_picker(pending, name, [*dict.fromkeys(choices)], shown)
            elif (side := JOIN_OPTIONS.get(name)) in reading.table_columns:
                shown = roles.get(join_role(side), pending.options.get(name))
                _column_picker(pending, name, reading.table_columns[side], shown)
            elif name in KIND_OPTIONS:
                _option(pending, reading.columns, name)


def _event_weights(pending: PendingImport, outcome: Dataset | InputError | None) -> None:
    # Weights that were refused stay on show, so that they can be changed.
    read = outcome.summary.event_weights if isinstance(outcome, Dataset) else {}
    weights, spec = pending.options.get("event_weights", read), READ_SPECS["event_weights"]
    column = pending.options.get("event_column")

    def changed(kind: str, key: str) -> None:
        pending.override({"event_weights": weights | {kind: st.session_state[key]}})

    with st.grid(PICKERS_ACROSS) if weights else nullcontext():
        for kind, weight in weights.items():
            key = _key(f"{pending.file_changes}-{column}-weight-{kind}")
            look: dict[str, Any] = {"step": 1.0, "format": "%g", "help": spec.help, "key": key}
            label, change = f"Weight of {plain(kind)}", partial(changed, kind, key)
            st.number_input(label, 0.0, float(spec.high), weight, on_change=change, **look)


def _column_picker(pending: PendingImport, name: str, choices: list[str], shown: Any) -> None:
    bound = _bound(pending, name, shown if shown in choices else None)
    st.selectbox(options=choices, index=None, placeholder="Not settled yet", **bound)


def _option(pending: PendingImport, columns: list[str], name: str) -> None:
    spec, shown = READ_SPECS[name], pending.options.get(name)
    bound = partial(_bound, pending, name)
    if spec.kind == "names":
        chosen = list(shown or ())
        offered = [*dict.fromkeys([*chosen, *columns])]  # a matrix's own columns are not on show
        empty = "Auto" if name in KIND_OPTIONS else "None"
        st.multiselect(options=offered, placeholder=empty, **bound(chosen))
    elif spec.kind == "choice":
        st.selectbox(options=spec.choices, index=None, placeholder="Auto", **bound(shown))
    elif spec.kind == "whole":
        st.number_input(min_value=int(spec.low), value=None, **bound(shown))
    else:
        st.text_input(placeholder="Auto", **bound(shown or ""))


def _bound(pending: PendingImport, name: str, shown: Any, place: str = "") -> dict[str, Any]:
    """The arguments of a widget that shows an option and sets it."""
    # Other files get other widgets, or what the browser still shows would count as a choice.
    drawn_at = pending.file_changes
    key, spec = _key(f"{drawn_at}-{name}-{place}"), READ_SPECS[name]

    def changed() -> None:
        if pending.file_changes != drawn_at:
            return
        value, role = st.session_state[key], ROLE_OPTIONS.get(name)
        if role in SOLE_ROLES and value not in (None, NONE):
            pending.choose_column(role, value)
        elif spec.kind == "names" and isinstance(value, str):  # the answer to a question
            pending.override({name: spec.parse(name, value)})
        else:
            pending.override({name: None if value in ("", []) else value})

    if key not in st.session_state or st.session_state[key] != shown:
        st.session_state[key] = shown
    return {"label": spec.label, "help": spec.help, "key": key, "on_change": changed}
