"""Cells to ids. Each distinct value is parsed once."""

import re
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys_core.cells.columns import distinct, holds, is_text
from recsys_core.errors import InputError

MISSING = -1
NO_ID = ("", "\\N", "#N/A", "#REF!", "#VALUE!", "#NAME?")  # what databases and spreadsheets leave
# A spreadsheet rounds to fit its column. R writes a small e, and a short id exactly.
ROUNDED = r"^-?\d[.,]\d+(E\+\d+|e\+(1[1-9]|[2-9]\d))$"
MOST_ROUNDED_SHARE = 0.05
BETWEEN_IDS = r"[ ,;|]+"
LIST_OF_IDS = rf"""(['"]?[\w-]*\d[\w-]*['"]?{BETWEEN_IDS})+['"]?[\w-]*\d[\w-]*['"]?"""
SAMPLE_ROWS = 1000


def read_ids(column: pa.ChunkedArray) -> tuple[np.ndarray, pd.Index]:
    """Ids stay text, so 7, 07 and NA all differ. A missing one gets the code -1."""
    if pa.types.is_floating(column.type):
        column = _whole_if_possible(column)
    codes, texts = distinct(column)
    if not texts.str.fullmatch(r"[0-9A-Za-z_-]*").all():  # most ids need no cleaning
        texts = _cleaned(texts)
    merged, ids = pd.factorize(texts.mask(texts.isin(NO_ID)))
    return merged.astype(np.int32).take(codes), ids


def read_sorted_ids(column: pa.ChunkedArray) -> tuple[np.ndarray, pd.Series]:
    """Sorted, so that no code depends on the order of the rows."""
    codes, ids = read_ids(column)
    order = ids.argsort()
    places = np.append(order.argsort(), MISSING).astype(np.int32)
    return places[codes], pd.Series(ids[order], dtype="str")


def _cleaned(texts: pd.Series) -> pd.Series:
    # Without the differences that nobody can see.
    texts = _normalized(texts, "NFC").str.replace("\u00a0", " ").str.replace("\u200b", "")
    texts = texts.str.strip().str.replace(r'^="(.*)"$', r"\1", regex=True)  # Excel's guard for 007
    # A spreadsheet or pandas turns 1 into 1.0. Beside a 1.5, the fraction is part of the id.
    if not texts.str.fullmatch(r"-?\d+[.,]\d*[1-9]\d*").any():
        texts = texts.str.replace(r"^(-?\d+)[.,]0{1,2}$", r"\1", regex=True)
    return texts


def check_digits(column: pa.ChunkedArray, name: str) -> np.ndarray:
    """Which few ids have lost digits, so that each stands for several. Many are refused."""
    if is_text(column):
        lost = holds(column, lambda cells: pc.match_substring_regex(cells, ROUNDED))
    elif pa.types.is_floating(column.type):
        exact_below = 2.0 ** (24 if pa.types.is_float32(column.type) else 53)
        sizes = np.abs(column.to_numpy())
        lost = np.isfinite(sizes) & (sizes >= exact_below)
    else:
        return np.zeros(len(column), bool)
    if lost.sum() > (MOST_ROUNDED_SHARE * len(column) if is_text(column) else 0):
        raise InputError(
            f"The ids in {name!r} have lost digits, as {column[int(lost.argmax())]} has, so "
            "different ids may have become one. A workbook or a floating-point number keeps 15 "
            "digits at most. Read that column again from its source, as text."
        )
    return lost


def check_single_ids(column: pa.ChunkedArray, name: str) -> None:
    """A cell that lists several ids would pass for one long id."""
    texts = distinct(column.slice(0, SAMPLE_ROWS))[1].str.strip("[]")
    lists = texts[texts.str.fullmatch(LIST_OF_IDS)]
    are_showings = lists.str.fullmatch(r"(\S+-[01] )+\S+-[01]").sum() > len(texts) / 2
    # The parts of a size, such as 205 55 R16, each keep to their place.
    parts = [re.split(BETWEEN_IDS, cell) for cell in lists]
    firsts, seconds = ({own[n] for own in parts} for n in (0, 1))
    are_mixed = len({*map(len, parts)}) > 2 and len(firsts & seconds) > len(seconds) / 10
    if are_showings or (are_mixed and len(lists) > len(texts) / 2):
        like = ", as in MIND's behaviors.tsv" if are_showings else ""
        label = "showing, with the columns user, item and clicked" if are_showings else "item"
        raise InputError(
            f"The cells of {name!r} hold lists such as {lists.iloc[0][:40]!r}{like}. Write one row "
            f"for each {label}."
        )


def _whole_if_possible(column: pa.ChunkedArray) -> pa.ChunkedArray:
    column = pc.if_else(pc.is_nan(column), None, column)
    whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**63))
    return column.cast(pa.int64(), safe=False) if pc.all(whole).as_py() else column


def _normalized(texts: pd.Series, form: Literal["NFC", "NFKC"]) -> pd.Series:
    """pandas does this in Python, one text at a time."""
    is_ascii = pc.all(pc.string_is_ascii(pa.array(texts, pa.large_string()))).as_py()
    return texts if is_ascii else texts.str.normalize(form)


def folded(texts: pd.Series) -> pd.Series:
    """The same for texts that differ only as typing makes them: Rain, RAIN and rain."""
    texts = _normalized(texts, "NFKC").str.lower().str.replace(r"\s+", " ", regex=True)
    texts = texts.str.replace("[‘’]", "'", regex=True).str.replace("[–—]", "-", regex=True)
    return texts.str.removesuffix(".")
