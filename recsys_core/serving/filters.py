"""Which items a list may hold: `only`, `without`, and `where` and `at_most` on item columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Catalogue, Feature
from recsys_core.errors import InputError
from recsys_core.serving import lookup
from recsys_core.serving.number_ranges import RANGE_MARK, Numbers
from recsys_core.splits.split import UNKNOWN
from recsys_core.text.finding import Finding
from recsys_core.text.serving import ListNote

MOST_EXAMPLES = 20


@dataclass(frozen=True)
class ItemColumn:
    """One column of the item table, ready to be searched."""

    feature: Feature
    numbers: np.ndarray  # [items], if it holds numbers
    items: dict[str, np.ndarray]  # the items that have each category

    @classmethod
    def of(cls, feature: Feature) -> "ItemColumn":
        if feature.is_number:
            return cls(feature, np.array(feature.values, float), {})
        cells = pd.Series(feature.values, dtype="str")
        cells = cells.str.split("|").explode() if feature.is_list else cells
        places = cells.groupby(cells.to_numpy()).indices
        items = {str(value): cells.index.to_numpy()[places[value]] for value in places}
        # A column of a few different numbers is loaded as categories, and still has ranges.
        numbers = pd.to_numeric(pd.Series(feature.values, dtype="str"), errors="coerce")
        are_numbers = numbers.count() == cells.count()
        return cls(feature, numbers.to_numpy(float) if are_numbers else np.zeros(0), items)

    def reads_numbers(self, text: str) -> bool:
        """Or else it takes the text for a category."""
        return len(self.numbers) > 0 and (not self.items or RANGE_MARK in text)

    def matches(self, wanted: Any) -> np.ndarray:
        """bool [items]: those with this value, or with any of these."""
        found = np.zeros(len(self.feature.values), bool)
        for value in lookup.as_list(wanted):
            if self.reads_numbers(str(value)):
                found |= Numbers(self.feature.column, self.numbers).matches(str(value))
            else:
                found[self._having(value)] = True
        return found

    def _having(self, value: Any) -> np.ndarray:
        text = lookup.as_id(value, self.items)
        names = [text] if text in self.items else []
        names = names or [name for name in self.items if name.casefold() == text.casefold()]
        if not names:
            hint = " A range needs a column of numbers." if RANGE_MARK in text else ""
            raise InputError(
                f"No item's {self.feature.column!r} is {value!r}.{hint} Its values include: "
                f"{', '.join(list(self.items)[:MOST_EXAMPLES])}."
            )
        return np.concatenate([self.items[name] for name in names])


def item_columns(catalogue: Catalogue) -> dict[str, ItemColumn]:
    features = (f for f in catalogue.features if f.side == "item" and not f.is_text)
    return {feature.column: ItemColumn.of(feature) for feature in features}


@dataclass(frozen=True)
class Filter:
    only: Any = None
    without: Any = None
    where: Mapping[str, Any] | None = None
    at_most: Mapping[str, Any] | None = None
    passing: np.ndarray | None = None  # bool [every item]: a long `without`, looked up beforehand

    @property
    def is_set(self) -> bool:
        return any(each is not None for each in vars(self).values())

    def allows(
        self, catalogue: Catalogue, columns: Mapping[str, ItemColumn]
    ) -> tuple[np.ndarray, list[Finding]]:
        """bool [items], and warnings. A stock list may well hold ids that were never sold."""
        allowed, warnings = np.ones(len(catalogue.item_ids), bool), []
        if self.passing is not None:
            allowed &= self.passing
        for name, given, is_wanted in ("only", self.only, True), ("without", self.without, False):
            if given is not None:
                ids, codes = lookup.find(given, catalogue.item_codes)
                if unknown := list(dict.fromkeys(ids[codes == UNKNOWN])):
                    missing = lookup.no_such_items(unknown, catalogue)
                    warnings.append(ListNote.OF_FILTER(name=name, missing=missing))
                named = np.zeros(len(allowed), bool)
                named[codes[codes != UNKNOWN]] = True
                allowed &= named == is_wanted
        if self.where is not None and not isinstance(self.where, Mapping):
            raise InputError("where must map item columns to values, such as {'genre': 'Drama'}.")
        for name, wanted in (self.where or {}).items():
            allowed &= _column(str(name), columns).matches(wanted)
        return allowed, warnings


def _column(name: str, columns: Mapping[str, ItemColumn]) -> ItemColumn:
    if found := lookup.feature_called(name, [column.feature for column in columns.values()]):
        return columns[found.column]
    if not columns:
        raise InputError(
            f"There is no item column called {name!r}: this model's data had none. Load the data "
            "with an item table, or give ids to only or without."
        )
    raise InputError(
        f"There is no item column called {name!r}. It has: {', '.join(columns)}. For a column that "
        "loading left out, give ids to only or without."
    )
