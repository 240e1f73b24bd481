"""A click table's rows on their way into a split."""

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Catalogue
from recsys_core.errors import InputError

MIXER = np.uint64(0x9E3779B97F4A7C15)


def in_own_order(rows: pd.DataFrame, catalogue: Catalogue) -> pd.DataFrame:
    """By a hash of their values, so that the order of the file changes nothing.

    They gain `row`, their number in the data, and `unit`, which intervals resample.
    """
    hashes = np.zeros(len(rows), np.uint64)
    for feature in catalogue.features:
        values = np.array(feature.values, float if feature.is_number else object)
        hashes = hashes * MIXER + pd.util.hash_array(values)[rows[feature.name]]
    ties = [rows[name] for name in ("rating", "time", "group") if name in rows]
    order = np.lexsort([*ties, hashes])
    numbers, rows = rows.index[order] + 1, rows.iloc[order].reset_index(drop=True)
    return rows.assign(row=numbers, unit=rows.get("group", np.arange(len(rows))))


def parts_by_group(groups: np.ndarray, seed: int) -> np.ndarray:
    """Whole groups are drawn for validation and for the test, each up to a tenth of the rows."""
    sizes = np.bincount(groups)
    if len(sizes) < 3:
        raise InputError(
            f"A split by group needs three groups or more, and there are {len(sizes)}.",
            "group_column",
        )
    order = np.random.default_rng(seed).permutation(len(sizes))
    part, start = np.zeros(len(sizes), np.int8), 0
    for number in (1, 2):
        rows = sizes[order[start : len(sizes) - 3 + number]].cumsum()
        end = start + 1 + int(np.abs(rows - len(groups) / 10).argmin())
        part[order[start:end]], start = number, end
    return part[groups]


def row_column(names: list[str]) -> str:
    """What the rows' numbers are called beside these columns."""
    name = "row"
    while name in names:
        name += "_"
    return name
