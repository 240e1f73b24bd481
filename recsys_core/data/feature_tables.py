"""Join a user or item table to the ids of the interactions."""

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.data.dataset import Notes
from recsys_core.data.reading.columns import take
from recsys_core.data.reading.ids import check_digits, read_ids
from recsys_core.errors import InputError


def join_role(side: str) -> str:
    """What the join column is listed as, among a data set's columns."""
    return f"{side} join"


def join_table(side: str, table: pa.Table, ids: pd.Index, key: str, notes: Notes) -> pa.Table:
    """The table with one row for each of `ids`, which its column `key` holds."""
    check_digits(table[key], key)
    codes, table_ids = read_ids(table[key])
    found = table_ids.get_indexer(ids)
    if (found < 0).all():
        raise InputError(
            f"No id in the {side} table's column {key!r} matches the interactions: they have "
            f"{', '.join(ids[:3])}, and the table has {', '.join(table_ids[:3])}.",
            f"{side}_join_column",
            table.column_names,
        )
    share = notes.matched[f"{side}s"] = float((found >= 0).mean())
    notes.columns[join_role(side)] = key
    if share < 1:
        notes.warn(f"{(found < 0).sum():,} of {len(ids):,} {side}s are not in the {side} table.")
    if repeats := int((codes >= 0).sum()) - len(table_ids):
        notes.warn(f"{repeats:,} rows of the {side} table repeat an id; the first is used.")
    return rows_of(table, codes, found)


def rows_of(table: pa.Table, codes: np.ndarray, wanted: np.ndarray) -> pa.Table:
    """The first row with each wanted code, or an empty one for -1."""
    present, first_rows = np.unique(codes, return_index=True)
    rows = pa.array(first_rows[present >= 0][wanted], mask=wanted < 0)
    return pa.table({name: take(table[name], rows) for name in table.column_names})
