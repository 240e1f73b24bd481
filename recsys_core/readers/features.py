"""A column to a Feature: categorical, multi-valued, numeric or text."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.cells.column_names import suits
from recsys_core.cells.columns import distinct, is_text
from recsys_core.cells.ids import folded, read_ids
from recsys_core.cells.numbers import BLANK_WORDS, are_numbers, read_numbers, yes_or_no
from recsys_core.data.dataset import Feature
from recsys_core.data.schema import FieldType
from recsys_core.readers.rows import Rows
from recsys_core.readers.title_columns import holds_words

MOST_LEVELS_OF_A_CODE = 10
MOST_LEVELS_OF_GUESSED_CONTEXT = 50


def one_spelling(levels: pd.Series, codes: np.ndarray) -> pd.Series:
    """Each level as it is most often typed. Among many levels, case may tell codes apart."""
    if len(levels) > MOST_LEVELS_OF_GUESSED_CONTEXT:
        return levels
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    by_use = levels.iloc[np.argsort(-counts, kind="stable")]
    return by_use.groupby(folded(by_use)).transform("first").sort_index()


def make_feature(
    side: str, name: str, column: pa.ChunkedArray, decimal: str | None, is_list: bool = False
) -> Feature | None:
    """None for a column that tells nothing: one value throughout, or a code for each owner."""
    label = _label(name)
    codes, ids = read_ids(column)
    levels = pd.Series(ids, dtype="str")
    known = levels[~levels.str.lower().isin(BLANK_WORDS)]
    if len(levels) + (codes < 0).any() < 2 or known.empty:
        return None
    is_varied = side == "item" and len(known) > (codes >= 0).sum() / 2
    if is_varied and not is_list and suits(name, "title") and holds_words(column):
        return text_feature(name, column)
    if is_list or known.str.contains(_joiner(name)).mean() > 0.1:
        kind, levels = "multi-valued", as_lists(levels, name)
    elif (
        len(known) > MOST_LEVELS_OF_A_CODE
        and not (suits(name, "code") or name.endswith(":token"))
        and are_numbers(column)
    ):
        return Feature(side, label, "numeric", _or_none(read_numbers(column, name, decimal)[0]))
    elif side != "context" and len(known) > max(50, 0.9 * len(column)):
        return text_feature(name, column) if side == "item" and holds_words(column) else None
    else:
        kind, levels = "categorical", one_spelling(levels, codes)
    values = np.append(levels.to_numpy(object), [None])
    return Feature(side, label, kind, list(values[codes]))


def text_feature(name: str, column: pa.ChunkedArray) -> Feature | None:
    """Of items. None if all have the same text."""
    values = texts_of(column)
    return (
        Feature("item", _label(name), FieldType.TEXT.value, values) if len({*values}) > 1 else None
    )


def texts_of(column: pa.ChunkedArray) -> list[str | None]:
    codes, texts = distinct(column)
    return [text or None for text in texts.to_numpy(object)[codes]]


def _label(name: str) -> str:
    return re.sub(r":(token|float)(_seq)?$", "", name).replace(",", " ")


def more_values(
    feature: Feature, name: str, column: pa.ChunkedArray, decimal: str | None
) -> list[Any]:
    """`column` has the feature's own cells and then more, which are read as those were."""
    if feature.is_text:
        return texts_of(column[len(feature.values) :])
    if feature.is_number:
        return _or_none(read_numbers(column, name, decimal)[0][len(feature.values) :])
    codes, ids = read_ids(column)
    levels, known = pd.Series(ids, dtype="str"), pd.Series(feature.values, dtype="str").dropna()
    if feature.is_list:
        levels = as_lists(levels, name)
    spellings = dict(zip(folded(known), known, strict=True))
    levels = levels.where(levels.isin(known), folded(levels).map(spellings).fillna(levels))
    return list(np.append(levels.to_numpy(object), [None])[codes[len(feature.values) :]])


def find_levels(texts: pd.Series, feature: Feature) -> np.ndarray:
    """The place of each later text among the feature's values, or -1. A blank is empty text."""
    known = pd.Series([value or "" for value in feature.values], dtype="str")
    firsts = known.drop_duplicates()
    found = np.append(firsts.index, -1)[pd.Index(firsts).get_indexer(texts)]
    if (found < 0).any():
        loose = _loosely(firsts, firsts).drop_duplicates(keep=False)
        places = pd.Index(loose).get_indexer(_loosely(texts, firsts))
        found = np.where(found < 0, np.append(loose.index, -1)[places], found)
    return found


def _loosely(texts: pd.Series, known: pd.Series) -> pd.Series:
    """Without what pandas or a spreadsheet changes: 007 becomes 7, NA a blank, and True 1."""
    texts = texts.mask(texts.str.lower().isin(BLANK_WORDS), "").str.removeprefix("'")
    texts = texts.str.replace(r"^0*(\d+)(\.0+)?$", r"\1", regex=True)
    if len(known) > MOST_LEVELS_OF_GUESSED_CONTEXT:  # as loading does
        return texts
    is_flag = yes_or_no(known).isin(["0", "1", *BLANK_WORDS]).all()
    return yes_or_no(texts) if is_flag else folded(texts)


def _joiner(name: str) -> str:
    return " " if name.endswith("_seq") else r"[|;,、]" if suits(name, "list") else r"\|"


def as_lists(levels: pd.Series, name: str) -> pd.Series:
    return levels.str.replace(rf"\s*{_joiner(name)}\s*", "|", regex=True)


def _or_none(numbers: np.ndarray) -> list[Any]:
    return pa.array(numbers, from_pandas=True).to_pylist()


def is_like_context(column: pa.ChunkedArray) -> bool:
    levels = distinct(column)[1]
    worded = levels.str.contains(r"[^\d\s.,:/-]").any()
    return worded and 1 < len(levels) <= MOST_LEVELS_OF_GUESSED_CONTEXT


def context_feature(rows: Rows, name: str, by_text: bool) -> tuple[Feature | None, np.ndarray]:
    """The feature over the distinct values of the kept rows, and each row's code."""
    column = rows.table[name]
    codes, ids = read_ids(column)
    levels = pd.Series(ids, dtype="str")
    if len(levels):
        codes = np.append(ids.get_indexer(one_spelling(levels, codes)), -1).astype(np.int32)[codes]
    firsts = pd.Series(codes)[rows.kept].drop_duplicates()
    if by_text:  # rather than in the order of the rows
        firsts = firsts.iloc[np.append(ids.to_numpy(object), "")[firsts].argsort()]
    renumbered = np.zeros(len(ids) + 1, np.int32)
    renumbered[firsts] = np.arange(len(firsts))
    cells = pa.chunked_array([pa.array(ids).take(pa.array(firsts, mask=firsts.to_numpy() < 0))])
    # Typed numbers are passed on as they are: as text, 1.234 could be thousands.
    cells = cells if is_text(column) else column.take(firsts.index.to_numpy())
    return make_feature("context", name, cells, rows.options.decimal), renumbered[codes]
