"""Cells to prices and quantities, and the currency that cells or a column's name give."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.cells.column_names import CURRENCY_CODES
from recsys_core.cells.columns import distinct, is_text
from recsys_core.cells.numbers import BLANK_WORDS, parse_numbers, read_numbers
from recsys_core.errors import InputError

LARGEST = 1e15  # so that no product or sum overflows
SIGNS = "$£¥€₹₩₽₺₪₫₱₦₴฿円元원"
WORDS = f"{CURRENCY_CODES}|euros?|dollars?|pounds?|yen|rmb|kr|zł|kč|ft|lei|rs|rp|rm|tl|fr|руб"
LETTER = "[a-zà-žа-я]"
CURRENCY = (
    rf"(?i)(?<!{LETTER})(?:(?:us|ca|au|nz|hk|nt|mx|[acrs])\$|(?:{WORDS})(?!{LETTER}))|[{SIGNS}]"
)
SAME_AS = {"£": "GBP", "€": "EUR", "₹": "INR", "₩": "KRW", "원": "KRW", "円": "JPY", "US$": "USD"}
SHARED_SIGNS = {"$": r".*\$|..D|MXN|ARS|CLP|COP|BRL", "¥": "JPY|CNY|RMB|元", "KR": "[SND].K"}
SMALL_COINS = r"(?i)(?<![a-z])(cents?|pence|micros)(?![a-z])"


class Money(NamedTuple):
    numbers: np.ndarray  # float64, NaN where there is none
    unreadable: np.ndarray  # the cell holds something that is no number
    currencies: list[str]  # that the cells name


def read_money(column: pa.ChunkedArray, name: str, decimal: str | None) -> Money:
    """Asks for the decimal mark where the cells leave it open."""
    if not is_text(column):
        return _bounded(*read_numbers(column, name, decimal), [])
    codes, texts = distinct(column)
    bare, currencies = texts, []
    if texts.str.contains(r"[^0-9.,-]").any():
        texts = texts.str.normalize("NFKC")
        # Few differ apart from their digits, and only Python's patterns can look behind.
        shapes = texts.str.replace(r"[0-9]+", "0", regex=True).unique()
        currencies = sorted({found for text in shapes for found in re.findall(CURRENCY, text)})
        bare = texts
        if currencies:
            longest_first = sorted(currencies, key=len, reverse=True)
            # The point of Rs.12 goes with the word, and that of $.50 with the number.
            signs = "|".join(re.escape(c) + (r"\.?" if c.isalpha() else "") for c in longest_first)
            bare = texts.str.replace(rf"\s*(?:{signs})\s*", "", regex=True)
    bare = bare.str.replace(r"(\d)[.,][-–]{1,2}$", r"\1", regex=True)  # 12,- is a whole 12
    bare = bare.str.replace(r"^[$£€]?\s*-$", "", regex=True)
    numbers = _parse(bare, name, decimal, currencies)
    unreadable = np.isnan(numbers) & ~bare.str.lower().isin(BLANK_WORDS).to_numpy()
    return _bounded(numbers.take(codes), unreadable.take(codes), currencies)


def _parse(texts: pd.Series, name: str, decimal: str | None, currencies: list[str]) -> np.ndarray:
    try:
        return parse_numbers(texts, name, decimal)
    except InputError:
        # Beside 980, or after a pound sign, 1,200 is no fraction.
        are_whole = texts.str.fullmatch(r"-?\d{3}").any() or {*currencies} & {*"$£¥円₩원"}
        marked = texts[texts.str.contains("[.,]")]
        for mark, grouping in ("point", ","), ("comma", r"\."):
            if are_whole and marked.str.fullmatch(rf"-?[1-9]\d?\d?({grouping}\d\d\d)+").all():
                return parse_numbers(texts, name, mark)
        raise


def _bounded(numbers: np.ndarray, unreadable: np.ndarray, currencies: list[str]) -> Money:
    if (huge := np.abs(numbers) > LARGEST).any():
        numbers, unreadable = np.where(huge, np.nan, numbers), unreadable | huge
    return Money(numbers, unreadable, currencies)


def currencies_in_name(name: str) -> list[str]:
    """As in Price (£), price_usd or PriceUSD."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    found = re.findall(CURRENCY, spaced)
    # In a name, such letters as fr are more often a language or a country.
    return [each for each in found if not (each.isascii() and each.isalpha() and len(each) < 3)]


def is_currency(text: str) -> bool:
    """A column of currencies may hold numbers, or anything else."""
    return bool(re.fullmatch(f"{CURRENCY}|[A-Z]{{3}}", text))


def is_in_small_coins(name: str) -> bool:
    return bool(re.search(SMALL_COINS, re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def different_currencies(named: list[str]) -> list[str]:
    """The first spelling of each. £ and GBP are one, and so are $ and any one kind of dollar."""
    spelled: dict[str, str] = {}
    for each in named:
        shown = each.upper() if re.fullmatch(CURRENCY_CODES, each.lower()) else each
        meant = re.sub("^EUROS?$", "EUR", each.upper())
        spelled.setdefault(SAME_AS.get(meant, meant), shown)
    for sign, users in SHARED_SIGNS.items():
        fitting = [meant for meant in spelled if meant != sign and re.fullmatch(users, meant)]
        if sign in spelled and len(fitting) == 1:
            del spelled[max(sign, fitting[0], key=[*spelled].index)]
    return [*spelled.values()]
