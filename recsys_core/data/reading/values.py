"""Cells to ids and numbers. Each distinct value is parsed once."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys_core.errors import InputError

MISSING = -1
BLANK_WORDS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "nil", "-", "--", "?", "\\n")
YES_NO = dict.fromkeys(("true", "yes", "y", "t", "like", "liked", "wahr", "はい"), "1") | (
    dict.fromkeys(("false", "no", "n", "f", "dislike", "disliked", "falsch", "いいえ"), "0")
)
_WHOLE = r"[-+]?(\d*|[1-9]\d{0,2}(%s\d{3})+|[1-9]\d?(%s\d\d)+%s\d{3})"
SPELLINGS = {
    "point": _WHOLE % ((",",) * 3) + r"(\.\d*)?(e[-+]?\d+)?",
    "comma": _WHOLE % ((r"\.",) * 3) + r"(,\d*)?(e[-+]?\d+)?",
}


def is_text(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def distinct(column: pa.ChunkedArray) -> tuple[np.ndarray, pd.Series]:
    """Each row's code, and the trimmed text of each code in order of appearance."""
    encoded = pc.dictionary_encode(column, null_encoding="encode").combine_chunks()
    texts = encoded.dictionary.cast(pa.string()).fill_null("").to_pandas()
    return encoded.indices.to_numpy(), texts.str.strip()


def read_ids(column: pa.ChunkedArray) -> tuple[np.ndarray, pd.Index]:
    """Ids stay text, so 7, 07 and NA all differ. Only an empty cell is missing."""
    if pa.types.is_floating(column.type):
        column = _whole_if_possible(column)
    codes, texts = distinct(column)
    texts = texts.str.normalize("NFC")
    # A spreadsheet or pandas turns 1 into 1.0. Beside a 1.5, the fraction is part of the id.
    if not texts.str.fullmatch(r"-?\d+[.,]\d*[1-9]\d*").any():
        texts = texts.str.replace(r"^(-?\d+)[.,]0{1,2}$", r"\1", regex=True)
    merged, ids = pd.factorize(texts.where(texts != ""))
    return merged.astype(np.int32)[codes], ids


def _whole_if_possible(column: pa.ChunkedArray) -> pa.ChunkedArray:
    column = pc.if_else(pc.is_nan(column), None, column)
    whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**63))
    return column.cast(pa.int64(), safe=False) if pc.all(whole).as_py() else column


def read_numbers(
    column: pa.ChunkedArray, name: str, decimal: str | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's number (NaN if none), and whether the row holds something that is no number."""
    if not is_text(column) and not pa.types.is_temporal(column.type):
        numbers = column.cast(pa.float64(), safe=False).to_numpy()
        return np.where(np.isfinite(numbers), numbers, np.nan), np.isinf(numbers)
    codes, texts = distinct(column)
    texts = texts.str.normalize("NFKC").str.lower()
    blank = texts.isin(BLANK_WORDS).to_numpy()
    numbers = _parse_numbers(texts, name, decimal)
    return numbers[codes], (np.isnan(numbers) & ~blank)[codes]


def _parse_numbers(texts: pd.Series, name: str, decimal: str | None) -> np.ndarray:
    stars = texts.str.fullmatch("[★⭐]+☆*")
    texts = texts.mask(stars, texts.str.count("[★⭐]").astype(str)).replace(YES_NO)
    texts = texts.str.replace("−", "-").str.replace(r"^\((.*\d)\)$", r"-\1", regex=True)
    units = r"[$€£¥円点%'’]|\s*(stars?|(/|out of )\s*(5|10|100))$"
    texts = texts.str.replace(units, "", regex=True).str.strip()
    texts = texts.str.replace(r"(\d) (\d{3})", r"\1\2", regex=True).str.replace(
        r"(\d) (\d{3})", r"\1\2", regex=True
    )
    fits = {mark: texts.str.fullmatch(pattern) for mark, pattern in SPELLINGS.items()}
    mark = decimal or _decimal_mark(texts, fits, name)
    grouping, point = (",", ".") if mark == "point" else (".", ",")
    plain = texts.str.replace(grouping, "").str.replace(point, ".").where(fits[mark])
    numbers = pd.to_numeric(plain, errors="coerce").to_numpy(float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _decimal_mark(texts: pd.Series, fits: dict[str, pd.Series], name: str) -> str:
    only_point, only_comma = (
        texts[fits["point"] & ~fits["comma"]],
        texts[fits["comma"] & ~fits["point"]],
    )
    if len(only_point) and len(only_comma):
        problem = f"has both {only_point.iloc[0]} and {only_comma.iloc[0]}"
    elif len(only_point) or len(only_comma):
        return "point" if len(only_point) else "comma"
    else:
        numbers = texts[fits["point"] & texts.str.contains(r"\d")]
        marked = numbers[numbers.str.contains("[.,]")]
        if marked.empty or (len(marked) == len(numbers) and marked.str.contains(r"\.").all()):
            return "point"
        problem = f"has {marked.iloc[0]}, which could be a fraction or thousands"
    raise InputError(
        f"The column {name!r} {problem}. Which is the decimal mark?", "decimal", [*fits]
    )


def describe_rows(table: pa.Table, positions: np.ndarray) -> list[str]:
    """The first few of these rows, as examples for the user."""
    shown = table.select(range(min(8, table.num_columns)))
    return [
        ", ".join(
            "" if (cell := column[int(n)].as_py()) is None else str(cell)[:40]
            for column in shown.columns
        )
        for n in positions[:3]
    ]
