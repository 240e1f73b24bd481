"""Where each model wins."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from recsys_core.charts import markup
from recsys_core.charts.explore import Tables, calibration_figure, roc_figure, slices_figure
from recsys_core.evaluation import slices
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.serving.weights import read_test_outcomes
from recsys_core.splits.split import Split
from recsys_core.ui.components import chart_row, panel, show_text
from recsys_core.ui.explore.chosen_runs import Chosen
from recsys_core.ui.session import Session


def slices_view(session: Session, board: Leaderboard, chosen: Chosen, split: Split) -> None:
    each = _measuring(board, chosen, split)
    metric = board.protocol.task.slice_metric
    users, items = each(slices.by_user_activity), each(slices.by_item_popularity)
    by_user = slices_figure(users, "By user activity", "The user's training rows", metric)
    by_item = slices_figure(items, "By item popularity", "The item's training rows", metric)
    chart_row([("by-user", by_user), ("by-item", by_item)], height=420)
    show_text("Test rows, with 95% intervals. A slice with very few users has none.")
    if board.protocol.task.has_classes:
        classes_view(board, chosen, split)


def classes_view(board: Leaderboard, chosen: Chosen, split: Split) -> None:
    each, yes = _measuring(board, chosen, split), board.protocol.task.words.yes
    roc = roc_figure(each(slices.roc_points), yes)
    calibration = calibration_figure(each(slices.calibration_bins), yes)
    chart_row([("roc", roc), ("calibration", calibration)], 400)
    st.subheader("Confusion matrices", anchor=False)
    matrices = each(slices.confusion_matrix)
    for column, (entry, matrix) in zip(st.columns(len(matrices)), matrices, strict=True):
        rows = [[truth, *(f"{n:,}" for n in row)] for truth, *row in matrix.itertuples()]
        with column:
            panel(markup.table([entry.label, *matrix.columns], rows), f"confusion-{entry.key}")


def _measuring(
    board: Leaderboard, chosen: Chosen, split: Split
) -> Callable[[Callable[..., pd.DataFrame]], Tables]:
    outcomes = [(e, read_test_outcomes(board.store.weights_path(run.id))) for e, run in chosen]
    return lambda measure: [(e, measure(own, split, board.protocol.task)) for e, own in outcomes]
