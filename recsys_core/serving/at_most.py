"""From `at_most`, which names item columns, to the caps that the routine for lists keeps."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from recsys_core.data.dataset import TITLES, Catalogue, Feature
from recsys_core.errors import InputError
from recsys_core.scoring.caps import Cap, LookAlikeCap, ValueCap
from recsys_core.serving import lookup
from recsys_core.splits.look_alikes import NO_VALUE, LookAlikes

MOST_NUMBERS = 50  # a column with more is a measure, such as a price, and sorts nothing into groups
LONGEST_OF_LOOK_ALIKES = 500  # each item is compared with all that are listed before it


@dataclass(frozen=True, eq=False)
class CapColumns:
    """The item columns that a cap may name. Each is indexed when it is first capped, and kept."""

    catalogue: Catalogue
    title_column: str | None = None  # as the data's file calls it
    _indexed: dict[str, Cap] = field(default_factory=dict)

    @cached_property
    def features(self) -> list[Feature]:
        every = self.catalogue.with_every_item.with_titles()
        return [feature for feature in every.features if feature.side == "item"]

    @cached_property
    def usable(self) -> list[Feature]:
        return [each for each in self.features if _number_count(each) <= MOST_NUMBERS]

    def caps(self, at_most: Any, length: int) -> tuple[Cap, ...]:
        """For lists of up to `length`. A limit that none of them could pass gives no cap."""
        if not isinstance(at_most, Mapping):
            raise InputError("at_most must map item columns to limits, such as {'category': 2}.")
        caps = []
        for name, given in at_most.items():
            feature = self._called(str(name))
            cap, limit = self._cap(feature), _limit(str(name), given)
            if limit >= length:
                continue
            if feature.is_text and length > LONGEST_OF_LOOK_ALIKES:
                raise InputError(
                    f"A cap on the text {feature.column!r} is for lists of up to "
                    f"{LONGEST_OF_LOOK_ALIKES} items. Lower k, or cap a column of categories."
                )
            caps.append(replace(cap, limit=limit))
        return tuple(caps)

    def find(self, name: str) -> Feature | None:
        found = lookup.feature_called(name, self.features)
        if not found and self.title_column and self.title_column.casefold() == name.casefold():
            return lookup.feature_called(TITLES, self.features)
        return found

    def _called(self, name: str) -> Feature:
        if found := self.find(name):
            return found
        missing = f"There is no item column called {name!r} to cap"
        if not self.usable:
            raise InputError(
                f"{missing}: this model's data had no categories or titles. Load the data with an "
                "item table."
            )
        raise InputError(f"{missing}. It has: {', '.join(f.column for f in self.usable)}.")

    def _cap(self, feature: Feature) -> Cap:
        if feature.column not in self._indexed:
            if (count := _number_count(feature)) > MOST_NUMBERS:
                raise InputError(
                    f"at_most cannot cap {feature.column!r}: it holds {count:,} different numbers, "
                    f"and more than {MOST_NUMBERS} are not taken for categories. Add a column of "
                    "bands or names to the item table, or give a range to where."
                )
            self._indexed[feature.column] = (
                LookAlikeCap(1, LookAlikes.of_feature(feature).alike)
                if feature.is_text
                else _value_cap(feature, len(self.catalogue.item_ids))
            )
        return self._indexed[feature.column]


def _limit(name: str, given: Any) -> int:
    is_whole = isinstance(given, int | float | np.integer | np.floating) and given % 1 == 0
    if isinstance(given, bool) or not is_whole or given < 1:
        hint = " To leave items out, use without or where." if is_whole and given == 0 else ""
        raise InputError(
            f"at_most needs a whole number, 1 or more, for {name!r}; got {given!r}.{hint}"
        )
    return int(given)


def _number_count(feature: Feature) -> int:
    return pd.Series(feature.values, dtype=float).nunique() if feature.is_number else 0


def _value_cap(feature: Feature, item_count: int) -> ValueCap:
    """Any further items are only in the item table, and this model cannot list them."""
    kinds, cells = pd.factorize(
        np.array(feature.values[:item_count], object), use_na_sentinel=False
    )
    values = pd.Series(cells, dtype="str")
    values = values.str.split("|").explode() if feature.is_list else values
    values = values[values.notna() & ~values.str.lower().isin(NO_VALUE)]
    codes, names = pd.factorize(values)
    shape = len(cells), len(names)
    matrix = sparse.csr_array((np.ones(len(codes), np.float32), (values.index, codes)), shape)
    matrix.sum_duplicates()
    return ValueCap(1, kinds, matrix)
