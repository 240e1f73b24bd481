"""Cells to ids. Each distinct value is parsed once."""

from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys_core.data.reading.columns import distinct
from recsys_core.errors import InputError

MISSING = -1
NO_ID = ("", "\\N", "#N/A", "#REF!", "#VALUE!", "#NAME?")  # what databases and spreadsheets leave


def read_ids(column: pa.ChunkedArray) -> tuple[np.ndarray, pd.Index]:
    """Ids stay text, so 7, 07 and NA all differ. A missing one gets the code -1."""
    if pa.types.is_floating(column.type):
        column = _whole_if_possible(column)
    codes, texts = distinct(column)
    # Without the differences that nobody can see.
    texts = _normalized(texts, "NFC").str.replace("\u00a0", " ").str.replace("\u200b", "")
    texts = texts.str.strip().str.replace(r'^="(.*)"$', r"\1", regex=True)  # Excel's guard for 007
    # A spreadsheet or pandas turns 1 into 1.0. Beside a 1.5, the fraction is part of the id.
    if not texts.str.fullmatch(r"-?\d+[.,]\d*[1-9]\d*").any():
        texts = texts.str.replace(r"^(-?\d+)[.,]0{1,2}$", r"\1", regex=True)
    merged, ids = pd.factorize(texts.mask(texts.isin(NO_ID)))
    return merged.astype(np.int32).take(codes), ids


def check_digits(column: pa.ChunkedArray, name: str) -> None:
    """Past its precision a float stands for several ids, and nothing can tell them apart again."""
    if not pa.types.is_floating(column.type):
        return
    exact_below = 2.0 ** (24 if pa.types.is_float32(column.type) else 53)
    largest = pc.max(pc.abs(column.filter(pc.is_finite(column)))).as_py()
    if largest is not None and largest >= exact_below:
        raise InputError(
            f"The ids in {name!r} have lost digits: they are floating-point numbers as large as "
            f"{largest:.0f}, so different ids may have become one. Read that column again from "
            "its source, as text or whole numbers."
        )


def _whole_if_possible(column: pa.ChunkedArray) -> pa.ChunkedArray:
    column = pc.if_else(pc.is_nan(column), None, column)
    whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**63))
    return column.cast(pa.int64(), safe=False) if pc.all(whole).as_py() else column


def _normalized(texts: pd.Series, form: Literal["NFC", "NFKC"]) -> pd.Series:
    """pandas does this in Python, one text at a time."""
    return texts if texts.str.isascii().all() else texts.str.normalize(form)


def folded(texts: pd.Series) -> pd.Series:
    """The same for texts that differ only as typing makes them: Rain, RAIN and rain."""
    texts = _normalized(texts, "NFKC").str.lower().str.replace(r"\s+", " ", regex=True)
    texts = texts.str.replace("[‘’]", "'", regex=True).str.replace("[–—]", "-", regex=True)
    return texts.str.removesuffix(".")
