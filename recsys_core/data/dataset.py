"""A cleaned data set: interactions as integer codes, and what the codes stand for."""

import hashlib
import json
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from recsys_core.data.notes import Notes
from recsys_core.data.schema import FIELD, Field, FieldType, Schema
from recsys_core.text.phrases import counted

# Raise this when `summary.with_findings` changes. The store then works them out again.
DATASET_VERSION = 5
LABEL = "label"  # the kind of value that a click table has
TITLES = "item.title"  # the feature, whatever the column of titles is called
# A catalogue's last key in JSON. Within a string, its quotes would be escaped.
NEW_KEY = ', "new": '
IDS_AT_ONCE = 100_000
# By coded column. Under these names, a table that is made for the user is read back as it was.
PURCHASE_HEADINGS = {
    "price": "price",
    "quantity": "quantity",
    "amount": "line_total",
    "order_id": "order_id",
}
SPELLING_OPTIONS = ("encoding", "decimal", "date_order", "zone_offsets", "unrated")


@dataclass(frozen=True, eq=False)
class Feature:
    """One value for each user, each item, or each distinct value of a context column."""

    side: str  # user, item, context or field
    column: str
    kind: str  # a FieldType: a category, a list, a number or a text
    values: list[Any]  # None where missing

    @property
    def name(self) -> str:
        return f"{self.side}.{self.column}"

    @property
    def is_number(self) -> bool:
        return self.kind == FieldType.NUMBER

    @property
    def is_list(self) -> bool:
        return self.kind == FieldType.LIST

    @property
    def is_text(self) -> bool:
        return self.kind == FieldType.TEXT

    @property
    def has_own_key(self) -> bool:
        """Whether it varies by row, and so has a column of the keys to itself."""
        return self.side in ("context", FIELD)


def title_feature(titles: list[str], ids: list[str]) -> Feature:
    """An item with no title is shown by its id, which is no text."""
    values = [None if title == item else title for title, item in zip(titles, ids, strict=True)]
    return Feature("item", "title", FieldType.TEXT.value, values)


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

    @cached_property
    def schema(self) -> Schema:
        """Of the ids and the features."""
        return Schema.of({feature.name: feature.kind for feature in self.features})

    @property
    def ids(self) -> dict[str, list[str]]:
        """By field. In a click table, `user_ids` and `item_ids` only keep two neutral places."""
        lists = {"user": self.user_ids, "item": self.item_ids}
        return {name: lists[name] for name in self.schema.ids}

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
            replace(own, values=own.values + more.values) if own.side in sides else own
            for own, more in zip(self.features, new.features, strict=True)
        ]
        users = self.user_ids + new.user_ids if "user" in sides else self.user_ids
        if "item" not in sides:  # a filter may still name the new items
            rest = [f if f.side == "item" else replace(f, values=[]) for f in new.features]
            new_json = replace(new, user_ids=[], features=rest).to_json()
            return Catalogue(users, self.item_ids, self.titles, features, new_json)
        return Catalogue(users, self.item_ids + new.item_ids, self.titles + new.titles, features)

    @cached_property
    def with_every_item(self) -> "Catalogue":
        """All that a person may name, whether or not a given model can list them."""
        return self.with_new(["item"])

    def with_titles(self) -> "Catalogue":
        """With the titles as a feature, unless it has that one already or they tell nothing."""
        if any(f.name == TITLES for f in self.features) or len({*self._title_feature.values}) < 2:
            return self
        return self._with_features(lambda each: [*each.features, each._title_feature])

    def without_titles(self) -> "Catalogue":
        """Without that feature, where `with_titles` would bring it back as it is."""
        last = self.features[-1] if self.features else None
        if not last or last.name != TITLES or vars(last) != vars(self._title_feature):
            return self
        return self._with_features(lambda each: each.features[:-1])

    @property
    def _title_feature(self) -> Feature:
        return title_feature(self.titles, self.item_ids)

    def _with_features(self, of: Callable[["Catalogue"], list[Feature]]) -> "Catalogue":
        new_json = replace(self.new, features=of(self.new)).to_json() if self.new else ""
        return replace(self, features=of(self), new_json=new_json)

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
    purchase_columns: list[str] = field(default_factory=list)  # those of PURCHASE_HEADINGS it has
    purchase_kinds: list[str] = field(default_factory=list)  # the kinds of event that are purchases
    has_item_prices: bool = False  # its prices are the item table's, and not the rows' own
    currency: str = ""  # a sign or a code, where the data gives one

    @property
    def has_prices(self) -> bool:
        return "price" in self.purchase_columns or "amount" in self.purchase_columns

    @property
    def has_order_ids(self) -> bool:
        return "order_id" in self.purchase_columns

    @cached_property
    def schema(self) -> Schema:
        """A table with a label keeps the names that its file gave the columns."""
        is_label, named = self.value_kind == LABEL, self.notes.columns
        own = {"rating": named["label"], **named} if is_label else {}
        typed = (
            ("rating", FieldType.LABEL if is_label else FieldType.AMOUNT, self.rating_range),
            ("group", FieldType.CATEGORY, self.groups),
            ("time", FieldType.TIME, self.has_time),
            ("order", FieldType.ORDER, self.has_time or self.has_order),
            ("event", FieldType.CATEGORY, self.event_weights),
            ("title", FieldType.TEXT, "title" in named),
        )
        others = [Field(name, type, own.get(name, name)) for name, type, has in typed if has]
        # The item table's price would clash with itself when the user joins that table.
        of_rows = (n for n in self.purchase_columns if n != "price" or not self.has_item_prices)
        others += [Field(name, FieldType.PURCHASE, PURCHASE_HEADINGS[name]) for name in of_rows]
        return Schema.of(self.features, others)

    @property
    def has_orders(self) -> bool:
        """Whether it is a shop's. Ratings that were given at one moment are no order."""
        has_purchases = bool(self.purchase_kinds) or not self.event_weights
        return has_purchases and (self.has_order_ids or self.has_prices)

    @property
    def read_as(self) -> ReadAs:
        given = {name: self.source[name] for name in SPELLING_OPTIONS if name in self.source}
        return ReadAs(self.notes.columns, self.notes.spelling | given)

    @property
    def id_counts(self) -> dict[str, int]:
        """The values in each of the schema's `identifiers`."""
        ids = {"user": self.users, "item": self.items}
        return {name: ids[name] for name in self.schema.ids} | {
            f"{FIELD}.{column}": about["values"]
            for column, about in self.fields.items()
            if about["kind"] == FieldType.CATEGORY
        }

    @property
    def size_text(self) -> str:
        sizes = [f"{self.rows:,} rows"]
        sizes += [f"{self.id_counts[name]:,} {name}s" for name in self.schema.ids]
        others = {"field": sum(f.side == FIELD for f in self.schema.fields), "group": self.groups}
        return ", ".join([*sizes, *(counted(n, noun) for noun, n in others.items() if n)])

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Summary":
        repeats = {among: Repeats(**each) for among, each in stored.get("repeats", {}).items()}
        stored = {name: value for name, value in stored.items() if name != "has_periods"}
        return replace(cls(**stored), notes=Notes.from_stored(stored["notes"]), repeats=repeats)

    def to_dict(self) -> dict[str, Any]:
        """What `recsys inspect --json` prints."""
        shown = ("name", "rows", "users", "items", "rating_mean", "value_kind", "features")
        more = ("event_weights", "repeated_rows", "has_prices", "has_order_ids", "currency")
        names = [*shown, *more, *(("fields", "groups") if self.fields else ())]
        return {name: getattr(self, name) for name in names} | self.notes.to_dict()


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Every event, in the order of the file, ready to be split. Made by `load`."""

    summary: Summary
    catalogue: Catalogue
    # The catalogue's key columns, any of rating, time, event, order and part, and the summary's
    # purchase columns, which `purchases.py` turns into values and orders.
    coded: pd.DataFrame
    # By code. They are not in the catalogue, which goes into every model's file.
    order_ids: pd.Series = field(default_factory=lambda: pd.Series(dtype="str"))

    def to_frame(self) -> pd.DataFrame:
        """The cleaned interactions, in the user's own ids. Groups are numbered.

        >>> rows = rc.load("shop:2000").to_frame()
        """
        levels = {name: pd.Index(ids) for name, ids in self.catalogue.ids.items()}
        levels["event"] = pd.Index(self.summary.event_weights)
        for feature in self.catalogue.features:
            if feature.has_own_key:
                dtype = float if feature.is_number else None
                levels[feature.name] = pd.Index(feature.values, dtype)
        columns = {}
        for each in self.summary.schema.fields:
            if each.name not in self.coded or each.type == FieldType.ORDER:
                continue
            column = self.coded[each.name]
            if each.name in levels:
                column = levels[each.name].take(column)
            elif each.name == "order_id":
                column = pd.Index(self.order_ids.array.take(column.to_numpy(), allow_fill=True))
            elif each.type == FieldType.TIME:
                column = (column * 1e6).round().astype("datetime64[us]")
            columns[each.heading] = column.astype(int) if each.type == FieldType.LABEL else column
        return pd.DataFrame(columns)

    def to_dict(self) -> dict[str, Any]:
        """Counts, column roles, dropped rows and warnings.

        >>> dropped = rc.load("shop:2000").to_dict()["dropped"]
        """
        return self.summary.to_dict()

    def __repr__(self) -> str:
        return f"<Dataset {self.summary.name}: {self.summary.size_text}>"


def content_key(
    catalogue: Catalogue, coded: pd.DataFrame, meaning: str, order_ids: pd.Series
) -> str:
    """`meaning` is whatever else decides how the rows are used."""
    digest = hashlib.sha256((catalogue.without_titles().to_json() + meaning).encode())
    for name, column in coded.items():
        digest.update(str(name).encode())
        digest.update(np.ascontiguousarray(column).data)
    for start in range(0, len(order_ids), IDS_AT_ONCE):
        digest.update(json.dumps(order_ids.iloc[start : start + IDS_AT_ONCE].tolist()).encode())
    return digest.hexdigest()[:16]
