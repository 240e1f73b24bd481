"""A user-by-item matrix to one interaction per row."""

import numpy as np
import pyarrow as pa

from recsys_core.cells.column_names import suits
from recsys_core.cells.columns import distinct, is_text, take
from recsys_core.cells.numbers import read_numbers, unrated_number, with_each_mark
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import NONE, ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers.frames import MOST_COLUMNS_OF_BARE_ROWS, layout_question
from recsys_core.readers.headers import has_header
from recsys_core.text.phrases import with_and
from recsys_core.text.reading import Dropped, FileNote

MIN_ITEMS = 3
MOST_COLUMNS_OF_NAMED_ROWS = 30
MOST_RATING_LEVELS = 21
SAMPLE_ROWS = 50
FEWEST_ITEMS_TO_JUDGE, EDGE_COLUMNS = 10, 3


def is_matrix(table: pa.Table, options: ReadOptions) -> bool:
    if options.layout or options.user_column or options.item_column:
        return options.layout == "matrix"
    if not has_header(table):
        if table.num_columns > MOST_COLUMNS_OF_BARE_ROWS and _numbers_in(table) is not None:
            raise layout_question("The table is all numbers and has no header.")
        return False
    label = _label_column(table)
    others = [name for name in table.column_names if name != label]
    # One film may be called Time or Stars; a table of rows has such names for a good part.
    role_names = sum(suits(name, "user", "item", "rating", "time", "count") for name in others)
    if len(others) < MIN_ITEMS or role_names > len(others) / 10:
        return False
    items = _item_columns(table, label)
    numbers = _numbers_in(table.select(items)) if len(items) > 0.7 * len(others) else None
    if numbers is None or not _names_each_row(table[label]):
        return False
    # With neither blanks nor one scale of ratings, it may be rows under names that we don't know.
    if len(others) <= MOST_COLUMNS_OF_NAMED_ROWS and (
        len(np.unique(numbers)) > MOST_RATING_LEVELS and np.isnan(numbers).mean() < 0.1
    ):
        raise layout_question("No column is named as the item.")
    return True


def _label_column(table: pa.Table) -> str:
    """The column that says whose each row is."""
    names = table.column_names
    return next((name for name in (*names[:2], names[-1]) if suits(name, "user")), names[0])


def _names_each_row(column: pa.ChunkedArray) -> bool:
    return len(distinct(column)[1]) >= 0.9 * len(column)


def _item_columns(table: pa.Table, label: str) -> list[str]:
    """Not an index, a total, or a column of words."""
    return [
        name
        for name in table.column_names
        if name != label
        and not suits(name, "total", "unnamed")
        and (
            table.num_columns > MOST_COLUMNS_OF_NAMED_ROWS
            or _numbers_in(table.select([name]), tolerance=0.5) is not None
        )
    ]


def _numbers_in(table: pa.Table, tolerance: float = 0.02) -> np.ndarray | None:
    """A sample of the cells, with NaN for blanks; None unless they are numbers."""
    for numbers, unreadable in with_each_mark(_stacked(table.slice(0, SAMPLE_ROWS))):
        if unreadable.mean() < tolerance:
            return numbers
    return None


def _stacked(table: pa.Table) -> pa.ChunkedArray:
    numeric = not any(is_text(c) or pa.types.is_temporal(c.type) for c in table.columns)
    kind = pa.float64() if numeric else pa.string()
    columns = (column.cast(kind, safe=False) for column in table.columns)
    return pa.chunked_array([chunk for column in columns for chunk in column.chunks], kind)


def unpivot(table: pa.Table, options: ReadOptions, notes: Notes) -> pa.Table:
    label = _label_column(table)
    down, across, cells = pa.chunked_array([np.arange(len(table))]), table.column_names, table
    if not has_header(table):
        across = [str(int(name.split()[1]) - 1) for name in across]
    elif _names_each_row(table[label]) or suits(label, "user", "item"):
        down, across = table[label], _item_columns(table, label)
        cells = table.select(across)
        if left_out := sorted({*table.column_names} - {label, *across}):
            notes.warn(FileNote.NOT_ITEMS(columns=left_out))
    if not across:
        raise InputError("A matrix needs a column of numbers for each item, and this has none.")
    stacked = _stacked(cells)
    numbers, unreadable = read_numbers(stacked, "the matrix", options.decimal)
    examples = [str(cell) for cell in stacked.filter(unreadable)[:3]]
    notes.drop(Dropped.NOT_A_RATING(), unreadable.sum(), examples)
    matrix = numbers.reshape(len(across), len(table)).T
    rated = ~np.isnan(matrix)
    if options.ignored_columns is None:
        _ask_about_edges(matrix, cells.column_names)
    if rated.all() and (options.unrated or "").strip().lower() != NONE:
        for mark in _marks_for_blanks(matrix, unrated_number(options)):
            unrated, word = matrix.astype(np.float32) == mark, f"{mark:g}" if mark else "zero"
            notes.warn(FileNote.MATRIX_MARK(mark=word))
            notes.drop(Dropped.MATRIX_MARK(mark=word), unrated.sum(), [])
            rated &= ~unrated
    if not rated.any():
        raise InputError("The matrix holds no ratings.")
    row, column = rated.nonzero()
    sides = ["user", "item"]
    if suits(label, "item"):
        sides.reverse()
    elif not suits(label, "user"):
        notes.warn(FileNote.MATRIX())
    columns = [take(down, row), pa.array(across).take(column), matrix[rated]]
    return pa.table(columns, names=[*sides, "rating"])


def _marks_for_blanks(matrix: np.ndarray, given: np.float32 | None) -> list[float]:
    """Beside another mark, a zero in the middle of the scale is a rating."""
    levels = np.unique(matrix).astype(np.float32)
    marks = [float(given)] if given and given in levels else []
    is_rating = marks and (levels[levels != given] < 0).any()
    return marks if is_rating or 0 not in levels else [*marks, 0]


def _ask_about_edges(matrix: np.ndarray, names: list[str]) -> None:
    """A count, a sum or an id beside the ratings is off their scale. Its ends may be marks."""
    if len(names) < FEWEST_ITEMS_TO_JUDGE:
        return
    middle = matrix[:, EDGE_COLUMNS:-EDGE_COLUMNS]
    levels, edges = np.unique(middle[np.isfinite(middle)]), []
    for n in [*range(EDGE_COLUMNS), *range(-EDGE_COLUMNS, 0)] if len(levels) > 1 else ():
        own = matrix[np.isfinite(matrix[:, n]), n]
        is_off = ((own < levels[1]) | (own > levels[-2])) & ~np.isin(own, levels)
        if is_off.sum() > max(2, len(own) / 2):
            edges.append(names[n])
    if edges:
        raise InputError(
            f"The values in {with_and([*map(repr, edges)])} are off the scale of the matrix, as a "
            "count's or an id's would be. Which columns, if any, are not items?",
            "ignored_columns",
            [*dict.fromkeys([",".join(edges), *edges, NONE])],
        )
