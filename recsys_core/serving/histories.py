"""The ways to write down what people who are not in the data have had."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from recsys_core.data.reading.column_names import best_named
from recsys_core.errors import InputError
from recsys_core.serving.lookup import as_id, as_list, is_many

FORMS = (
    "A history is a list of item ids, or a dict of item ids and ratings. For a batch, give a list "
    "or a dict of histories, or a table with the columns user and item."
)
ROLES = ("user", "item", "rating", "event", "time")


class History(NamedTuple):
    items: list[Any]  # oldest first
    ratings: np.ndarray  # NaN where none is given
    events: np.ndarray | None = None  # the kind of each
    ages: np.ndarray | None = None  # seconds before the last


@dataclass(frozen=True)
class Histories:
    each: list[History]
    users: list[str] | None = None  # in a batch
    warnings: list[str] = field(default_factory=list)


def read_histories(given: Any) -> Histories:
    if isinstance(given, pd.DataFrame):
        return _from_table(given)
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
        raise InputError(f"A rating must be a number, or None for a like; got {given!r}.")
    return float(given)


def _from_table(table: pd.DataFrame) -> Histories:
    columns, warnings = _columns(table)
    users = columns.get("user", pd.Series(0, range(len(table))))
    if users.isna().any() or columns["item"].isna().any():
        raise InputError("Every row of the histories needs its user and its item.")
    codes, names = pd.factorize(users)
    items = columns["item"].to_numpy(object)
    if any(map(is_many, items)):
        raise InputError(f"The table of histories needs one item in each row. {FORMS}")
    places, seconds = _times(columns.get("time"), len(table))
    rated = columns["rating"].tolist() if "rating" in columns else [None] * len(table)
    ratings, events = np.array([*map(_rating, rated)], np.float32), columns.get("event")
    each = [
        History(
            items[rows].tolist(),
            ratings[rows],
            None if events is None else events.iloc[rows].to_numpy(object),
            seconds[rows].max(initial=-np.inf) - seconds[rows],
        )
        for rows in np.split(np.lexsort((places, codes)), np.bincount(codes).cumsum()[:-1])
    ]
    if "user" not in columns:
        return Histories(each, None, warnings)
    return Histories(each[: len(names)], [as_id(name, ()) for name in names], warnings)


def _columns(table: pd.DataFrame) -> tuple[dict[str, pd.Series], list[str]]:
    """By role, under the names that loading knows. A named index counts as a column."""
    if any(table.index.names):
        table = table.reset_index(allow_duplicates=True)
    names, places = [str(name) for name in table.columns], dict[str, int]()
    for role in ROLES:
        found = [name for name in names if name.strip().casefold() == role]
        found = found or best_named(names, role)
        if len(found) > 1 or (found and names.count(found[0]) > 1):
            raise InputError(f"The histories have several columns for {role}: {', '.join(found)}.")
        places |= {role: names.index(found[0])} if found else {}
    if "item" not in places:
        raise InputError(
            "A table of histories needs the column item, and may have user, rating, event and "
            f"time. This one has: {', '.join(names) or 'none'}."
        )
    unread = [name for place, name in enumerate(names) if place not in places.values()]
    warnings = [f"These columns of the histories are not used: {', '.join(unread)}."] * bool(unread)
    return {role: table.iloc[:, place] for role, place in places.items()}, warnings


def _times(column: pd.Series | None, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Places in time, and seconds. Numbers have no unit, and text would sort by its spelling."""
    if column is None or column.isna().all():
        return np.zeros(rows), np.zeros(rows)
    if pd.api.types.infer_dtype(column) in ("date", "datetime"):
        column = pd.to_datetime(column, utc=True)
    if column.dtype.kind not in "iufM":
        raise InputError("The histories' time column must hold numbers or datetimes, not text.")
    places = column.rank(na_option="top").to_numpy()
    if column.dtype.kind != "M":
        return places, np.zeros(rows)
    return places, (column - column.min()).dt.total_seconds().fillna(0).to_numpy()
