"""The upload of a saved model, or of scores or top lists that were made elsewhere."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from recsys_core.data.dataset import Summary
from recsys_core.errors import ArenaError, InputError, OptionsError
from recsys_core.experiments.imported_runs import (
    LONGEST_NAME,
    is_model_file,
    judge_predictions,
    lacks_date,
)
from recsys_core.experiments.reproduce import split_command
from recsys_core.server.demo import NO_MODEL_FILES
from recsys_core.splits.protocol import CUTOFFS, PROTOCOL_SPECS, SPLITS, Protocol
from recsys_core.store.store import Store
from recsys_core.tasks import TASKS
from recsys_core.temporary import TemporaryFolder
from recsys_core.ui.components import show_errors, show_text, show_warnings
from recsys_core.ui.downloads import save_upload

DATE_LABEL = "Trained until"
ASKS_DATE = "This file does not say when its training data ended. Give the last day that it saw."


def upload_predictions(
    store: Store, data: Summary, protocol: Protocol, is_demo: bool = False
) -> list[str]:
    """Draws the form. Returns the id of the run that it stored in this rerun, if any."""
    words = protocol.task.words
    takes_models = data.has_time and not is_demo
    show_text(f"Upload a table of {words.scored_by} and score. {words.score_help}")
    if takes_models:
        show_text("Or upload a model file, to judge it on a later period than it has seen.")
    show_text("For a table, train on train.csv alone, which this command writes:")
    st.code(split_command(protocol, data), "shell", wrap_lines=True)
    file, until = st.file_uploader("Predictions", key="predictions-file"), None
    with st.form("predictions", border=False):
        if file and takes_models and _lacks_date(file):
            show_text(ASKS_DATE, "info")
            span = date(1900, 1, 1), date(2199, 12, 31)
            until = st.date_input(DATE_LABEL, None, *span, key=f"trained-until-{file.file_id}")
        name = st.text_input(
            "Name", max_chars=LONGEST_NAME, key="predictions-name", placeholder="The file's name"
        )
        if not st.form_submit_button("Add to the leaderboard", key="predictions-add"):
            return []
    with show_errors():
        if file is None:
            raise InputError("Choose a file first.")
        with _saved(file) as path:
            if is_demo and is_model_file(path):
                raise InputError(NO_MODEL_FILES)
            name = name.strip() or path.stem.replace("=", " ")[:LONGEST_NAME]
            stated = str(until) if until else None
            judged = judge_predictions(store, data, protocol, name, path, stated)
            run = judged.from_file(path.name).add_to(store)
        show_text(f"Added {run.label}.", "info")
        show_warnings(run.warnings)
        return [run.id]
    return []


def _lacks_date(file: UploadedFile) -> bool:
    """Each upload is looked into once. What is wrong with it is said when it is added."""
    if (key := f"lacks-date-{file.file_id}") not in st.session_state:
        st.session_state[key] = False
        with suppress(ArenaError), _saved(file) as path:
            st.session_state[key] = lacks_date(path)
    return st.session_state[key]


@contextmanager
def _saved(file: UploadedFile) -> Iterator[Path]:
    """An error within it names the page's controls, and not the server's folder."""
    with TemporaryFolder() as folder:
        path = save_upload(folder, file.name, file)
        try:
            yield path
        except InputError as error:
            raise InputError(_in_controls(error).replace(str(path), path.name)) from error


def _in_controls(error: InputError) -> str:
    if not isinstance(error, OptionsError):
        return error.spelled(_label)
    steps = (f"{_label(name)} to {_choice(name, value)}" for name, value in error.wanted.items())
    where = " under “Split and scoring”" if error.wanted.keys() & {"split", *CUTOFFS} else ""
    return f"{error.reason} Set {' and '.join(steps)}{where}."


def _label(option: str) -> str:
    return f"“{PROTOCOL_SPECS[option].label if option in PROTOCOL_SPECS else DATE_LABEL}”"


def _choice(option: str, value: str) -> str:
    """The date controls take whole days."""
    if option == "split":
        return f"“{SPLITS[value].words.capitalize()}”"
    if option == "task":
        return f"“{TASKS[value].words.button}”"
    if option in CUTOFFS:
        return str(pd.Timestamp(value).ceil("D").date())
    return value[:10] if option == "trained_until" else value
