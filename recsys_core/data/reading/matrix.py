"""A user-by-item matrix to one interaction per row."""

import numpy as np
import pyarrow as pa

from recsys_core.data.dataset import Notes
from recsys_core.data.reading.headers import has_header
from recsys_core.data.reading.names import closeness, suits
from recsys_core.data.reading.options import ReadOptions
from recsys_core.data.reading.values import distinct, is_text, read_numbers
from recsys_core.errors import InputError

MIN_ITEMS = 3
MOST_COLUMNS_OF_BARE_ROWS = 5


def is_matrix(table: pa.Table, options: ReadOptions) -> bool:
    if options.layout or options.user_column or options.item_column:
        return options.layout == "matrix"
    if not has_header(table):
        if table.num_columns > MOST_COLUMNS_OF_BARE_ROWS and _all_numbers(table):
            raise InputError(
                "The table is all numbers and has no header. Is each row one interaction, or "
                "one user's row of a matrix?",
                "layout",
                ["rows", "matrix"],
            )
        return False
    others = table.column_names[1:]
    # One film may be called Time or Stars; a table of rows has such names for a good part.
    role_names = sum(suits(name, "user", "item", "rating", "time", "count") for name in others)
    if len(others) < MIN_ITEMS or role_names > len(others) / 10:
        return False
    labels = distinct(table[0].slice(0, 1000))[1]
    return len(labels) >= 0.9 * min(1000, len(table)) and _all_numbers(table.select(others))


def _all_numbers(table: pa.Table) -> bool:
    _, unreadable = read_numbers(_stacked(table.slice(0, 50)), "", "point")
    _, with_commas = read_numbers(_stacked(table.slice(0, 50)), "", "comma")
    return bool((unreadable & with_commas).mean() < 0.02)


def _stacked(table: pa.Table) -> pa.ChunkedArray:
    numeric = not any(is_text(c) or pa.types.is_temporal(c.type) for c in table.columns)
    kind = pa.float64() if numeric else pa.string()
    columns = (column.cast(kind, safe=False) for column in table.columns)
    return pa.chunked_array([chunk for column in columns for chunk in column.chunks], kind)


def unpivot(table: pa.Table, options: ReadOptions, notes: Notes) -> pa.Table:
    if has_header(table):
        down, across = table[0], table.column_names[1:]
        cells = table.select(across)
    else:
        down, across = pa.array(range(len(table))), [str(n) for n in range(table.num_columns)]
        cells = table
    if not across:
        raise InputError("A matrix needs a column for each item, and this table has one column.")
    stacked = _stacked(cells)
    numbers, unreadable = read_numbers(stacked, "the matrix", options.decimal)
    notes.drop(
        "rating is not a number", unreadable.sum(), [str(v) for v in stacked.filter(unreadable)[:3]]
    )
    matrix = numbers.reshape(len(across), len(table)).T
    rated = ~np.isnan(matrix)
    if rated.all() and (zeros := matrix == 0).any():
        rated = ~zeros
        notes.warn("The matrix has no blanks, so its zeros are read as not rated.")
        notes.drop("zero in the matrix", zeros.sum(), [])
    row, column = rated.nonzero()
    sides = ["user", "item"]
    if closeness(table.column_names[0], "item") is not None:
        sides.reverse()
    elif not suits(table.column_names[0], "user"):
        notes.warn("The table is read as a matrix with users as rows and items as columns.")
    columns = [down.take(row), pa.array(across).take(column), matrix[rated]]
    return pa.table(columns, names=[*sides, "rating"])
