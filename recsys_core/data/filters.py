"""Merge repeats and drop the rows that the options leave out. Every one is counted."""

import numpy as np
import pandas as pd

from recsys_core.data.reading.options import ReadOptions
from recsys_core.data.reading.values import SIDES, Rows


def merge_repeats(rows: Rows, context: list[str]) -> None:
    """Keep the latest of a user's rows for an item, so that none leaks across a split."""
    pairs = _pairs(rows)
    pairs.sort()
    repeated = pairs[1:][pairs[1:] == pairs[:-1]]
    del pairs
    if not len(repeated):
        return
    positions = pd.Series(_pairs(rows), copy=False).isin(repeated).to_numpy().nonzero()[0]
    repeats = pd.DataFrame(
        {name: column[positions] for name, column in rows.columns.items()}, positions
    )
    # With given files the earliest part wins, and nothing of a later part is added to it.
    order = {name: name == "time" for name in ("part", "time") if name in repeats}
    repeats = repeats.sort_values(
        [*order], ascending=[*order.values()], na_position="first", kind="stable"
    )
    same = [*SIDES, *context]
    if rows.value_kind == "counts":
        totals = repeats.groupby([*same, *({"part"} & order.keys())])["rating"].transform("sum")
        rows.columns["rating"][repeats.index] = totals
    earlier = repeats.duplicated(same, keep="last")
    merged = np.zeros(len(rows.kept), bool)
    merged[repeats.index[earlier]] = True
    rows.drop("repeat merged", merged)
    if apart := repeats[~earlier].duplicated([*SIDES]).sum():
        rows.notes.warn(
            f"{apart:,} rows repeat a user and an item in another context. They are kept, so "
            "a pair can be both trained and tested on."
        )


def _pairs(rows: Rows) -> np.ndarray:
    """One number for each user and item, and a different one for each dropped row."""
    items, dropped = len(rows.ids["item"]), (~rows.kept).nonzero()[0]
    possible = len(rows.ids["user"]) * items
    # Narrow numbers take half the memory, and sort faster.
    pairs = rows.columns["user"].astype(np.min_scalar_type(possible + len(dropped)))
    pairs *= items
    np.add(pairs, rows.columns["item"].view(np.uint32), out=pairs, casting="unsafe")
    pairs[dropped] = possible + np.arange(len(dropped))
    return pairs


def filter_rows(rows: Rows, options: ReadOptions) -> None:
    if options.sample_users:
        drawn = np.random.default_rng(0).permutation(_counts(rows, "user").nonzero()[0])
        sampled = np.isin(rows.columns["user"], drawn[: options.sample_users])
        rows.drop("user not in the sample", ~sampled)
    minimums = {"user": options.min_user_interactions, "item": options.min_item_interactions}
    before = None
    while before != (before := rows.kept.sum()):  # dropping users thins items, and back
        for side, minimum in minimums.items():
            if minimum:
                few = _counts(rows, side) < minimum
                rows.drop(f"{side} has too few interactions", few[rows.columns[side]])


def _counts(rows: Rows, side: str) -> np.ndarray:
    return np.bincount(rows.columns[side][rows.kept], minlength=len(rows.ids[side]))


def renumber(rows: Rows) -> None:
    """Number what is left as if the dropped rows had never been there."""
    for name in rows.columns:
        rows.columns[name] = rows.columns[name][rows.kept]
    for side in SIDES:
        used = pd.unique(rows.columns[side])
        codes = np.empty(len(rows.ids[side]), np.int32)
        codes[used] = np.arange(len(used))
        rows.columns[side], rows.ids[side] = codes[rows.columns[side]], rows.ids[side][used]
