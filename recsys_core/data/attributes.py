"""Features and titles, from user and item tables and from the interactions' other columns."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.data.dataset import Feature, Notes
from recsys_core.data.reading.columns import distinct, is_text, take
from recsys_core.data.reading.headers import has_header
from recsys_core.data.reading.names import best_named, plain, suits
from recsys_core.data.reading.values import BLANK_WORDS, read_ids, read_numbers
from recsys_core.errors import InputError

MOST_LEVELS_OF_A_CODE = 10
MOST_LEVELS_OF_GUESSED_CONTEXT = 50
STEADY_SHARE = 0.98
MOST_STRAY_WORDS = 0.1


def texts_of(column: pa.ChunkedArray) -> list[str]:
    codes, texts = distinct(column)
    return list(texts.to_numpy(object)[codes])


def folded(texts: pd.Series) -> pd.Series:
    """The same for texts that differ only as typing makes them: Rain, RAIN and rain."""
    texts = texts.str.normalize("NFKC").str.lower().str.replace(r"\s+", " ", regex=True)
    texts = texts.str.replace("[‘’]", "'", regex=True).str.replace("[–—]", "-", regex=True)
    return texts.str.removesuffix(".")


def _one_spelling(levels: pd.Series, codes: np.ndarray) -> pd.Series:
    """Each level as it is most often typed. Among many levels, case may tell codes apart."""
    if len(levels) > MOST_LEVELS_OF_GUESSED_CONTEXT:
        return levels
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    by_use = levels.iloc[np.argsort(-counts, kind="stable")]
    return by_use.groupby(folded(by_use)).transform("first").sort_index()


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
        and not (suits(name, "code") or name.endswith(":token"))
        and (numbers := _as_numbers(column, name, decimal))
    ):
        return Feature(side, label, "numeric", numbers)
    elif side != "context" and len(known) > max(50, 0.9 * len(column)):
        return None
    else:
        kind, levels = "categorical", _one_spelling(levels, codes)
    values = np.append(levels.to_numpy(object), [None])
    return Feature(side, label, kind, list(values[codes]))


def _as_numbers(column: pa.ChunkedArray, name: str, decimal: str | None) -> list[Any]:
    def unreadable(mark: str) -> float:
        return read_numbers(column, name, mark)[1].mean()

    if min(unreadable("point"), unreadable("comma")) > MOST_STRAY_WORDS:
        return []
    numbers = read_numbers(column, name, decimal)[0]
    return [None if np.isnan(number) else number for number in numbers.tolist()]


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
    # An index that pandas or R wrote describes nothing.
    first = table.column_names[0]
    index = {first} if has_header(table) and suits(first, "unnamed") else set()
    table = table.drop_columns([*{key} | index])
    return pa.table([take(column, rows) for column in table.columns], names=table.column_names)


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
    return take(column, first_row[code[best]]), float(agreement)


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
    name: str, column: pa.ChunkedArray, kept: np.ndarray, decimal: str | None
) -> tuple[Feature | None, np.ndarray]:
    """The feature over the distinct values of the kept rows, and each row's code."""
    codes, ids = read_ids(column)
    levels = pd.Series(ids, dtype="str")
    if len(levels):
        codes = np.append(ids.get_indexer(_one_spelling(levels, codes)), -1).astype(np.int32)[codes]
    firsts = pd.Series(codes)[kept].drop_duplicates()
    renumbered = np.zeros(len(ids) + 1, np.int32)
    renumbered[firsts] = np.arange(len(firsts))
    cells = pa.chunked_array([pa.array(ids).take(pa.array(firsts, mask=firsts.to_numpy() < 0))])
    # Typed numbers are passed on as they are: as text, 1.234 could be thousands.
    cells = cells if is_text(column) else column.take(firsts.index.to_numpy())
    return make_feature("context", name, cells, decimal), renumbered[codes]
