"""Numbers and ranges as people type them, where a comma may part two values or mark thousands."""

import math
import re
from dataclasses import dataclass

import numpy as np

from recsys_core.cells.numbers import SPELLINGS
from recsys_core.errors import InputError

RANGE_MARK = ".."
BETWEEN_VALUES = re.compile(r",(?!0\d\d\b)")  # no value starts with a zero and has three digits


@dataclass(frozen=True, eq=False)
class Numbers:
    column: str
    values: np.ndarray  # [items]; NaN where missing

    def matches(self, text: str) -> np.ndarray:
        """bool [items]: those with any of the numbers, or in any of the ranges."""
        parts = [part.strip(" ,") for part in re.split(r",\s+", text)]
        terms = [term for part in filter(None, parts) for term in self._terms(part)]
        return np.any([self._within(term) for term in terms or [text]], axis=0)

    def _terms(self, part: str) -> list[str]:
        """Of the two ways to read its commas, the one that makes sense for these items."""
        apart = [term for term in BETWEEN_VALUES.split(part) if term.strip()]
        if len(apart) == 1 or not all(map(self._makes_sense, apart)):
            is_list = any(math.isnan(end) for end in _ends(part)) and not self._is_fraction(part)
            return apart if is_list else [part]
        largest = np.nanmax(np.abs(self.values), initial=0)
        is_near = all(abs(end) <= largest or math.isinf(end) for end in _ends(part))
        if is_near and self._makes_sense(part):
            raise InputError(
                f"In {self.column!r}, {part!r} could be one value or several. Leave the commas out "
                "of a number, or put a space after a comma that parts two."
            )
        return apart

    @staticmethod
    def _is_fraction(part: str) -> bool:
        ends = part.split(RANGE_MARK, 1)
        return all(re.fullmatch(SPELLINGS["comma"], end.strip()) for end in ends)

    def _makes_sense(self, term: str) -> bool:
        low, high = _ends(term)
        return low <= high and (RANGE_MARK in term or low in self.values)

    def _within(self, term: str) -> np.ndarray:
        low, high = _ends(term)
        if not low <= high:
            hint = " Write a fraction as 9.99, and two values as 9, 99." if "," in term else ""
            raise InputError(
                f"{self.column!r} holds numbers: give one, or a range such as 5..10, 5.. or ..10; "
                f"got {term!r}.{hint}"
            )
        if not self._makes_sense(term):
            raise InputError(
                f"No item's {self.column!r} is {term!r}. Write a range as text: '5..10'."
            )
        return (self.values >= low) & (self.values <= high)


def _ends(term: str) -> tuple[float, float]:
    low, mark, high = (each.strip() for each in term.partition(RANGE_MARK))
    return (_number(low or "-inf"), _number(high or "inf")) if mark else (_number(low),) * 2


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "") if re.fullmatch(SPELLINGS["point"], text) else text)
    except ValueError:
        return math.nan
