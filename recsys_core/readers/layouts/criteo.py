"""Criteo's layout: no header, then a label, 13 counts and 26 hashed categories on each line."""

import re

import pyarrow as pa

from recsys_core.cells.columns import filled
from recsys_core.errors import InputError
from recsys_core.readers.formats.delimited import read_grid
from recsys_core.readers.reader import File, file_errors
from recsys_core.text.reading import Dropped

FIELDS = [*(f"I{n}" for n in range(1, 14)), *(f"C{n}" for n in range(1, 27))]
LINE = re.compile(
    r"([01][\t,;])?((-?\d+(\.0)?)?[\t,;]){13}(([0-9a-f]{8})?[\t,;]){25}([0-9a-f]{8})?"
)


def is_criteo(lines: list[str]) -> bool:
    """Its files for scoring have no label. Under a header, the same rows are an ordinary table."""
    if not lines or re.match(r"\W*[^\W\d]", lines[0]):
        return False
    lines = [re.sub('[" ]', "", line) for line in lines]
    fits = sum(bool(LINE.fullmatch(line) and re.search("[0-9a-f]{8}", line)) for line in lines)
    return fits > len(lines) / 2


def read_criteo(file: File, needs_label: bool = True) -> pa.Table:
    name = file.path.name
    with file_errors(file.path):
        grid = read_grid(file)
    if needs_label and grid.num_columns == len(FIELDS):
        raise InputError(f"{name} has Criteo's fields and no label, so it can only be scored.")
    if grid.num_columns not in (len(FIELDS), len(FIELDS) + 1):
        raise InputError(
            f"{name} has {grid.num_columns} columns, and Criteo's layout has a label and "
            f"{len(FIELDS)} more."
        )
    # A blank value is empty text. Null means that the line ended early, or is empty.
    whole = grid.columns[-1].is_valid().to_numpy()
    short = grid.filter(~whole & filled(grid[0]))
    examples = [f"a line that starts {cell}" for cell in short[0][:3].to_pylist()]
    file.notes.drop(Dropped.MALFORMED(), len(short), examples)
    grid = grid if whole.all() else grid.filter(whole)
    return grid.rename_columns(["label", *FIELDS][-grid.num_columns :])
