"""A cleaned data set: interactions as integer codes, and what the codes stand for."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from recsys_core.data.notes import Notes
from recsys_core.text.phrases import counted

# Raise this when `summary.with_findings` changes. The store then works them out again.
DATASET_VERSION = 3
# In a click table: the side of every feature, and the kind of value.
FIELD, LABEL = "field", "label"
# A catalogue's last key in JSON. Within a string, its quotes would be escaped.
NEW_KEY = ', "new": '
SPELLING_OPTIONS = ("encoding", "decimal", "date_order", "zone_offsets", "unrated")


@dataclass(frozen=True, eq=False)
class Feature:
    """One value for each user, each item, or each distinct value of a context column."""

    side: str  # user, item, context or field
    column: str
    kind: str  # categorical, multi-valued (joined by "|") or numeric
    values: list[Any]  # None where missing

    @property
    def name(self) -> str:
        return f"{self.side}.{self.column}"

    @property
    def has_own_key(self) -> bool:
        """Whether it varies by row, and so has a column of the keys to itself."""
        return self.side in ("context", FIELD)


@dataclass(frozen=True, eq=False)
class Catalogue:
    """The user's own ids, titles and features, each listed in the order of their codes."""

    user_ids: list[str]
    item_ids: list[str]
    titles: list[str]
    features: list[Feature]
    new_json: str = field(default="", repr=False)  # `new`, which may be huge and is seldom needed

    @cached_property
    def new(self) -> "Catalogue | None":
        """Those that only a feature table has. Only a model that uses features can list them."""
        return Catalogue.from_json(self.new_json) if self.new_json else None

    @cached_property
    def user_codes(self) -> dict[str, int]:
        return {user: code for code, user in enumerate(self.user_ids)}

    @cached_property
    def item_codes(self) -> dict[str, int]:
        return {item: code for code, item in enumerate(self.item_ids)}

    @property
    def is_table(self) -> bool:
        return any(feature.side == FIELD for feature in self.features)

    @property
    def key_columns(self) -> list[str]:
        """The columns of codes that say which row of each list an interaction refers to."""
        return ["user", "item", *(f.name for f in self.features if f.has_own_key)]

    def key_column(self, feature: Feature) -> int:
        return self.key_columns.index(feature.name if feature.has_own_key else feature.side)

    def with_new(self, sides: Collection[str]) -> "Catalogue":
        """With the new users or items after the others, whose codes stay as they are."""
        if not (new := self.new):
            return self
        features = [
            replace(own, values=own.values + more.values * (own.side in sides))
            for own, more in zip(self.features, new.features, strict=True)
        ]
        users, items = "user" in sides, "item" in sides
        ids = self.user_ids + new.user_ids * users, self.item_ids + new.item_ids * items
        return Catalogue(*ids, self.titles + new.titles * items, features)

    def to_json(self) -> str:
        lists = {"user_ids": self.user_ids, "item_ids": self.item_ids, "titles": self.titles}
        text = json.dumps(lists | {"features": [vars(feature) for feature in self.features]})
        return f"{text[:-1]}{NEW_KEY}{self.new_json}}}" if self.new_json else text

    @classmethod
    def from_json(cls, text: str) -> "Catalogue":
        own, _, new = text.partition(NEW_KEY)
        stored = json.loads(own + "}" if new.endswith("]}}") else text)  # or it is cut short
        lists = stored["user_ids"], stored["item_ids"], stored["titles"]
        return cls(*lists, [Feature(**feature) for feature in stored["features"]], new[:-1])


@dataclass(frozen=True)
class ReadAs:
    """How the training table was read, so that later rows can be read in the same way."""

    columns: dict[str, str] = field(default_factory=dict)  # by role
    options: dict[str, Any] = field(default_factory=dict)  # the separator, and SPELLING_OPTIONS


@dataclass(frozen=True)
class Repeats:
    """Whether users often come back to an item, in the training rows of any split."""

    by_split: dict[str, bool] = field(default_factory=dict)  # with no cut-off given
    turns: list[float] = field(default_factory=list)  # after each of these times, the answer flips


@dataclass(frozen=True)
class Summary:
    """The facts about a data set that are needed without its rows."""

    key: str
    name: str
    rows: int
    users: int
    items: int
    value_kind: str  # stars, binary, counts or none; label for a click table
    rating_mean: float | None
    rating_range: list[float]
    like_threshold: float | None
    has_time: bool
    has_given_split: bool
    features: dict[str, str]  # name: kind
    telltale_features: list[str]
    source: dict[str, Any]  # the arguments of `load` that give this data set again
    notes: Notes
    version: int = DATASET_VERSION
    is_log: bool = False  # anything but one rating for each pair of a user and an item
    has_order: bool = False  # of each user's items, though they have no times
    is_sorted: bool = False  # its codes and splits follow the ids, and not the file's order
    usual_split: str = "random"
    outsized_users: list[int] = field(default_factory=list)  # codes
    untimed_rows: int = 0  # in data that has times
    event_weights: dict[str, float] = field(default_factory=dict)  # by kind, in code order
    repeated_rows: int = 0  # those whose user and item are in another row too, less one each
    repeats: dict[str, Repeats] = field(default_factory=dict)  # among "rows" and "positives"
    # Of a click table. By column: its kind, how many values it has, and why it is of that kind.
    fields: dict[str, dict[str, Any]] = field(default_factory=dict)
    groups: int = 0

    @property
    def is_table(self) -> bool:
        """A click table: a label and fields, with no user or item."""
        return self.value_kind == LABEL

    @property
    def read_as(self) -> ReadAs:
        given = {name: self.source[name] for name in SPELLING_OPTIONS if name in self.source}
        return ReadAs(self.notes.columns, self.notes.spelling | given)

    @property
    def id_counts(self) -> list[int]:
        """What the bucket size applies to: users and items, or each field of categories."""
        sizes = [
            about["values"] for about in self.fields.values() if about["kind"] == "categorical"
        ]
        return sizes if self.is_table else [self.users, self.items]

    @property
    def size_text(self) -> str:
        if not self.is_table:
            return f"{self.rows:,} rows, {self.users:,} users, {self.items:,} items"
        fields = counted(len(self.features), "field")
        return f"{self.rows:,} rows, {fields}" + f", {self.groups:,} groups" * bool(self.groups)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Summary":
        repeats = {among: Repeats(**each) for among, each in stored.get("repeats", {}).items()}
        stored = {name: value for name, value in stored.items() if name != "has_periods"}
        return replace(cls(**stored), notes=Notes.from_stored(stored["notes"]), repeats=repeats)

    def to_dict(self) -> dict[str, Any]:
        """What `recsys inspect --json` prints."""
        shown = ("name", "rows", "users", "items", "rating_mean", "value_kind", "features")
        more = ("event_weights", "repeated_rows", *("fields", "groups") * self.is_table)
        return {name: getattr(self, name) for name in shown + more} | self.notes.to_dict()


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Every event, in the order of the file, ready to be split. Made by `load`."""

    summary: Summary
    catalogue: Catalogue
    coded: pd.DataFrame  # the catalogue's key columns, and any of rating, time, event, order, part

    def to_frame(self) -> pd.DataFrame:
        """The cleaned interactions, in the user's own ids."""
        catalogue = self.catalogue
        if catalogue.is_table:
            return self._table_frame()
        frame = pd.DataFrame(
            {
                "user": pd.Index(catalogue.user_ids).take(self.coded["user"]),
                "item": pd.Index(catalogue.item_ids).take(self.coded["item"]),
            }
        )
        if "rating" in self.coded:
            frame["rating"] = self.coded["rating"]
        if "time" in self.coded:
            frame["time"] = (self.coded["time"] * 1e6).round().astype("datetime64[us]")
        if "event" in self.coded:
            frame["event"] = pd.Index(self.summary.event_weights).take(self.coded["event"])
        for feature in catalogue.features:
            if feature.side == "context":
                frame[feature.name] = pd.Index(feature.values).take(self.coded[feature.name])
        return frame

    def _table_frame(self) -> pd.DataFrame:
        """Under the file's own column names. Groups are numbered."""
        coded, names = self.coded, self.summary.notes.columns
        columns = {names["label"]: coded["rating"].astype(int)}
        if "group" in coded:
            columns[names["group"]] = coded["group"]
        if "time" in coded:
            columns[names["time"]] = (coded["time"] * 1e6).round().astype("datetime64[us]")
        for feature in self.catalogue.features:
            values = pd.Index(feature.values, float if feature.kind == "numeric" else "str")
            columns[feature.column] = values.take(coded[feature.name])
        return pd.DataFrame(columns)

    def to_dict(self) -> dict[str, Any]:
        """Counts, column roles, dropped rows and warnings."""
        return self.summary.to_dict()

    def __repr__(self) -> str:
        return f"<Dataset {self.summary.name}: {self.summary.size_text}>"


def content_key(catalogue: Catalogue, coded: pd.DataFrame, meaning: str) -> str:
    """`meaning` is whatever else decides how the rows are used."""
    digest = hashlib.sha256((catalogue.to_json() + meaning).encode())
    for name, column in coded.items():
        digest.update(str(name).encode())
        digest.update(np.ascontiguousarray(column).data)
    return digest.hexdigest()[:16]
