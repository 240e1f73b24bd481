"""Whether an id column leaves rows anonymous that another column, such as a session, covers."""

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.cells.column_names import suits
from recsys_core.cells.ids import MISSING, folded, read_ids
from recsys_core.cells.numbers import BLANK_WORDS
from recsys_core.data.notes import Notes
from recsys_core.errors import InputError

NOBODY = (
    *BLANK_WORDS,
    *("0", "-1", "anonymous", "anon", "guest", "unknown", "undefined", "(not set)", "(none)"),
    *("<na>", "00000000-0000-0000-0000-000000000000", "ゲスト", "不明", "非会員"),
)
NAMED_AS = {"user": ("user", "visitor"), "item": ("item",)}


def check_stand_ins(table: pa.Table, side: str, name: str, free: list[str], notes: Notes) -> None:
    """Ask if the guessed column `name` would lose most rows, or pool many under one id."""
    others = [other for other in free if suits(other, *NAMED_AS[side])]
    if not others:
        return
    codes, pooled = _read(table[name])
    anonymous = (codes == MISSING) | pooled
    fuller = [other for other in others if anonymous.any() and _covers(table[other], anonymous)]
    if not fuller:
        return
    found = (
        f"{name!r} names no {side} in {anonymous.sum():,} of {len(table):,} rows, where "
        f"{fuller[0]!r} is filled."
    )
    if anonymous.mean() >= 0.5 or pooled.mean() >= 0.1:
        raise InputError(f"{found} Which column is the {side}?", f"{side}_column", [*fuller, name])
    notes.warn(f"{found} To tell those {side}s apart, choose it as the {side} column.")


def _read(column: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's code, and whether it holds a word for nobody. 0 and NA can be real ids too."""
    codes, ids = read_ids(column)
    rows = np.bincount(codes + 1, minlength=len(ids) + 1)[1:]
    worded = folded(pd.Series(ids, dtype="str")).isin(NOBODY).to_numpy()
    is_pool = worded & (rows > 3 * rows[~worded].max(initial=0))
    # Among numbered ids, NA is nobody however few rows it has.
    if ids[~worded].str.contains(r"\d").all():
        is_pool |= worded & ~ids.isin(["0", "-1"])
    return codes, np.append(is_pool, False)[codes]


def _covers(column: pa.ChunkedArray, anonymous: np.ndarray) -> bool:
    codes, pooled = _read(column)
    known = codes[anonymous & (codes != MISSING) & ~pooled]
    return bool(len(known) > anonymous.sum() / 2 and known.min() < known.max())
