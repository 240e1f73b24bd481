"""The rows while they are read: their roles, which are kept, and how their ids are numbered."""

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.cells.columns import describe_rows
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError
from recsys_core.text.finding import Finding
from recsys_core.text.reading import Dropped

SIDES = ("user", "item")
# A column with one of these roles is still free to be a count, a feature or context.
PURCHASE_ROLES = ("price", "quantity", "amount", "currency", "order id")


class Rows:
    """A table, and what the stages of reading have made of it so far."""

    def __init__(self, table: pa.Table, options: ReadOptions, notes: Notes) -> None:
        self.table, self.options, self.notes = table, options, notes
        self.roles = notes.columns
        self.kept = np.ones(len(table), bool)
        self.layout: str | None = None  # where it was given, or told from the text
        self.part: np.ndarray | None = None  # of a given split: 0 training, 1 validation, 2 test
        self.side_tables: dict[str, pa.Table] = {}  # which describe the user or the item
        self.columns: dict[str, np.ndarray] = {}  # parsed
        self.ids: dict[str, pd.Index] = {}
        self.value_kind = "none"
        self.event_weights: dict[str, float] = {}
        self.order_ids = pd.Series(dtype="str")  # by code
        self.currency = ""
        self.has_own_prices = False  # be they of any use or not

    @property
    def free(self) -> list[str]:
        """The columns that have no role, or only one of PURCHASE_ROLES."""
        taken = {name for role, name in self.roles.items() if role not in PURCHASE_ROLES}
        return [name for name in self.table.column_names if name not in taken]

    def drop(self, reason: Finding, mask: np.ndarray) -> None:
        positions = (mask & self.kept).nonzero()[0]
        self.notes.drop(reason, len(positions), describe_rows(self.table, positions))
        self.kept[positions] = False
        if not self.kept.any():
            reasons = ", ".join(f"{why}: {count:,}" for why, count in self.notes.dropped.items())
            raise InputError(f"No row is left ({reasons}).")


def filter_rows(rows: Rows, repeated: np.ndarray) -> None:
    """A minimum counts different items or users, so `repeated` rows add nothing to it."""
    options = rows.options

    def counts(side: str) -> np.ndarray:
        return np.bincount(rows.columns[side][rows.kept & ~repeated], minlength=len(rows.ids[side]))

    if options.sample_users:
        drawn = np.random.default_rng(0).permutation(counts("user").nonzero()[0])
        sampled = np.isin(rows.columns["user"], drawn[: options.sample_users])
        rows.drop(Dropped.NOT_SAMPLED(), ~sampled)
    minimums = {"user": options.min_user_interactions, "item": options.min_item_interactions}
    before = None
    while before != (before := rows.kept.sum()):  # dropping users thins items, and back
        for side, minimum in minimums.items():
            if minimum:
                few = counts(side) < minimum
                rows.drop(Dropped.TOO_FEW(side=side), few[rows.columns[side]])


def sort_ids(rows: Rows) -> None:
    """So that no code depends on the order of the rows, or on which rows come later."""
    for side in SIDES:
        _recode(rows, side, rows.ids[side].argsort())


def renumber(rows: Rows, by_id: bool) -> None:
    """Number what is left as if the dropped rows had never been there."""
    for name in rows.columns:
        rows.columns[name] = rows.columns[name][rows.kept]
    for side in SIDES:
        used = pd.unique(rows.columns[side])
        _recode(rows, side, np.sort(used) if by_id else used)


def _recode(rows: Rows, side: str, order: np.ndarray) -> None:
    codes = np.zeros(len(rows.ids[side]), np.int32)
    codes[order] = np.arange(len(order))
    rows.columns[side], rows.ids[side] = codes[rows.columns[side]], rows.ids[side][order]
