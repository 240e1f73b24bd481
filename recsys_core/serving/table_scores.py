"""Scores for new rows, from a model that was trained on a click table."""

import numpy as np
import pandas as pd

from recsys_core.data.feature_choice import column_of
from recsys_core.readers.new_rows import NewRows, read_new_rows
from recsys_core.readers.sources import Source
from recsys_core.scoring.scorers import score
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.text.serving import ListNote

FEWEST_ROWS_TO_DOUBT = 20


def score_table(trained: TrainedModel, source: Source) -> tuple[NewRows, pd.DataFrame]:
    """The rows as they were read, and for each its `score` and its count of `unseen` values."""
    fields = trained.for_rows().model.encoding.inputs
    used = [field.name for field in fields]
    rows = read_new_rows(source, trained.catalogue, used, trained.read_as)
    unseen = np.zeros(len(rows.keys), int)
    for field in fields:
        is_unseen = field.weight[rows.keys[:, field.key_column], 0] == 0
        unseen += is_unseen
        if is_unseen.all() and len(unseen) >= FEWEST_ROWS_TO_DOUBT:
            rows.warnings.append(ListNote.NEW_VALUES(column=column_of(field.name)))
    chances = trained.scale.predictions(score(trained.model, rows.keys)).astype(float)
    return rows, pd.DataFrame({"score": chances, "unseen": unseen})


def with_scores(rows: NewRows, scores: pd.DataFrame) -> pd.DataFrame:
    """The table's own columns, then the new ones."""
    frame = rows.table.to_pandas(integer_object_nulls=True)
    for name in scores.columns.intersection(frame.columns):
        scores = scores.rename(columns={name: f"model_{name}"})
    return frame.assign(**scores)
