"""Scores for a click table that were made elsewhere. They go by the rows' numbers."""

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.cells.column_names import best_named, column_called
from recsys_core.cells.numbers import read_numbers
from recsys_core.data.dataset import Summary
from recsys_core.data.notes import Notes
from recsys_core.errors import InputError
from recsys_core.readers.values import Rows
from recsys_core.splits.click_rows import row_column
from recsys_core.text.phrases import listed


def numbered_rows(table: pa.Table, data: Summary, notes: Notes) -> Rows:
    """With the roles `row` and `score`, and the numbers read."""
    own = [name for name, about in data.fields.items() if about["kind"] != "not used"]
    own += data.notes.columns.values()
    wanted, others = row_column(own), [name for name in table.column_names if name not in own]
    row = column_called(others, wanted)
    scores = best_named(others, "prediction") or best_named(table.column_names, "prediction")
    if row is None or len(scores) != 1:
        raise InputError(
            f"For a click table they need the column {wanted!r}, as the split's parts have it, and "
            f"one column called score. They have: {listed(table.column_names)}."
        )
    rows = Rows(table, {"row": row, "score": scores[0]}, notes)
    numbers = read_numbers(table[row], row, "point")[0]
    is_known = (numbers >= 1) & (numbers <= data.rows) & (numbers % 1 == 0)
    rows.drop("row is not in the data", ~is_known)
    rows.columns["row"] = np.where(is_known, numbers, 0).astype(np.int32)
    if len(again := numbers[is_known & pd.Series(numbers).duplicated().to_numpy()]):
        raise InputError(f"Row {again[0]:.0f} comes more than once. Give each row one score.")
    return rows
