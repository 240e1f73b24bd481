"""Features and titles, from user and item tables and from the interactions' other columns."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.data.dataset import Feature, Notes
from recsys_core.data.reading.headers import has_header
from recsys_core.data.reading.names import best_named, plain, suits
from recsys_core.data.reading.options import ReadOptions
from recsys_core.data.reading.values import BLANK_WORDS, distinct, read_ids, read_numbers
from recsys_core.errors import InputError

MOST_LEVELS_OF_A_CODE = 10
MOST_LEVELS_OF_GUESSED_CONTEXT = 50
STEADY_SHARE = 0.98


def texts_of(column: pa.ChunkedArray) -> list[str]:
    codes, texts = distinct(column)
    return list(texts.to_numpy(object)[codes])


def make_feature(
    side: str, name: str, column: pa.ChunkedArray, decimal: str | None
) -> Feature | None:
    """None for a column that tells nothing: one value throughout, or free text."""
    label = re.sub(r":(token|float)(_seq)?$", "", name).replace(",", " ")
    codes, ids = read_ids(column)
    levels = pd.Series(ids, dtype="str")
    known = levels[~levels.str.lower().isin(BLANK_WORDS)]
    if len(levels) + (codes < 0).any() < 2 or known.empty:
        return None
    joiner = " " if name.endswith("_seq") else r"[|;,、]" if suits(name, "list") else r"\|"
    if known.str.contains(joiner).mean() > 0.1:
        kind = "multi-valued"
        levels = levels.str.replace(rf"\s*{joiner}\s*", "|", regex=True)
    elif (
        len(known) > MOST_LEVELS_OF_A_CODE
        and not suits(name, "code")
        and (numbers := _as_numbers(column, name, decimal))
    ):
        return Feature(side, label, "numeric", numbers)
    elif side != "context" and len(known) > max(50, 0.9 * len(column)):
        return None
    else:
        kind = "categorical"
    values = np.append(levels.to_numpy(object), [None])
    return Feature(side, label, kind, list(values[codes]))


def _as_numbers(column: pa.ChunkedArray, name: str, decimal: str | None) -> list[Any]:
    if not distinct(column)[1].str.fullmatch(r"[^A-Za-z]*\d(e[-+]?\d+)?[^A-Za-z]*").mean() > 0.9:
        return []
    numbers, unreadable = read_numbers(column, name, decimal)
    if unreadable.mean() > 0.05:
        return []
    return [None if np.isnan(number) else number for number in numbers.tolist()]


def join_table(side: str, table: pa.Table, ids: pd.Index, id_column: str, notes: Notes) -> pa.Table:
    """The table's other columns, with one row for each of `ids`."""
    names = table.column_names
    candidates = [name for name in names if plain(name) == plain(id_column)]
    if has_header(table):
        candidates += best_named(names, "id") + best_named(names, side)
    key = (candidates or names)[0]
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
    return table.drop_columns(key).take(rows)


def title_column(table: pa.Table) -> str | None:
    if not has_header(table):
        return next(iter(table.column_names), None)
    return next(iter(best_named(table.column_names, "title")), None)


def commonest(column: pa.ChunkedArray, owners: np.ndarray) -> tuple[pa.ChunkedArray, float]:
    """Each owner's commonest value, and the share of repeat rows that agree with it."""
    codes, texts = distinct(column)
    pairs, counts = np.unique(owners.astype(np.int64) * len(texts) + codes, return_counts=True)
    owner, code = np.divmod(pairs, len(texts))
    order = np.lexsort((counts, texts.to_numpy(object)[code] != "", owner))
    best = order[np.r_[owner[order][1:] != owner[order][:-1], True]]
    repeat_rows = len(owners) - len(best)
    agreement = (counts[best].sum() - len(best)) / repeat_rows if repeat_rows else 0.0
    first_row = np.unique(codes, return_index=True)[1]
    return column.take(first_row[code[best]]), float(agreement)


def side_of(column: pa.ChunkedArray, users: np.ndarray, items: np.ndarray) -> str | None:
    """Whom an extra column of the interactions describes, if that is plain to see."""
    for side, owners in ("item", items), ("user", users):
        values, agreement = commonest(column, owners)
        if agreement >= STEADY_SHARE and len(distinct(values)[1]) > 1:
            return side
    levels = distinct(column)[1]
    worded = levels.str.contains(r"[^\d\s.,:/-]").any()
    return "context" if worded and 1 < len(levels) <= MOST_LEVELS_OF_GUESSED_CONTEXT else None


def context_feature(
    name: str, column: pa.ChunkedArray, options: ReadOptions
) -> tuple[Feature | None, np.ndarray]:
    """The feature over the column's distinct values, and each row's code."""
    codes, _ = read_ids(column)
    _, first_rows, codes = np.unique(codes, return_index=True, return_inverse=True)
    feature = make_feature("context", name, column.take(first_rows), options.decimal)
    return feature, codes.astype(np.int32)
