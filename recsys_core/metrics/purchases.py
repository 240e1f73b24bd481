"""The purchases behind held-out rows, which say what a list is worth."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Totals(NamedTuple):
    """All that a part's lists could have anticipated. It is the same for every model."""

    users: int
    items: int  # each user's counted once
    orders: int | None
    value: float | None
    start: float | None  # seconds, of the first purchase and of the last
    end: float | None
    largest: float = 0.0  # the value of one order
    unpriced: float = 0.0  # the share of the purchases


@dataclass(frozen=True, eq=False)
class Purchases:
    """One value for each. Those of one user and item belong to one held-out row."""

    row: np.ndarray
    value: np.ndarray | None = None
    order: np.ndarray | None = None
    is_first: np.ndarray | None = None  # of an item that the user had not bought before this part
    time: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.row)

    def of_rows(self, positions: np.ndarray, rows: int) -> "Purchases":
        """Those of the rows at these positions, which are numbered again in this order."""
        numbers = np.full(rows, -1)
        numbers[positions] = np.arange(len(positions))
        kept = numbers[self.row] >= 0
        columns = {name: each[kept] for name, each in vars(self).items() if each is not None}
        return Purchases(**columns | {"row": numbers[self.row[kept]]})

    def totals(self, users: int) -> Totals:
        orders = None if self.order is None else len(np.unique(self.order))
        value = None if self.value is None else float(self.value.sum())
        times = np.zeros(0) if self.time is None else self.time[~np.isnan(self.time)]
        start, end = (float(times.min()), float(times.max())) if len(times) else (None, None)
        found = Totals(users, len(np.unique(self.row)), orders, value, start, end)
        if self.value is None:
            return found
        by_order = np.bincount(self.row if self.order is None else self.order, self.value)
        return found._replace(
            largest=float(by_order.max()), unpriced=float(np.mean(self.value == 0))
        )
