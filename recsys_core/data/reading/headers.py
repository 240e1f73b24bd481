"""Find the table in a grid of cells: below any title, under its header if it has one."""

import re
from collections import Counter
from statistics import median_low

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_core.data.dataset import Notes
from recsys_core.data.reading.names import suits
from recsys_core.data.reading.values import describe_rows
from recsys_core.errors import InputError

ROWS_SEARCHED = 60
ROLES = ("user", "item", "rating", "time", "title", "id")
NUMERIC = re.compile(r"[-+]?[\d.,:/ -]*\d[\d.,:/ TZ+-]*")

Cells = list[str]


def has_header(table: pa.Table) -> bool:
    return not all(re.fullmatch(r"column \d+", name) for name in table.column_names)


def table_in(grid: pa.Table, name: str, header_row: int | None, notes: Notes) -> pa.Table:
    grid = _without_empty_rows(grid)
    if not len(grid):
        raise InputError(f"{name} is empty.")
    top = grid.slice(0, ROWS_SEARCHED + (header_row or 0)).to_pydict().values()
    rows = [[(cell or "").strip() for cell in row] for row in zip(*top, strict=True)]
    if header_row is None:
        start, headed = _find_start(rows)
    elif header_row > len(rows):
        raise InputError(f"{name} has only {len(rows)} rows.", "header_row")
    else:
        start, headed = max(0, header_row - 1), header_row > 0
    if not headed:
        notes.drop("above the table", start, describe_rows(grid, np.arange(start)))
    table = grid.slice(start + headed)
    header = rows[start] if headed else [""] * grid.num_columns
    if not len(table):
        raise InputError(f"{name} has a header but no rows.")
    if headed:
        table = _without_repeated_header(table, header, notes)
    table = _without_total(table, notes)
    used = [n for n, column in enumerate(table.columns) if header[n] or _filled(column).any()]
    return table.select(used).rename_columns(unique_names([header[n] for n in used]))


def unique_names(header: Cells) -> Cells:
    names = [name or f"column {n + 1}" for n, name in enumerate(header)]
    seen: Counter[str] = Counter()
    for n, name in enumerate(names):
        seen[name] += 1
        names[n] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return names


def _filled(column: pa.ChunkedArray) -> np.ndarray:
    return pc.not_equal(pc.utf8_trim_whitespace(column), "").fill_null(False).to_numpy()


def _without_empty_rows(grid: pa.Table) -> pa.Table:
    filled = np.zeros(len(grid), bool)
    for column in grid.columns:
        filled |= _filled(column)
        if filled.all():
            return grid
    return grid.filter(filled)


def _find_start(rows: list[Cells]) -> tuple[int, bool]:
    """The table's first row, and whether that row is a header."""
    widths = [sum(map(bool, row)) for row in rows]
    usual = median_low(widths[len(widths) // 2 :])
    full = [n for n, width in enumerate(widths) if width >= usual]
    for n in range(min(full[0] + 10, len(rows))):
        known = sum(suits(cell, *ROLES) for cell in rows[n] if not NUMERIC.fullmatch(cell))
        if known >= 2 and widths[n] >= usual - 1 and not _recurs(rows[n], rows[n + 1 :]):
            return n, True
    start = full[0]
    # A matrix's header has an empty corner, and is one cell short of its fullest rows.
    if start and not rows[start - 1][0] and widths[start - 1] == usual - 1 >= 2:
        return start - 1, True
    first, below = rows[start], rows[start + 1 :]
    if not first[0] and all(row[0] for row in below):
        return start, True
    numeric = [bool(NUMERIC.fullmatch(cell)) for cell in first]
    for n, cell in enumerate(first):
        column = [row[n] for row in below if row[n]]
        if cell and not numeric[n] and column and all(map(NUMERIC.fullmatch, column)):
            return start, True
    if suits(first[0], *ROLES) and not _recurs(first, below):
        return start, True
    return start, not any(numeric) and not _recurs(first, below) and not _alike(first, below)


def _recurs(row: Cells, below: list[Cells]) -> bool:
    """Whether one of its cells comes again in its column, other than in a copy of the row."""
    others = [other for other in below if other != row]
    return any(cell and cell == other[n] for n, cell in enumerate(row) for other in others)


def _alike(row: Cells, below: list[Cells]) -> bool:
    """Whether it holds numbered ids, such as u17, as the rows below it do."""
    return all(re.search(r"\d", cells[0]) for cells in [row, *below])


def _without_repeated_header(table: pa.Table, header: Cells, notes: Notes) -> pa.Table:
    """Exports that were joined end to end repeat it."""
    repeated = np.ones(len(table), bool)
    for column, name in zip(table.columns, header, strict=True):
        if name and repeated.any():
            repeated &= pc.equal(column, name).fill_null(False).to_numpy()
    notes.drop("repeated header", repeated.sum(), describe_rows(table, repeated.nonzero()[0]))
    return table.filter(~repeated) if repeated.any() else table


def _without_total(table: pa.Table, notes: Notes) -> pa.Table:
    last = len(table) - 1
    if last < 1 or not suits(table[0][last].as_py() or "", "total"):
        return table
    if pc.sum(pc.equal(table[0], table[0][last])).as_py() > 1:
        return table
    notes.drop("total row", 1, describe_rows(table, np.array([last])))
    return table.slice(0, last)
