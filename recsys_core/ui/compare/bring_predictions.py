"""The upload of scores or top lists that were made elsewhere."""

import streamlit as st

from recsys_core.data.dataset import Summary
from recsys_core.errors import InputError
from recsys_core.experiments.imported_runs import LONGEST_NAME, judge_predictions
from recsys_core.experiments.reproduce import split_command
from recsys_core.splits.protocol import Protocol
from recsys_core.store.store import Store
from recsys_core.temporary import TemporaryFolder
from recsys_core.ui.components import show_errors, show_text, show_warnings
from recsys_core.ui.downloads import save_upload


def upload_predictions(store: Store, data: Summary, protocol: Protocol) -> list[str]:
    """Draws the form. Returns the id of the run that it stored in this rerun, if any."""
    words = protocol.task.words
    show_text(f"Upload a table of {words.scored_by} and score. {words.score_help}")
    show_text("Train on train.csv alone, which this command writes:")
    st.code(split_command(protocol, data), "shell", wrap_lines=True)
    with st.form("predictions", border=False):
        file = st.file_uploader("Predictions", key="predictions-file")
        name = st.text_input(
            "Name", max_chars=LONGEST_NAME, key="predictions-name", placeholder="The file's name"
        )
        if not st.form_submit_button("Add to the leaderboard", key="predictions-add"):
            return []
    with show_errors():
        if file is None:
            raise InputError("Choose a file first.")
        with TemporaryFolder() as folder:
            path = save_upload(folder, file.name, file)
            name = name.strip() or path.stem.replace("=", " ")[:LONGEST_NAME]
            judged = judge_predictions(store, data, protocol, name, path)
            run = judged.from_file(path.name).add_to(store)
        show_text(f"Added {run.label}.", "info")
        show_warnings(run.warnings)
        return [run.id]
    return []
