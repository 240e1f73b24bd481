"""Cells to numbers. Each distinct value is parsed once."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from recsys_core.cells.columns import distinct, is_text
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import NONE, ReadOptions
from recsys_core.errors import InputError

MOST_STRAY_WORDS = 0.1
BLANK_WORDS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "nil", "-", "--", "?", "\\n")
YES = ("true", "yes", "y", "t", "like", "liked", "up", "👍", "wahr", "ja", "vrai", "oui", "はい")
NO = ("false", "no", "n", "f", "dislike", "disliked", "down", "👎", "falsch", "nein", "faux", "non")
YES_NO = dict.fromkeys(YES, "1") | dict.fromkeys((*NO, "いいえ"), "0")
_WHOLE = r"[-+]?(\d*|[1-9]\d{0,2}(%s\d{3})+|[1-9]\d?(%s\d\d)+%s\d{3})"
SPELLINGS = {
    "point": _WHOLE % ((",",) * 3) + r"(\.\d*)?(e[-+]?\d+)?",
    "comma": _WHOLE % ((r"\.",) * 3) + r"(,\d*)?(e[-+]?\d+)?",
}


def read_numbers(
    column: pa.ChunkedArray,
    name: str,
    decimal: str | None,
    kind: type = np.float64,
    notes: Notes | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's number (NaN if none), and whether the row holds something that is no number."""
    if not is_text(column) and not pa.types.is_temporal(column.type):
        return _finite(column.cast(pa.float64(), safe=False).to_numpy(), kind)
    codes, texts = distinct(column)
    numbers = _finite(parse_numbers(texts, name, decimal, notes), kind)[0]
    blank = texts.str.lower().isin(BLANK_WORDS).to_numpy()
    return numbers.take(codes), (np.isnan(numbers) & ~blank).take(codes)


def with_each_mark(column: pa.ChunkedArray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """As `read_numbers` with a decimal point, then with a comma, for guesses that ask nothing."""
    return (read_numbers(column, "", mark) for mark in SPELLINGS)


def are_numbers(column: pa.ChunkedArray) -> bool:
    return any(unreadable.mean() <= MOST_STRAY_WORDS for _, unreadable in with_each_mark(column))


def read_later_numbers(
    column: pa.ChunkedArray, name: str, decimal: str | None, known: ArrayLike = np.inf
) -> tuple[np.ndarray, np.ndarray]:
    """With the training rows' decimal mark, unless the other one reads more of the cells.

    A fraction that is taken for thousands also shows, by being larger than any `known` value.
    """
    largest = np.abs(known).max(initial=0)

    def faults(read: tuple[np.ndarray, np.ndarray]) -> tuple[int, int]:
        numbers, unreadable = read
        return unreadable.sum(), (np.abs(numbers) > largest).sum()

    marks = sorted(SPELLINGS, key=lambda mark: mark != (decimal or "point"))
    return min((read_numbers(column, name, mark) for mark in marks), key=faults)


def unrated_number(options: ReadOptions) -> np.float32 | None:
    text = str(options.unrated or NONE).strip()
    if text.lower() == NONE:
        return None
    mark = read_numbers(pa.chunked_array([[text]]), "unrated", options.decimal, np.float32)[0][0]
    if np.isnan(mark):
        raise InputError(
            f"The mark for no rating must be a number, or none; got {text!r}.", "unrated"
        )
    return mark


def yes_or_no(texts: pd.Series) -> pd.Series:
    """The text 1 or 0 for each way to write yes or no. Other texts stay, in lower case."""
    return texts.str.lower().str.replace(r"^\+|[.,]0+$", "", regex=True).replace(YES_NO)


def _finite(numbers: np.ndarray, kind: type) -> tuple[np.ndarray, np.ndarray]:
    with np.errstate(over="ignore"):
        numbers = numbers.astype(kind)
    numbers[infinite := np.isinf(numbers)] = np.nan
    return numbers, infinite


def parse_numbers(
    texts: pd.Series, name: str, decimal: str | None, notes: Notes | None = None
) -> np.ndarray:
    if texts.str.fullmatch(r"(0|-?[1-9][0-9]{0,14})?").all():
        return np.asarray(pa.array(texts.mask(texts == "")).cast(pa.float64()))
    # Most columns are plain, and a fraction such as 4.5 shows that no point stands for thousands.
    if decimal != "comma" and texts.str.contains(r"\.(?:\d\d?|\d{4,})$").any():
        with suppress(pa.ArrowInvalid):
            return np.asarray(pa.array(texts.mask(texts == "")).cast(pa.float64()))
    texts = _without_units(texts.str.normalize("NFKC").str.lower())
    fits = {mark: texts.str.fullmatch(pattern) for mark, pattern in SPELLINGS.items()}
    mark = decimal or _decimal_mark(texts, fits, name)
    if notes and mark == "comma":
        notes.spelling["decimal"] = mark
    grouping, point = (",", ".") if mark == "point" else (".", ",")
    plain = texts.str.replace(grouping, "").str.replace(point, ".").where(fits[mark])
    return pd.to_numeric(plain, errors="coerce").to_numpy(float, copy=True)


def _without_units(texts: pd.Series) -> pd.Series:
    stars = texts.str.fullmatch("[★⭐\ufe0f]+(1⁄2)?☆*")
    counted = texts.str.count("[★⭐]") + texts.str.contains("1⁄2") / 2
    texts = texts.mask(stars, counted.astype(str)).replace(YES_NO)
    texts = texts.str.replace(r"^(\d+) ?[-–=:(] ?[a-z][a-z ]*\)?$", r"\1", regex=True)  # 5 - great
    texts = texts.str.replace("[−▲△]", "-", regex=True)
    for negative in r"^\((.*\d)\)$", r"^(\d[\d., ]*)-$":  # as accounting systems write it
        texts = texts.str.replace(negative, r"-\1", regex=True)
    units = r"[$€£¥円点%'’★]|\s*((/|out of )\s*(5|10|100))?(\s*stars?)?$"
    texts = texts.str.replace(units, "", regex=True).str.strip()
    # Any other word is a unit if most values end in it. In 5 kg beside 5 g, it is not ours to drop.
    endings = texts[texts.str.fullmatch(r".*\d ?[a-z]+\.?")].str.replace(r".*\d ?", "", regex=True)
    if endings.nunique() == 1 and len(endings) > len(texts) / 2:
        texts = texts.str.removesuffix(endings.iloc[0]).str.strip()
    for _ in range(2):  # the matches in 1 234 567 overlap
        texts = texts.str.replace(r"(\d) (\d{3})", r"\1\2", regex=True)
    return texts


def _decimal_mark(texts: pd.Series, fits: dict[str, pd.Series], name: str) -> str:
    only_point = texts[fits["point"] & ~fits["comma"]]
    only_comma = texts[fits["comma"] & ~fits["point"]]
    if len(only_point) and len(only_comma):
        doubt = f"has both {only_point.iloc[0]} and {only_comma.iloc[0]}"
    elif len(only_point) or len(only_comma):
        return "point" if len(only_point) else "comma"
    else:
        numbers = texts[fits["point"] & texts.str.contains(r"\d")]
        marked = numbers[numbers.str.contains("[.,]")]
        if marked.empty or (len(marked) == len(numbers) and marked.str.contains(r"\.").all()):
            return "point"
        doubt = f"has {marked.iloc[0]}, which could be a fraction or thousands"
    raise InputError(f"The column {name!r} {doubt}. Which is the decimal mark?", "decimal", [*fits])
