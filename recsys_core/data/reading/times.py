"""Dates and times, however they are spelled, to seconds since 1970."""

import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys_core.data.reading.values import BLANK_WORDS, distinct, is_text, read_numbers
from recsys_core.errors import InputError

EPOCH = pd.Timestamp(0, tz="UTC")
YEAR_LAST = r"^(\d{1,2})([-/.])\s?(\d{1,2})[-/.]\s?(\d{4}|\d{2})\b,?(.*)$"
SPREADSHEET_EPOCH_DAYS = 25_569


def read_times(column: pa.ChunkedArray, name: str, date_order: str | None) -> np.ndarray:
    """NaN where a time is missing or unreadable."""
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return _seconds(pd.to_datetime(column.to_pandas(), utc=True))
    if not is_text(column) or pc.all(pc.ascii_is_decimal(column)).as_py():
        return _from_numbers(column.cast(pa.float64(), safe=False).to_numpy())
    codes, texts = distinct(column)
    texts = texts.str.normalize("NFKC")
    texts = texts.mask(texts.str.lower().isin(BLANK_WORDS))
    numeric = texts.str.fullmatch(r"-?(\d+|\d{1,3}([,. ']\d{3})+)([.,]\d+)?([eE]\+?\d+)?")
    if numeric.sum() > texts.count() / 2:
        return _from_numbers(read_numbers(column, name, None)[0])
    return _from_text(texts, name, date_order)[codes]


def looks_like_times(column: pa.ChunkedArray) -> bool:
    if pa.types.is_temporal(column.type):
        return True
    texts = distinct(column.slice(0, 1000))[1]
    spelled = r"\d{9,10}(\d{3})?(\.\d+)?|\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}.*|.*\b(19|20)\d\d\b.*\d:\d\d.*"
    return bool(texts[texts != ""].str.fullmatch(spelled).mean() > 0.9)


def _seconds(moments: pd.Series) -> np.ndarray:
    return (moments.dt.as_unit("us") - EPOCH.as_unit("us")).dt.total_seconds().to_numpy(copy=True)


def _from_numbers(numbers: np.ndarray) -> np.ndarray:
    """The size of the numbers tells their unit."""
    known = numbers[np.isfinite(numbers)]
    if not len(known):
        return np.full(len(numbers), np.nan)
    low, high = known.min(), known.max()
    for form, scale in ("%Y%m%d", 1e4), ("%Y%m%d%H%M%S", 1e10):
        if low >= 1900 * scale and high < 2200 * scale:
            digits = pd.Series(numbers).round().astype("Int64").astype(str)
            return _seconds(pd.to_datetime(digits, format=form, utc=True, errors="coerce"))
    if low >= SPREADSHEET_EPOCH_DAYS and high < 80_000:
        return ((numbers - SPREADSHEET_EPOCH_DAYS) * 86_400).round()
    unit = next((unit for unit in (1, 1e3, 1e6) if high / unit < 1e10), 1e9)
    return numbers if unit == 1 else numbers / unit


def _from_text(texts: pd.Series, name: str, date_order: str | None) -> np.ndarray:
    texts = texts.str.replace(r"(\d+)年\s*(\d+)月\s*(\d+)日", r"\1-\2-\3 ", regex=True)
    texts = texts.str.replace(r"^(\d{4})[/.](\d{1,2})[/.](\d{1,2})", r"\1-\2-\3", regex=True)
    parts = texts[texts.str.match(YEAR_LAST)].str.extract(YEAR_LAST)
    if len(parts):
        first, mark, second, year, clock = (parts[n] for n in range(5))
        order = date_order or _date_order(first.astype(int), second.astype(int), mark, name, texts)
        day, month = (first, second) if order == "day-first" else (second, first)
        century = np.where(year.str.len() == 4, "", np.where(year < "70", "20", "19"))
        texts[parts.index] = century + year + "-" + month + "-" + day + clock
    texts = texts.str.strip()
    seconds = _seconds(pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce"))
    # Month names and 12-hour clocks need the slow parser, which takes almost anything for a date.
    rest = np.isnan(seconds) & texts.str.contains(r"\d{4}|\d.*[A-Za-z]{3}.*\d").to_numpy()
    rest &= ~texts.str.match(r"\d{4}-(1[3-9]|[2-9]\d)-").to_numpy()
    with warnings.catch_warnings(action="ignore"):
        seconds[rest] = _seconds(
            pd.to_datetime(texts[rest], format="mixed", utc=True, errors="coerce")
        )
    return seconds


def _date_order(
    first: pd.Series, second: pd.Series, mark: pd.Series, name: str, texts: pd.Series
) -> str:
    day_first, month_first = (first > 12).any(), (second > 12).any()
    if day_first != month_first:
        return "day-first" if day_first else "month-first"
    if not day_first and ((mark == ".").all() or (first == second).all()):
        return "day-first"
    example = texts[(first != second).idxmax()]
    raise InputError(
        f"The dates in {name!r}, such as {example}, could start with the day or with the month. "
        "Which is it?",
        "date_order",
        ["day-first", "month-first"],
    )
