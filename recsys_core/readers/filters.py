"""Drop the rows that the options leave out, and number the rest. Every one is counted."""

import numpy as np
import pandas as pd

from recsys_core.data.read_options import ReadOptions
from recsys_core.readers.values import SIDES, Rows


def filter_rows(rows: Rows, options: ReadOptions, repeated: np.ndarray) -> None:
    """A minimum counts different items or users, so `repeated` rows add nothing to it."""

    def counts(side: str) -> np.ndarray:
        return np.bincount(rows.columns[side][rows.kept & ~repeated], minlength=len(rows.ids[side]))

    if options.sample_users:
        drawn = np.random.default_rng(0).permutation(counts("user").nonzero()[0])
        sampled = np.isin(rows.columns["user"], drawn[: options.sample_users])
        rows.drop("user not in the sample", ~sampled)
    minimums = {"user": options.min_user_interactions, "item": options.min_item_interactions}
    before = None
    while before != (before := rows.kept.sum()):  # dropping users thins items, and back
        for side, minimum in minimums.items():
            if minimum:
                few = counts(side) < minimum
                rows.drop(f"{side} has too few interactions", few[rows.columns[side]])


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
