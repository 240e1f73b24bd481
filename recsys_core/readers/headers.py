"""Find the table in a grid of cells: below any title, under its header if it has one."""

import re
from itertools import count
from statistics import median_low

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_core.cells.column_names import suits
from recsys_core.cells.columns import describe_rows, distinct, filled, holds
from recsys_core.cells.numbers import BLANK_WORDS
from recsys_core.data.notes import Notes
from recsys_core.errors import InputError
from recsys_core.readers.subtotals import find_subtotals
from recsys_core.text.reading import Dropped

ROWS_SEARCHED = 200
FOOTER_ROWS = 6
MOST_FULL_TITLES = 5
MAX_MALFORMED_SHARE = 0.05
ROLES = ("user", "item", "rating", "time", "title", "id")
NUMERIC = re.compile(r"[-+]?[\d.,:/ -]*\d[\d.,:/ TZ+-]*")

Cells = list[str]


def has_header(table: pa.Table) -> bool:
    return not all(re.fullmatch(r"column \d+", name) for name in table.column_names)


def index_column(table: pa.Table) -> str | None:
    """The row numbers that pandas or R wrote, which describe nothing."""
    first = table.column_names[0]
    return first if has_header(table) and suits(first, "unnamed") else None


def is_role_header(row: Cells) -> bool:
    return sum(suits(cell, *ROLES) for cell in row if cell and not NUMERIC.fullmatch(cell)) >= 2


def find_table(grid: pa.Table, name: str, header_row: int | None, notes: Notes) -> pa.Table:
    grid = _without_empty_rows(grid)
    if not len(grid):
        raise InputError(f"{name} is empty.")
    top = _cells(grid.slice(0, ROWS_SEARCHED + (header_row or 0)))
    rows = [[(cell or "").strip() for cell in row] for row in top]
    if header_row is None:
        start, headed = _find_start(rows)
    elif header_row > len(rows):
        raise InputError(f"{name} has only {len(rows)} rows.", "header_row")
    else:
        start, headed = max(0, header_row - 1), header_row > 0
    # A title is no row, but a line as full as the header may well be one.
    least = sum(map(bool, rows[start])) if headed else 0
    above = [n for n in range(start) if sum(map(bool, rows[n])) >= least]
    notes.drop(Dropped.ABOVE_TABLE(), len(above), describe_rows(grid, np.array(above)))
    table = grid.slice(start + headed)
    header = rows[start] if headed else [""] * grid.num_columns
    if headed and len(table):
        width = sum(cell is not None for cell in top[start])
        if _has_row_names(table, width):
            header = ["", *header[:-1]]
        else:
            table = _without_long_rows(table, width, name, notes)
        table = _without_repeated_header(table, header, name, notes)
    table = _without_footer(table, notes)
    subtotals = find_subtotals(table, header)
    notes.drop(Dropped.SUBTOTAL(), subtotals.sum(), describe_rows(table, subtotals.nonzero()[0]))
    table = _keep_rows(table, ~subtotals)
    if not len(table):
        reasons = ", ".join(map(str, notes.dropped))
        apart = f", apart from those left out: {reasons}" if reasons else ""
        raise InputError(f"{name} has a header but no rows{apart}.")
    used = [n for n, column in enumerate(table.columns) if header[n] or filled(column).any()]
    return table.select(used).rename_columns(unique_names([header[n] for n in used]))


def unique_names(header: Cells) -> Cells:
    names: dict[str, None] = {}
    for n, cell in enumerate(header):
        name = first = cell or f"column {n + 1}"
        copies = count(2)
        while name in names:
            name = f"{first} ({next(copies)})"
        names[name] = None
    return [*names]


def drop_malformed(name: str, rows: int, others: int, examples: Cells, notes: Notes) -> None:
    """Their values have slipped into the wrong columns. Many of them mean a wrong reading."""
    if rows > max(1, MAX_MALFORMED_SHARE * others):
        raise InputError(
            f"{rows:,} lines of {name} have more values than the table has columns, such as "
            f"{examples[0]}. Put values that hold the separator in quotation marks, or name "
            "every column."
        )
    notes.drop(Dropped.MALFORMED(), rows, examples)


def _cells(table: pa.Table) -> list[tuple[str | None, ...]]:
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def _without_empty_rows(grid: pa.Table) -> pa.Table:
    used = np.zeros(len(grid), bool)
    for column in grid.columns:
        used |= filled(column)
        if used.all():
            break
    # A line of dashes, as under a header that was copied from a terminal or a document.
    for n, row in enumerate(_cells(grid.slice(0, 10))):
        line = " ".join(filter(None, row))
        used[n] &= bool(line.strip("-=+:| ")) or not re.search("--|==", line)
    return _keep_rows(grid, used)


def _keep_rows(table: pa.Table, kept: np.ndarray) -> pa.Table:
    """Slices share the table's memory, so a few gaps cost no copy."""
    gaps = (~kept).nonzero()[0]
    if len(gaps) > 20:
        return table.filter(kept)
    spans = zip([0, *(gaps + 1)], [*gaps, len(table)], strict=True)
    return pa.concat_tables(table.slice(start, end - start) for start, end in spans)


def _find_start(rows: list[Cells]) -> tuple[int, bool]:
    """The table's first row, and whether that row is a header."""
    widths = [sum(map(bool, row)) for row in rows]
    usual = median_low(widths[len(widths) // 2 :])
    full = [n for n, width in enumerate(widths) if width >= usual]
    start = full[0]
    named = [
        n
        for n in range(min(start + 10, len(rows)))
        if is_role_header(rows[n])
        and widths[n] >= usual - 1
        and not _recurs(rows[n], rows[n + 1 :])
    ]
    if named:
        return _best_named_row(rows, named), True
    for n in full[1 : MOST_FULL_TITLES + 1]:
        if _heads_numbers(rows[n], rows[n + 1 :]):
            titles = [rows[above] for above in full if above < n]
            if not any(_belongs(title, rows[n + 1 :]) for title in titles):
                return n, True
    if usual > 3 and rows[start][:usual] == [str(n) for n in range(usual)]:
        return start + 1, False  # pandas numbers the columns of a table that has no names
    # A matrix's header has an empty corner, and is one cell short of its fullest rows.
    if start and not rows[start - 1][0] and widths[start - 1] == usual - 1 >= 2:
        return start - 1, True
    while start and all(map(NUMERIC.fullmatch, rows[start - 1][:2])):
        start -= 1  # a row of the table, with a blank in it
    first, below = rows[start], rows[start + 1 :]
    if not first[0] and all(row[0] for row in below):
        return start, True
    numeric = [bool(NUMERIC.fullmatch(cell)) for cell in first]
    for n, cell in enumerate(first):
        # In a row that starts with a number, a word such as NA is a value unless it names a role.
        worded = cell and not numeric[n] and (not numeric[0] or suits(cell, *ROLES))
        if worded and _are_numbers(below, n):
            return start, True
    if suits(first[0], *ROLES) and not _recurs(first, below):
        return start, True
    return start, not any(numeric) and not _recurs(first, below) and not _alike(first, below)


def _best_named_row(rows: list[Cells], named: list[int]) -> int:
    """A title may name roles too, as in Customer, All, Date, March. Its header comes next."""

    def roles_in(n: int) -> int:
        return sum(any(suits(cell, role) for cell in rows[n]) for role in ROLES)

    first = named[0]
    unbroken = [
        n for n in named if not any(_belongs(row, rows[n + 1 :]) for row in rows[first + 1 : n])
    ]
    names_both = all(any(suits(cell, side) for cell in rows[first]) for side in ("user", "item"))
    if names_both and not any(map(NUMERIC.fullmatch, rows[first])):
        return first
    return max(
        reversed(unbroken), key=lambda n: (roles_in(n), rows[n] != rows[first] or n == first)
    )


def _heads_numbers(row: Cells, below: list[Cells]) -> bool:
    """Whether it is all words that never come again, and one stands over a column of numbers."""
    if len(below) < 3 or any(map(NUMERIC.fullmatch, row)) or _recurs(row, below):
        return False
    worded = (n for n, cell in enumerate(row) if cell.lower() not in BLANK_WORDS)
    return any(_are_numbers(below, n) for n in worded)


def _are_numbers(rows: list[Cells], place: int) -> bool:
    column = [row[place] for row in rows if row[place]]
    return bool(column) and all(map(NUMERIC.fullmatch, column))


def _belongs(row: Cells, body: list[Cells]) -> bool:
    """Whether it has numbers where the body's rows do, and shares a value with them."""
    shapes = {tuple(bool(NUMERIC.fullmatch(cell)) for cell in other) for other in body}
    return tuple(bool(NUMERIC.fullmatch(cell)) for cell in row) in shapes and _recurs(row, body)


def _recurs(row: Cells, below: list[Cells]) -> bool:
    """Whether one of its cells comes again in its column, other than in a header."""
    others = [other for other in below if other != row and not _is_other_header(other)]
    return any(cell and cell == other[n] for n, cell in enumerate(row) for other in others)


def _alike(row: Cells, below: list[Cells]) -> bool:
    """Whether it holds numbered ids, such as u17, as the rows below it do."""
    return all(re.search(r"\d", cells[0]) for cells in [row, *below])


def _has_row_names(table: pa.Table, width: int) -> bool:
    """R starts each row with a name of its own, and gives that column no place in the header."""
    if width >= table.num_columns or not filled(table[width]).mean() > 0.5:
        return False
    return not table[width].null_count and len(distinct(table[0])[1]) == len(table) > 2


def _without_long_rows(table: pa.Table, width: int, name: str, notes: Notes) -> pa.Table:
    long = np.zeros(len(table), bool)
    for column in table.columns[width:]:
        long |= filled(column)
    rows = long.nonzero()[0]
    drop_malformed(name, len(rows), len(table) - len(rows), describe_rows(table, rows), notes)
    return _keep_rows(table, ~long)


def _without_repeated_header(table: pa.Table, header: Cells, name: str, notes: Notes) -> pa.Table:
    """Exports that were joined end to end repeat it. Another header starts another table."""
    names = [cell.lower() for cell in header]
    known = pa.array([cell for cell in names if cell], pa.string())
    first = table[next((n for n, cell in enumerate(names) if cell), 0)]
    repeated = holds(
        first, lambda cells: pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), known)
    )
    positions = repeated.nonzero()[0]
    for position, cells in zip(positions, _cells(table.filter(repeated)), strict=True):
        row = [(cell or "").strip().lower() for cell in cells]
        repeated[position] = row == names
        if row != names and _is_other_header(row):
            raise InputError(
                f"{name} holds a second table, under {', '.join(filter(None, row))}. Save each "
                "table as a file of its own, or give them the same columns."
            )
    rows = repeated.nonzero()[0]
    notes.drop(Dropped.REPEATED_HEADER(), len(rows), describe_rows(table, rows))
    return _keep_rows(table, ~repeated)


def _is_other_header(row: Cells) -> bool:
    return not any(map(NUMERIC.fullmatch, row)) and is_role_header(row)


def _without_footer(table: pa.Table, notes: Notes) -> pa.Table:
    """Without the totals and the notes at its end."""
    end = len(table)
    while end > max(1, len(table) - FOOTER_ROWS) and _is_footer(table, end - 1):
        end -= 1
    footer = np.arange(end, len(table))
    notes.drop(Dropped.BELOW_TABLE(), len(footer), describe_rows(table, footer))
    return table.slice(0, end)


def _is_footer(table: pa.Table, position: int) -> bool:
    row = [(cell or "").strip() for cell in _cells(table.slice(position, 1))[0]]
    place, label = next((n, cell) for n, cell in enumerate(row) if cell)
    column = table[place]
    above = distinct(column.slice(0, min(ROWS_SEARCHED, position // 2 + 1)))[1]
    # Words under a column of numbered ids, or words alone on their line.
    worded = not NUMERIC.fullmatch(label) and bool(re.search(r"[\s:#`]", label))
    ends_early = table.num_columns > 1 and table[1][position].as_py() is None
    alone = ends_early and sum(map(bool, row)) == 1
    is_note = worded and (alone or above.str.fullmatch(r"\S*\d").all())
    if not is_note and not suits(label, "total"):
        return False
    return holds(column, lambda cells: pc.equal(pc.utf8_trim_whitespace(cells), label)).sum() == 1
