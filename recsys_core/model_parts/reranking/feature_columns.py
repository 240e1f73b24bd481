"""The columns that come from features. Text reaches the trees through a model's scores instead."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recsys_core.splits.encoding import Encoding, Field
from recsys_core.splits.split import ITEM

ITEM_BITS = 32


def plain_features(encoding: Encoding) -> list[Field]:
    return [field for field in encoding.fields[ITEM + 1 :] if not field.texts]


def is_category(field: Field) -> bool:
    return field.row_count > 1


def values_of(field: Field, keys: np.ndarray) -> np.ndarray:
    """A number's standard score, or the code of a category. A list gives its commonest."""
    codes = keys[:, field.key_column]
    if not is_category(field):
        return field.weight[codes, 0]
    return np.where(field.weight[codes, 0] != 0, field.index[codes, 0] - field.first_row, np.nan)


@dataclass(frozen=True, eq=False)
class GroupSales:
    """Each item's share of the events of a group: the users, or the contexts, of one category.

    A user's own category is the same all down their list, so trees seldom find a use for it.
    """

    pairs: np.ndarray  # int64, rising: the category's table row, and the item
    shares: np.ndarray

    @classmethod
    def of(cls, encoding: Encoding, keys: np.ndarray, weights: np.ndarray) -> Self:
        numbers = _numbers(encoding, keys)
        pairs, pair = np.unique(numbers.ravel(), return_inverse=True)
        counts = np.bincount(pair, np.tile(weights, len(numbers)))
        groups = pairs >> ITEM_BITS
        return cls(pairs, (counts / np.bincount(groups, counts)[groups]).astype(np.float32))

    def columns(self, encoding: Encoding, keys: np.ndarray) -> np.ndarray:
        """[groupings, rows]."""
        numbers = _numbers(encoding, keys)
        places = np.searchsorted(self.pairs, numbers).clip(max=len(self.pairs) - 1)
        return self.shares[places] * (self.pairs[places] == numbers)


def _numbers(encoding: Encoding, keys: np.ndarray) -> np.ndarray:
    fields = [f for f in plain_features(encoding) if f.key_column != ITEM and is_category(f)]
    rows = np.array([f.index[keys[:, f.key_column], 0] for f in fields], np.int64)
    return rows.reshape(len(fields), len(keys)) << ITEM_BITS | keys[:, ITEM]
