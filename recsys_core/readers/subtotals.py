"""Rows that add up the rows above them, in the middle of a table."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys_core.cells.column_names import best_named, plain
from recsys_core.cells.columns import distinct, filled, holds, take
from recsys_core.cells.numbers import with_each_mark

# No user or item is called so.
SURE = (
    "sub.?totals?|grand.?totals?|zwischensumme|gesamtsumme|gesamtergebnis|sous.?total|"
    "[小中合総累集][ \u3000]*計|総合計|計|[小合总]计|[소합총]계|итого"
)
# A film, a yoghurt or a user may be called so.
AVERAGE = "average|avg|mean|平均"
LABEL = f"{SURE}|totals?|totale|sum|summe|gesamt|ergebnis|{AVERAGE}"
STARTS_OR_ENDS_SO = rf"^[^\pL\pN]*({LABEL})([^\pL]|$)|(^|[^a-z])({LABEL})[^\pL\pN]*$"
LEAST_SHARE_ADDING_UP = 0.75


def find_subtotals(table: pa.Table, header: list[str]) -> np.ndarray:
    """Which rows they are. Only the columns of ids are searched for their labels."""
    named = [best_named(header, side)[:1] for side in ("user", "item")]
    places = [header.index(name) for names in named for name in names]
    if len(places) < 2:
        places = sorted({*places, *range(min(2, table.num_columns))})
    found = np.zeros(len(table), bool)
    for place in places:
        sure, likely = _labelled(table[place])
        found[sure] = True
        others = [table[n] for n in places if n != place]
        values = [column for n, column in enumerate(table.columns) if n not in places]
        for word, rows in likely.items():
            blank = np.any([~filled(take(column, rows)) for column in others], axis=0)
            if np.mean(blank | _add_up(values, rows, word)) >= LEAST_SHARE_ADDING_UP:
                found[rows] = True
    return found


def _labelled(column: pa.ChunkedArray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The rows that are surely subtotals and, by their word, those that may be."""
    rows = holds(
        column, lambda cells: pc.match_substring_regex(cells, STARTS_OR_ENDS_SO, ignore_case=True)
    ).nonzero()[0]
    if not len(rows):
        return rows, {}
    labels, groups = _bare(take(column, rows)), _bare(take(column, np.maximum(rows - 1, 0)))
    words = pd.Series(map(_without_group, labels, groups))
    sure = labels.str.fullmatch(SURE) | (words.str.fullmatch(SURE) & (words != "計"))
    likely = ~sure & words.str.fullmatch(LABEL)
    return rows[sure], {word: rows[likely & (words == word)] for word in words[likely].unique()}


def _bare(column: pa.ChunkedArray) -> pd.Series:
    codes, texts = distinct(column)
    bare = texts.str.replace(r"[()\[\]（）]", " ", regex=True).map(plain)
    return bare.take(codes).reset_index(drop=True)


def _without_group(label: str, group: str) -> str:
    """Spreadsheets name the group of the rows above, as in Ann Total or Total for Ann."""
    if not group or label == group:
        return label
    if label.startswith(group):
        return label.removeprefix(group).removeprefix("の")
    return re.sub("(for|of)$", "", label.removesuffix(group))


def _add_up(columns: list[pa.ChunkedArray], rows: np.ndarray, word: str) -> np.ndarray:
    """Whether each holds the sum, the count or the mean of the rows since the one before it."""
    starts = np.r_[0, rows[:-1] + 1]
    sizes, fits = rows - starts, np.zeros(len(rows), bool)
    several = len(rows) > 2  # one or two could match by chance
    for column in columns:
        for numbers, _ in with_each_mark(column):
            own, running = numbers[rows], np.r_[0, np.nancumsum(numbers)]
            sums = running[rows] - running[starts]
            if not re.fullmatch(AVERAGE, word):
                fits |= np.isclose(own, sums) & (own != 0) & ((sizes > 1) | several)
                fits |= (own == sizes) & several
            elif several and (own % 1 > 0).any():
                fits |= abs(own - sums / np.maximum(sizes, 1)) < 0.051
    return fits
