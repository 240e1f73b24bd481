"""A cleaned data set: interactions as integer codes, and what the codes stand for."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Feature:
    """One value for each user, each item, or each distinct value of a context column."""

    side: str  # user, item or context
    column: str
    kind: str  # categorical, multi-valued (joined by "|") or numeric
    values: list[Any]  # None where missing

    @property
    def name(self) -> str:
        return f"{self.side}.{self.column}"


@dataclass(frozen=True, eq=False)
class Catalogue:
    """The user's own ids, titles and features, each listed in the order of their codes."""

    user_ids: list[str]
    item_ids: list[str]
    titles: list[str]
    features: list[Feature]

    @cached_property
    def user_codes(self) -> dict[str, int]:
        return {user: code for code, user in enumerate(self.user_ids)}

    @cached_property
    def item_codes(self) -> dict[str, int]:
        return {item: code for code, item in enumerate(self.item_ids)}

    @property
    def key_columns(self) -> list[str]:
        """The columns of codes that say which row of each list an interaction refers to."""
        return ["user", "item", *(f.name for f in self.features if f.side == "context")]

    def key_column(self, feature: Feature) -> int:
        return self.key_columns.index(feature.name if feature.side == "context" else feature.side)

    def to_json(self) -> str:
        lists = {"user_ids": self.user_ids, "item_ids": self.item_ids, "titles": self.titles}
        return json.dumps(lists | {"features": [vars(feature) for feature in self.features]})

    @classmethod
    def from_json(cls, text: str | bytes) -> "Catalogue":
        stored = json.loads(text)
        return cls(**stored | {"features": [Feature(**feature) for feature in stored["features"]]})


@dataclass
class Notes:
    """What was understood, assumed and left out on the way in."""

    columns: dict[str, str] = field(default_factory=dict)
    dropped: dict[str, int] = field(default_factory=dict)
    examples: dict[str, list[str]] = field(default_factory=dict)
    matched: dict[str, float] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    credit: str = ""

    def drop(self, reason: str, count: int, examples: list[str]) -> None:
        if count:
            self.dropped[reason] = self.dropped.get(reason, 0) + int(count)
            self.examples[reason] = (self.examples.get(reason, []) + examples)[:3]

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)


@dataclass(frozen=True)
class Summary:
    """The facts about a data set that are needed without its rows."""

    key: str
    name: str
    rows: int
    users: int
    items: int
    value_kind: str  # stars, binary, counts or none
    rating_mean: float | None
    rating_range: list[float]
    like_threshold: float | None
    has_time: bool
    has_given_split: bool
    features: dict[str, str]  # name: kind
    telltale_features: list[str]
    source: dict[str, Any]  # the arguments of `load` that give this data set again
    notes: Notes

    def to_dict(self) -> dict[str, Any]:
        """What `recsys inspect --json` prints."""
        shown = ("name", "rows", "users", "items", "rating_mean", "value_kind", "features")
        return {name: getattr(self, name) for name in shown} | vars(self.notes)


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Interactions ready to be split and trained on. Made by `load`."""

    summary: Summary
    catalogue: Catalogue
    coded: pd.DataFrame  # the catalogue's key columns, and any of rating, time and part

    def to_frame(self) -> pd.DataFrame:
        """The cleaned interactions, in the user's own ids."""
        catalogue = self.catalogue
        frame = pd.DataFrame(
            {
                "user": pd.Index(catalogue.user_ids).take(self.coded["user"]),
                "item": pd.Index(catalogue.item_ids).take(self.coded["item"]),
            }
        )
        if "rating" in self.coded:
            frame["rating"] = self.coded["rating"]
        if "time" in self.coded:
            frame["time"] = pd.to_datetime((self.coded["time"] * 1e6).round(), unit="us")
        for feature in catalogue.features:
            if feature.side == "context":
                frame[feature.name] = pd.Index(feature.values).take(self.coded[feature.name])
        return frame

    def to_dict(self) -> dict[str, Any]:
        """Counts, column roles, dropped rows and warnings."""
        return self.summary.to_dict()

    def __repr__(self) -> str:
        about = self.summary
        counts = f"{about.rows:,} rows, {about.users:,} users, {about.items:,} items"
        return f"<Dataset {about.name}: {counts}>"


def content_key(catalogue: Catalogue, coded: pd.DataFrame, value_kind: str) -> str:
    digest = hashlib.sha256((catalogue.to_json() + value_kind).encode())
    for name, column in coded.items():
        digest.update(str(name).encode())
        digest.update(np.ascontiguousarray(column).data)
    return digest.hexdigest()[:16]
