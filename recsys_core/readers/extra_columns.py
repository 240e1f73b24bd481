"""Whether a column with no role describes the user, the item or the context."""

import numpy as np
import pyarrow as pa

from recsys_core.cells import limits
from recsys_core.cells.column_names import find_column
from recsys_core.cells.columns import distinct, take
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers.features import MOST_LEVELS_OF_GUESSED_CONTEXT
from recsys_core.readers.values import Rows
from recsys_core.text.phrases import listed

SAMPLE_ROWS = 500_000
STEADY_SHARE = 0.98


def assign_sides(rows: Rows, options: ReadOptions) -> dict[str, list[str]]:
    """The columns that describe the user, the item and the context. The rest are left out."""
    names, chosen = rows.table.column_names, options.context_columns
    context = [find_column(names, name, "context_columns") for name in chosen or ()]
    if clash := set(context) & set(rows.roles.values()):
        raise InputError(f"The column {clash.pop()!r} is given two roles.", "context_columns")
    if "title" in rows.roles and not options.title_column:
        _check_titles(rows)
    others = [name for name in names if name not in (*rows.roles.values(), *context)]
    unused = others[limits.MAX_FEATURES :]
    sides: dict[str, list[str]] = {"user": [], "item": [], "context": context}
    for name in others[: limits.MAX_FEATURES]:
        side = _side_of(*_sample(rows, name))
        if side and (side != "context" or chosen is None):
            sides[side].append(name)
        else:
            unused.append(name)
    if unused:
        rows.notes.warn(f"Not used: {listed(unused)}. Any column can be chosen as context.")
    return sides


def _sample(rows: Rows, name: str) -> tuple[pa.ChunkedArray, np.ndarray, np.ndarray]:
    """A column's cells in some of the kept rows, with their users and items."""
    some, step = np.zeros_like(rows.kept), len(rows.kept) // SAMPLE_ROWS + 1
    some[rows.kept.argmax() :: step] = True
    some &= rows.kept
    return rows.table[name].filter(some), rows.columns["user"][some], rows.columns["item"][some]


def _check_titles(rows: Rows) -> None:
    """A review's title or a customer's name changes among the rows of one item."""
    cells, _, items = _sample(rows, rows.roles["title"])
    if len(np.unique(items)) < len(items) and commonest(cells, items)[1] < 0.5:
        del rows.roles["title"]


def _side_of(column: pa.ChunkedArray, users: np.ndarray, items: np.ndarray) -> str | None:
    """Whom an extra column of the interactions describes, if that is plain to see."""
    for side, owners in ("item", items), ("user", users):
        values, agreement = commonest(column, owners)
        if agreement >= STEADY_SHARE and len(distinct(values)[1]) > 1:
            return side
    levels = distinct(column)[1]
    worded = levels.str.contains(r"[^\d\s.,:/-]").any()
    return "context" if worded and 1 < len(levels) <= MOST_LEVELS_OF_GUESSED_CONTEXT else None


def commonest(column: pa.ChunkedArray, owners: np.ndarray) -> tuple[pa.ChunkedArray, float]:
    """Each owner's commonest value, and the share of repeat rows that agree with it."""
    codes, texts = distinct(column)
    pairs, counts = np.unique(owners.astype(np.int64) * len(texts) + codes, return_counts=True)
    owner, code = np.divmod(pairs, len(texts))
    order = np.lexsort((counts, texts.to_numpy(object)[code] != "", owner))
    best = order[np.r_[owner[order][1:] != owner[order][:-1], True]]
    repeat_rows = len(owners) - len(best)
    agreement = (counts[best].sum() - len(best)) / repeat_rows if repeat_rows else 0.0
    first_row = np.unique(codes, return_index=True)[1]
    return take(column, first_row[code[best]]), float(agreement)


def earliest(column: pa.ChunkedArray, owners: np.ndarray, when: np.ndarray) -> pa.ChunkedArray:
    """Each owner's first value, which no later row can change."""
    codes, texts = distinct(column)
    alphabetical = texts.rank(method="dense").to_numpy()[codes]
    order = np.lexsort((alphabetical, np.nan_to_num(when, nan=np.inf), owners))
    return take(column, order[np.diff(owners[order], prepend=-1) != 0])
