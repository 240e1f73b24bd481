"""The ways to write down what people who are not in the data have had."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.cells.column_names import best_named, column_called
from recsys_core.cells.columns import filled
from recsys_core.cells.numbers import read_later_numbers, unrated_number
from recsys_core.data.dataset import PURCHASE_HEADINGS, ReadAs
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers.frames import from_frame
from recsys_core.readers.rows import PURCHASE_ROLES
from recsys_core.readers.time_columns import times_of
from recsys_core.serving.lookup import as_id, as_list, is_many
from recsys_core.text.finding import Finding
from recsys_core.text.serving import ListNote

FORMS = (
    "A history is a list of item ids, or a dict of item ids and ratings. For a batch, give a list "
    "or a dict of histories, or a table with the columns user and item."
)
NO_RATING = "A rating must be a number, or None for a like; got {!r}."
ROLES = ("user", "item", "rating", "event", "time", "clock")


class History(NamedTuple):
    items: list[Any]  # oldest first
    ratings: np.ndarray  # NaN where none is given
    events: np.ndarray | None = None  # the kind of each
    ages: np.ndarray | None = None  # seconds before the last
    ended: float = math.nan  # the time of the last
    is_unrated: np.ndarray | np.bool_ = np.False_  # it had the data's mark for no rating


@dataclass(frozen=True)
class Histories:
    each: list[History]
    users: list[str] | None = None  # in a batch
    warnings: list[Finding] = field(default_factory=list)
    is_basket: bool = False  # what someone is buying now, so that its list is of other items


def read_basket(given: Any) -> Histories:
    is_nested = (
        isinstance(given, Mapping) or hasattr(given, "columns") or getattr(given, "ndim", 1) > 1
    )
    items = [] if is_nested else as_list(given)
    if is_nested or any(item is None or is_many(item) for item in items):
        raise InputError("A basket is a flat list of item ids. For ratings, give a history.")
    return Histories([_history(items)], is_basket=True)


def read_histories(given: Any, read_as: ReadAs) -> Histories:
    histories, mark = _read(given, read_as), unrated_number(ReadOptions(**read_as.options))
    for n, each in enumerate(histories.each if mark is not None else ()):
        is_unrated = each.ratings == mark
        ratings = np.where(is_unrated, np.nan, each.ratings)
        histories.each[n] = each._replace(ratings=ratings, is_unrated=is_unrated)
    return histories


def _read(given: Any, read_as: ReadAs) -> Histories:
    if isinstance(given, pd.DataFrame):
        return _from_table(given, read_as)
    if isinstance(given, pd.Series) and len(given) and is_many(given.iloc[0]):
        given = given.to_dict()
    if isinstance(given, pd.Series) and (given.index.name or given.index.dtype.kind != "i"):
        raise InputError(
            f"This Series could be ids or ratings: use .tolist() or .to_dict(). {FORMS}"
        )
    if given is None or hasattr(given, "columns"):  # another library's table
        raise InputError(f"{FORMS} A table is a pandas DataFrame.")
    is_named = isinstance(given, Mapping)
    values = list(given.values()) if is_named else list(given) if is_many(given) else [given]
    if not any(map(is_many, values)):
        return Histories([_history(given if is_named else values)])
    if not is_named and all(isinstance(each, tuple) and len(each) == 2 for each in values):
        raise InputError(f"These pairs could be ratings, or histories of two items. {FORMS}")
    if not all(map(is_many, values)):
        raise InputError(FORMS)
    users = [as_id(user, ()) for user in (given if is_named else range(len(values)))]
    return Histories([_history(each) for each in values], users)


def _history(given: Any) -> History:
    items = as_list(list(given) if isinstance(given, Mapping) else given)
    if any(map(is_many, items)):
        raise InputError(FORMS)
    ratings = given.values() if isinstance(given, Mapping) else [None] * len(items)
    return History(items, np.array([_rating(each) for each in ratings], np.float32))


def _rating(given: Any) -> float:
    if given is None or given is pd.NA:
        return math.nan
    if not isinstance(given, Real | Decimal | np.bool_) or math.isinf(given):
        raise InputError(NO_RATING.format(given))
    return float(given)


def _from_table(table: pd.DataFrame, read_as: ReadAs) -> Histories:
    columns, warnings = _columns(table, read_as.columns)
    options, notes = ReadOptions(**read_as.options), Notes()
    users = columns.get("user", pd.Series(0, range(len(table))))
    if users.isna().any() or columns["item"].isna().any():
        raise InputError("Every row of the histories needs its user and its item.")
    codes, names = pd.factorize(users)
    items = columns["item"].to_numpy(object)
    if any(map(is_many, items)):
        raise InputError(f"The table of histories needs one item in each row. {FORMS}")
    seconds, events = _times(columns, options, notes), columns.get("event")
    warnings += notes.warnings
    ratings = _ratings(columns.get("rating", pd.Series(np.nan, users.index)), options.decimal)
    order = np.lexsort((np.nan_to_num(seconds, nan=-np.inf), codes))
    known, seconds = (
        seconds,
        np.nan_to_num(seconds, nan=np.fmin.reduce(seconds, initial=np.finfo(float).max)),
    )
    each = [
        History(
            items[rows].tolist(),
            ratings[rows],
            None if events is None else events.iloc[rows].to_numpy(object),
            seconds[rows].max(initial=-np.inf) - seconds[rows],
            np.fmax.reduce(known[rows], initial=np.nan),
        )
        for rows in np.split(order, np.bincount(codes).cumsum()[:-1])
    ]
    if "user" not in columns:
        return Histories(each, None, warnings)
    return Histories(each[: len(names)], [as_id(name, ()) for name in names], warnings)


def _columns(
    table: pd.DataFrame, trained_on: Mapping[str, str]
) -> tuple[dict[str, pd.Series], list[Finding]]:
    """By role, under the training data's names or any that loading knows. An index counts too."""
    if any(table.index.names):
        table = table.reset_index(allow_duplicates=True)
    names, places = [str(name) for name in table.columns], dict[str, int]()
    if not column_called(names, trained_on.get("time", "")):  # a clock goes with its date alone
        trained_on = {role: name for role, name in trained_on.items() if role != "clock"}
    own = {role: column_called(names, trained_on[role]) for role in ROLES if role in trained_on}
    # A column that was something else in training is not taken for its name's sake.
    taken = [name for role, name in trained_on.items() if role in ROLES or "context." in role]
    free = [name for name in names if not column_called(taken, name)]
    for role in ROLES:
        found = [name for name in names if name == own.get(role)]
        found = found or [name for name in free if name.strip().casefold() == role]
        found = found or (best_named(free, role) if role != "clock" else [])
        if len(found) > 1 or (found and names.count(found[0]) > 1):
            raise InputError(f"The histories have several columns for {role}: {', '.join(found)}.")
        places |= {role: names.index(found[0])} if found else {}
    if "item" not in places:
        raise InputError(
            "A table of histories needs the column item, and may have user, rating, event and "
            f"time. This one has: {', '.join(names) or 'none'}."
        )
    unread = [name for place, name in enumerate(names) if place not in places.values()]
    if priced := [trained_on[role] for role in PURCHASE_ROLES if role in trained_on]:
        priced += PURCHASE_HEADINGS.values()  # no model reads them, so none is missed
        unread = [name for name in unread if not column_called(priced, name)]
    warnings = [ListNote.UNUSED_COLUMNS(columns=", ".join(unread))] if unread else []
    return {role: table.iloc[:, place] for role, place in places.items()}, warnings


def _ratings(column: pd.Series, decimal: str | None) -> np.ndarray:
    if pd.api.types.infer_dtype(column) != "string":
        return np.array([*map(_rating, column.tolist())], np.float32)
    ratings, unreadable = read_later_numbers(pa.chunked_array([column]), "rating", decimal)
    if unreadable.any():
        raise InputError(NO_RATING.format(column[unreadable].iloc[0]))
    return ratings.astype(np.float32)


def _times(columns: dict[str, pd.Series], options: ReadOptions, notes: Notes) -> np.ndarray:
    """Seconds, and NaN where there is no time."""
    if "time" not in columns or columns["time"].isna().all():
        return np.full(len(columns["item"]), np.nan)
    roles: dict[str, str] = {role: role for role in ("time", "clock") if role in columns}
    table = from_frame(pd.DataFrame({r: columns[r].reset_index(drop=True) for r in roles}))
    try:
        seconds = times_of(table, roles, options, notes)
    except InputError as error:  # no option speaks of a history
        raise InputError(f"{error.reason} Give the histories' times as datetimes.") from error
    if (unread := np.isnan(seconds) & filled(table["time"].cast(pa.string()))).any():
        raise InputError(
            f"{str(columns['time'][unread].iloc[0])!r}, in the histories, is not a time."
        )
    return seconds
