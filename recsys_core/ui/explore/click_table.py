"""Explore on a click table: how good the chances are, and scores for a new table."""

from pathlib import Path

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.serving.recommender import Recommender
from recsys_core.serving.table_scores import score_table, with_scores
from recsys_core.splits.split import Split
from recsys_core.ui.components import show_text
from recsys_core.ui.downloads import frame_download, on_disk
from recsys_core.ui.explore.chosen_runs import Chosen, model_of
from recsys_core.ui.explore.slices import classes_view
from recsys_core.ui.explore.use_model import refit_or_tested
from recsys_core.ui.session import Session

NO_VIEWS = (
    "A click table has no users or items, so there are no lists for one user, no trying it "
    "yourself, no similar items, and no slices by activity or popularity."
)
PREVIEW_ROWS = 8


def click_table_view(session: Session, board: Leaderboard, chosen: Chosen, split: Split) -> None:
    show_text(NO_VIEWS, "info")
    classes_view(session, board, chosen, split)
    entry, tested = chosen[0]
    st.subheader("Score a new table", anchor=False)
    show_text(f"With {entry.label}, the first run in the sidebar. The table needs no label.")
    file = st.file_uploader("New rows", key="rows-to-score")
    run = refit_or_tested(session, tested, "It then scores the new rows.")
    if file and run:
        with st.spinner("Scoring"):
            scored = _scored(model_of(session.store, run), file)
        st.dataframe(scored.head(PREVIEW_ROWS), hide_index=True)
        name = f"{Path(run.file_name).stem}-scores"
        frame_download(f"All {len(scored):,} rows", scored, name)


def _scored(model: Recommender, file: UploadedFile) -> pd.DataFrame:
    with on_disk(file) as path:
        rows, scores = score_table(model._trained, path)
    for warning in rows.warnings:
        show_text(warning, "warning")
    return with_scores(rows, scores)
