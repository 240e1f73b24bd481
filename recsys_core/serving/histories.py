"""The ways to write down what people who are not in the data have had."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from recsys_core.errors import InputError
from recsys_core.serving.lookup import is_many, listed

FORMS = (
    "A history is a list of item ids, or a dict of item ids and ratings. For a batch, give a list "
    "or a dict of histories, or a table with the columns user and item."
)


class History(NamedTuple):
    items: list[Any]  # oldest first
    ratings: np.ndarray  # NaN where none is given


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
    if given is None:
        raise InputError(FORMS)
    is_named = isinstance(given, Mapping)
    values = list(given.values()) if is_named else list(given) if is_many(given) else [given]
    if not any(map(is_many, values)):
        return Histories([_history(given if is_named else values)])
    if not is_named and all(isinstance(each, tuple) and len(each) == 2 for each in values):
        raise InputError(f"These pairs could be ratings, or histories of two items. {FORMS}")
    if not all(map(is_many, values)):
        raise InputError(FORMS)
    users = [str(user) for user in (given if is_named else range(len(values)))]
    return Histories([_history(each) for each in values], users)


def _history(given: Any) -> History:
    items = listed(list(given) if isinstance(given, Mapping) else given)
    if any(map(is_many, items)):
        raise InputError(FORMS)
    ratings = given.values() if isinstance(given, Mapping) else [None] * len(items)
    return History(items, np.array([_rating(each) for each in ratings], np.float32))


def _rating(given: Any) -> float:
    if given is None or given is pd.NA:
        return math.nan
    if not isinstance(given, Real | np.bool_) or math.isinf(given):
        raise InputError(f"A rating must be a number, or None for a like; got {given!r}.")
    return float(given)


def _from_table(table: pd.DataFrame) -> Histories:
    columns = {str(name).strip().casefold(): table[name] for name in table.columns.unique()}
    if "item" not in columns:
        names = ", ".join(map(str, table.columns)) or "none"
        raise InputError(
            "A table of histories needs the column item, and may have user, rating and time. "
            f"This one has: {names}."
        )
    unread = [name for name in columns if name not in ("user", "item", "rating", "time")]
    warnings = [f"These columns of the histories are not used: {', '.join(unread)}."] * bool(unread)
    users = columns.get("user", pd.Series(0, table.index))
    if users.isna().any() or columns["item"].isna().any():
        raise InputError("Every row of the histories needs its user and its item.")
    codes, names = pd.factorize(users)
    order = np.lexsort((_times(columns.get("time"), len(table)), codes))
    rated = columns["rating"].tolist() if "rating" in columns else [None] * len(table)
    items, ratings = columns["item"].to_numpy(object), np.array([*map(_rating, rated)], np.float32)
    groups = np.split(order, np.bincount(codes).cumsum()[:-1])
    each = [History(items[rows].tolist(), ratings[rows]) for rows in groups]
    if "user" not in columns:
        return Histories(each, None, warnings)
    return Histories(each[: len(names)], [str(name) for name in names], warnings)


def _times(column: pd.Series | None, rows: int) -> np.ndarray:
    """Numbers that rise with the times. Text would sort by its spelling."""
    if column is None:
        return np.zeros(rows)
    if column.dtype.kind not in "iufM":
        raise InputError("The histories' time column must hold numbers or datetimes, not text.")
    return column.rank(na_option="top").to_numpy()
