"""Dates and times, however they are spelled, to seconds since 1970."""

import re
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys_core.cells.columns import chunks_of, distinct, is_text
from recsys_core.cells.numbers import BLANK_WORDS, parse_numbers
from recsys_core.cells.zones import from_local, split_zones
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError

EPOCH = pd.Timestamp(0, tz="UTC")
YEAR_LAST = r"^(\d{1,2})([-/. ])\s?(\d{1,2})[-/.,]\s?(\d{4}|\d{2})\b,?(.*)$"
CLOCK = (
    r"(?i)(?P<before>^|\D)(?P<hours>\d\d?):(?P<minutes>\d\d)(?::(?P<seconds>\d\d(?:[.,]\d+)?))?"
    r"\s*(?:(?P<half>[ap])\.? ?m\b\.?)?"
)
WEEKDAY = r"(?:(?:[A-Z]?[a-zé]+|MON|TUE|WED|THU|FRI|SAT|SUN)\W+)"
SPREADSHEET_EPOCH_DAYS = 25_569
LIKELY_DAYS = (32_874, 54_789)  # 1990 to 2050, as a spreadsheet counts
DIGITS_OF_A_DATE = r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d\d){0,3}"
WIDTHS_OF_A_DATE = (4, 6, 8, 10, 12, 14, 17)  # from a year, to a time with its milliseconds
DAY, MONTH = r"(0[1-9]|[12]\d|3[01])", r"(0[1-9]|1[0-2])"
RUN_TOGETHER = (
    (8, rf"{DAY}{DAY}(19\d\d|20\d\d)", r"\1/\2/\3"),
    (8, rf"(\d\d){MONTH}{DAY}([01]\d|2[0-3])", r"20\1-\2-\3 \4:00"),
    (6, rf"(\d\d){MONTH}([0-3]\d)", r"\1/\2/\3"),
    (6, rf"{MONTH}{DAY}([0-3]\d)", r"\1/\2/\3"),
)
FEWEST_DAYS = 5  # fewer could fit those by chance
MOST_SECONDS = 1e11  # the year 5138, or 1973 in milliseconds
NUMBER = r"-?(\d+|\d{1,3}([,. ']\d{3})+)([.,]\d+)?([eE]\+?\d+)?"
LOOKS = (
    r"([3-9]|1\d|2[01])\d{8}(\d{3}){0,3}(\.\d+)?",
    r"\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}.*",
    r".*\b(19|20)\d\d\b.*\d:\d\d.*|.*\d:\d\d.*\b(19|20)\d\d",
    r"(\d\d?[ -][A-Za-z]{3,9}\.?[ -]|[A-Za-z]{3,9}\.? \d\d?,? |\d\d? \d\d?, )(19|20)\d\d",
)
# Anything but a short whole number or a small decimal.
MAY_BE_A_TIME = r"^\d{9}|^[^\d-]|.[^\d.]|\..*\."
# The year before each era's first.
ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "大正": 1911, "明治": 1867}
INITIALS = {"R": 2018, "H": 1988, "S": 1925}
ERA_YEAR = rf"^({'|'.join(ERAS | INITIALS)})\.? ?(元|\d\d?) ?(?=年|[-/.]\d\d?[-/.]\d)"
JAPANESE_SPELLINGS = {
    r"\([月火水木金土日](曜日?)?(・?祝)?\)|[月火水木金土日]曜日?": " ",
    r"(\d+)\s*年\s*(\d+)\s*月\s*(\d+)\s*日": r"\1-\2-\3 ",
    r"時 ?半": "時30分",
    r"(\d+) ?時 ?(\d+) ?分 ?(\d+)秒": r"\1:\2:\3",
    r"(\d+) ?時 ?(\d+)分?": r"\1:\2",
    r"(\d+) ?時": r"\1:00",
    r":(\d):": r":0\1:",
    r":(\d)\b": r":0\1",
    r"午前 ?([\d:]+)": r" \1 am",
    r"午後 ?([\d:]+)": r" \1 pm",
}


def read_times(
    column: pa.ChunkedArray, name: str, options: ReadOptions, notes: Notes
) -> np.ndarray:
    """NaN where a time is missing or unreadable."""
    if pa.types.is_temporal(column.type):
        return _seconds(pd.to_datetime(column.to_pandas(), utc=True, errors="coerce"))
    if (separated := _with_separators(column)) is not None:
        column = separated
    if not is_text(column):
        return _from_numbers(column.cast(pa.float64(), safe=False).to_numpy().copy())
    times, numeric = np.empty(len(column)), np.zeros(len(column), bool)
    spelled, left = [], np.zeros(len(column), bool)
    for rows, chunk in chunks_of(column):
        if plain := _plain_times(chunk):
            times[rows], numeric[rows] = plain
        else:
            spelled.append(chunk)
            left[rows] = True
    if spelled:
        times[left], numeric[left] = _spelled_times(pa.chunked_array(spelled), name, options, notes)
    if numeric.all():
        return _from_numbers(times)
    numbers = _from_numbers(times[numeric])
    # Among dates, a small number is a stray value and not a moment in 1970.
    strays = numeric.mean() < 0.5
    times[numeric] = np.where(numbers > 1e8, numbers, np.nan) if strays else numbers
    return times


def _with_separators(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """For digits that do not start with a whole year, such as 31052024, 240531 or 24053111."""
    step = len(column) // 1000 + 1
    sample = distinct(pa.chunked_array([chunk[::step] for chunk in column.chunks], column.type))[1]
    sample = sample[sample != ""]
    # Five digits are a spreadsheet's day number.
    if len(sample) < FEWEST_DAYS or sample.str.fullmatch(rf"\d{{0,5}}|{DIGITS_OF_A_DATE}").all():
        return None
    for width, digits, separated in RUN_TOGETHER:
        if sample.str.zfill(width).str.fullmatch(digits).all():  # a number has lost its leading 0
            padded = pc.utf8_lpad(column.cast(pa.string()), width, "0")
            return pc.replace_substring_regex(padded, f"^{digits}$", separated)
    return None


def _plain_times(chunk: pa.Array) -> tuple[np.ndarray, bool] | None:
    """Plain numbers, or seconds from ISO 8601 text, and whether they are the former."""
    cells = chunk.cast(pa.string())
    if pc.any(blank := pc.equal(cells, "")).as_py():
        cells = pc.if_else(blank, None, cells)
    for kind in pa.float64(), pa.timestamp("us"), pa.timestamp("us", "UTC"):
        with suppress(pa.ArrowInvalid):
            cells.slice(0, 100).cast(kind)  # a cast that fails throughout is slow to say so
            if kind == pa.float64():
                return np.asarray(cells.cast(kind)), True
            return np.asarray(cells.cast(kind).cast(pa.int64())) / 1e6, False
    return None


def _spelled_times(
    column: pa.ChunkedArray, name: str, options: ReadOptions, notes: Notes
) -> tuple[np.ndarray, np.ndarray]:
    codes, texts = distinct(column)
    texts = respell(texts.str.normalize("NFKC").str.strip("'"))
    numeric = texts.str.fullmatch(NUMBER).to_numpy()
    worded = texts.where(~numeric & texts.str.contains(r"\d"))  # pandas would read "now" too
    times = _from_text(worded, name, options, notes)
    times[numeric] = parse_numbers(texts[numeric], name, None)
    return times[codes], numeric[codes]


def looks_like_times(column: pa.ChunkedArray, named: bool = False) -> bool:
    """In a column `named` as a date, numbers that could as well be ids or prices count too."""
    if pa.types.is_temporal(column.type):
        return True
    cells = column.slice(0, 1000)
    if not named and is_text(cells):  # a wide table has thousands of columns to rule out
        possible = pc.match_substring_regex(cells.cast(pa.string()), MAY_BE_A_TIME)
        if not pc.any(possible).as_py():
            return False
    texts = distinct(cells)[1]
    known = texts[~texts.str.lower().isin(BLANK_WORDS)]
    known = respell(known.str.normalize("NFKC"), initials=named)
    fits = known.str.fullmatch(f"(?:{'|'.join(LOOKS)})")
    if named:
        days = pd.to_numeric(known.str.replace(",", "."), errors="coerce")
        fits |= days.between(*LIKELY_DAYS) | known.str.fullmatch(DIGITS_OF_A_DATE)
    return bool(fits.mean() > 0.9)


def _seconds(moments: pd.Series) -> np.ndarray:
    return (moments.dt.as_unit("us") - EPOCH.as_unit("us")).dt.total_seconds().to_numpy(copy=True)


def _from_numbers(numbers: np.ndarray) -> np.ndarray:
    """The size of the numbers tells their unit. They are changed in place."""
    numbers[np.isinf(numbers)] = np.nan
    if np.isnan(numbers).all():
        return numbers
    # One stray 0 among day numbers must not make them all seconds since 1970.
    sample = pd.Series(numbers[:: len(numbers) // 1000 + 1]).dropna()
    if sample.between(*LIKELY_DAYS).mean() > 0.9:
        numbers[(numbers < SPREADSHEET_EPOCH_DAYS) | (numbers >= 80_000)] = np.nan
    filled = sample[sample > 0]
    is_date = np.isfinite(_from_digits(filled.to_numpy()))
    # Fewer than eight digits fit too easily: 202412 may be a week.
    if is_date.any() and (is_date.all() or (is_date & (filled >= 1e7)).mean() > 0.5):
        return _from_digits(numbers)
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    if low >= SPREADSHEET_EPOCH_DAYS and high < 80_000:
        return ((numbers - SPREADSHEET_EPOCH_DAYS) * 86_400).round()
    if high >= MOST_SECONDS or low <= -MOST_SECONDS / 2:
        for _ in ("milliseconds", "microseconds", "nanoseconds"):
            np.divide(numbers, 1000, out=numbers, where=numbers >= MOST_SECONDS)
        numbers[(numbers >= MOST_SECONDS) | (numbers <= -MOST_SECONDS / 2)] = np.nan
    return numbers


def _from_digits(numbers: np.ndarray) -> np.ndarray:
    """Such as 2024021802, for two o'clock on 18 February. NaN for any other number."""
    width = np.floor(np.log10(numbers.clip(1))) + 1
    padded = numbers * 10 ** (14 - width) + 1e8 * (width < 6) + 1e6 * (width < 8)
    fits = np.isin(width, WIDTHS_OF_A_DATE) & (padded >= 1900e10) & (padded < 2200e10)
    day, clock = np.divmod(np.where(fits & ((numbers % 1 == 0) | (width == 14)), padded, 0), 1e6)
    codes, days = pd.factorize(day.astype(np.int64))
    days = pd.to_datetime(pd.Series(days).astype(str), format="%Y%m%d", utc=True, errors="coerce")
    return _seconds(days)[codes] + _on_the_clock(clock // 1e4, clock // 100 % 100, clock % 100)


def _from_text(texts: pd.Series, name: str, options: ReadOptions, notes: Notes) -> np.ndarray:
    """Days are few and slow to parse, and clocks many and simple, so each is read apart."""
    cells = pa.table({"text": texts.fillna("")})[0]
    codes, days = distinct(
        pc.replace_substring_regex(cells, CLOCK, r"\1 00:00 ", max_replacements=1)
    )
    days = days.str.replace(r"[T:, ]* 00:00 *", " 00:00 ", regex=True)
    days, ahead, places = split_zones(days, name, options.zone_offsets or {})
    times = (_from_days(days, name, options.date_order, notes) - ahead)[codes] + _from_clocks(cells)
    for place in places.unique():
        there = np.isin(codes, places.index[places == place])
        times[there] = from_local(times[there], place)
    return times


def _from_clocks(cells: pa.ChunkedArray) -> np.ndarray:
    """Seconds since midnight, and 0 where there is no clock."""
    found = pc.extract_regex(cells, CLOCK)

    def number(part: str) -> np.ndarray:
        digits = pc.replace_substring(pc.struct_field(found, part).fill_null(""), ",", ".")
        return pc.utf8_lpad(digits, 1, "0").cast(pa.float64()).to_numpy()

    hours, minutes, seconds = map(number, ("hours", "minutes", "seconds"))
    half = pc.utf8_lower(pc.struct_field(found, "half").fill_null(""))
    morning, afternoon = (pc.equal(half, letter).to_numpy() for letter in "ap")
    on_twelve = hours % 12 + 12 * afternoon
    return _on_the_clock(np.where(morning | afternoon, on_twelve, hours), minutes, seconds)


def _on_the_clock(hours: np.ndarray, minutes: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    is_possible = (hours <= 24) & (minutes < 60) & (seconds < 61)
    return np.where(is_possible, 3600 * hours + 60 * minutes + seconds, np.nan)


def _from_days(texts: pd.Series, name: str, date_order: str | None, notes: Notes) -> np.ndarray:
    # A weekday or the clock may stand before it.
    texts = texts.str.replace(rf"^{WEEKDAY}?(?:00:00\W+)?(\d+[-/.]\d+[-/.]\d+)", r"\1", regex=True)
    texts = texts.str.replace(r"^(\d{4})[/.](\d{1,2})[/.](\d{1,2})", r"\1-\2-\3", regex=True)
    parts = texts[texts.str.match(YEAR_LAST)].str.extract(YEAR_LAST)
    if len(parts):
        first, second, year, clock = (parts[n] for n in (0, 2, 3, 4))
        order = notes.spelling["date_order"] = date_order or _date_order(parts, name, texts)
        day, month = (first, second) if order == "day-first" else (second, first)
        if order == "year-first":
            year, month, day = first.str.zfill(2), second, year
        century = np.where(year.str.len() == 4, "", np.where(year < "70", "20", "19"))
        texts[parts.index] = century + year + "-" + month + "-" + day + clock
    texts = texts.str.strip()
    seconds, zoned = np.empty(len(texts)), texts.str.contains(r"\d[T ] *\d.*[-+Z]").to_numpy()
    for rows in zoned, ~zoned:  # pandas 2 gives a time with no offset that of an earlier one
        moments = pd.to_datetime(texts[rows], format="ISO8601", utc=True, errors="coerce")
        seconds[rows] = _seconds(moments)
    # Month names need the slow parser, which takes almost anything for a date.
    rest = np.isnan(seconds) & texts.str.contains(r"\b\d{4}\b|\d.*[A-Za-z]{3}.*\d").to_numpy()
    # It would swap an impossible month with the day, and turn GMT+9 round.
    rest &= ~texts.str.match(r"\d{4}-(1[3-9]|[2-9]\d)-|.*(GMT|UTC?) ?[-+]", case=False).to_numpy()
    with warnings.catch_warnings(action="ignore"):
        seconds[rest] = _seconds(
            pd.to_datetime(texts[rest], format="mixed", utc=True, errors="coerce")
        )
    return seconds


def _date_order(parts: pd.DataFrame, name: str, texts: pd.Series) -> str:
    first, second, third = (parts[n].astype(int) for n in (0, 2, 3))
    day_first, month_first = (first > 12).any(), (second > 12).any()
    # Days vary more than years do.
    year_first = not month_first and third.max() <= 31 and third.nunique() > first.nunique()
    if day_first != month_first and not year_first:
        return "day-first" if day_first else "month-first"
    if not (day_first or year_first) and ((parts[1] == ".").all() or (first == second).all()):
        return "day-first"
    example = texts[(first != second).idxmax()].partition(" 00:00")[0]
    raise InputError(
        f"The dates in {name!r}, such as {example}, can be read in more "
        "than one way. What do they start with?",
        "date_order",
        ["day-first", "month-first", *(["year-first"] if third.max() <= 31 else [])],
    )


def respell(texts: pd.Series, initials: bool = True) -> pd.Series:
    """Japanese dates and clocks, in the spellings that the parser knows.

    `initials` reads R6.3.28 as a date, which elsewhere could be a version or a shelf.
    """
    japanese = texts.str.contains("[年時曜午和成]|[日月火水木金土祝]\\)")
    if initials:
        japanese |= texts.str.match(r"[RHS]\.? ?\d\d?[-/.]")
    if not japanese.any():
        return texts
    own = texts[japanese]
    in_era = ~own.str.match(r"\d")
    own = own.mask(in_era, own[in_era].str.replace(ERA_YEAR, _western_year, regex=True))
    for spelling, plain in JAPANESE_SPELLINGS.items():
        own = own.str.replace(spelling, plain, regex=True)
    return texts.mask(japanese, own.str.strip())


def _western_year(found: re.Match[str]) -> str:
    return str((ERAS | INITIALS)[found[1]] + int(found[2].replace("元", "1")))
