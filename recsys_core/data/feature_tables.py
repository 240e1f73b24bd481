"""Join a user or item table to the ids of the interactions."""

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.data.dataset import Notes
from recsys_core.data.reading.column_names import best_named, plain, suits
from recsys_core.data.reading.columns import take
from recsys_core.data.reading.headers import has_header, index_column
from recsys_core.data.reading.ids import read_ids
from recsys_core.errors import InputError


def join_table(side: str, table: pa.Table, ids: pd.Index, id_column: str, notes: Notes) -> pa.Table:
    """The table's other columns, with one row for each of `ids`."""
    key = _key_column(side, table, ids, id_column)
    codes, table_ids = read_ids(table[key])
    present, first_rows = np.unique(codes, return_index=True)
    found = table_ids.get_indexer(ids)
    if (found < 0).all():
        raise InputError(
            f"No id in the {side} table's column {key!r} matches the interactions: they have "
            f"{', '.join(ids[:3])}, and the table has {', '.join(table_ids[:3])}."
        )
    share = notes.matched[f"{side}s"] = float((found >= 0).mean())
    if share < 1:
        notes.warn(f"{(found < 0).sum():,} of {len(ids):,} {side}s are not in the {side} table.")
    if repeats := int((codes >= 0).sum()) - len(table_ids):
        notes.warn(f"{repeats:,} rows of the {side} table repeat an id; the first is used.")
    rows = pa.array(first_rows[present >= 0][found], mask=found < 0)
    others = [name for name in table.column_names if name not in (key, index_column(table))]
    return pa.table({name: take(table[name], rows) for name in others})


def _key_column(side: str, table: pa.Table, ids: pd.Index, id_column: str) -> str:
    """The best-named column that holds any of the ids."""
    names = table.column_names
    if not has_header(table):
        return names[0]
    candidates = [name for name in names if plain(name) == plain(id_column)]
    candidates += best_named(names, side) + best_named(names, "id")
    # An index would match numbered ids by chance, so it is the key only if nothing else is.
    guesses = [name for name in names if not suits(name, "unnamed")][:1] + names[:1]
    candidates = (candidates or guesses) + best_named(names, "title")
    matching = (name for name in candidates if read_ids(table[name])[1].isin(ids).any())
    return next(matching, candidates[0])


def title_column(table: pa.Table) -> str | None:
    if not has_header(table):
        return next(iter(table.column_names), None)
    return next(iter(best_named(table.column_names, "title")), None)
