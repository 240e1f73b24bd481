"""One sheet of a workbook to a table of text cells."""

import zipfile
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from recsys_core.cells import limits
from recsys_core.cells.column_names import suits
from recsys_core.errors import InputError
from recsys_core.readers.headers import find_table
from recsys_core.readers.reader import File, Reader
from recsys_core.text.reading import FileNote


def read(file: File) -> pa.Table:
    """The sheet of interactions or, with a `side`, the sheet that describes users or items."""
    path, sheet, side, notes = file.path, file.options.sheet, file.side, file.notes
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            limits.check_size(path.name, sum(member.file_size for member in archive.infolist()))
    try:
        with CalamineWorkbook.from_path(path) as book:
            if sheet is not None and sheet not in book.sheet_names:
                raise InputError(f"{path.name} has no sheet {sheet!r}.", "sheet", book.sheet_names)
            names = [sheet] if sheet else book.sheet_names
            sheets = {name: rows for name in names if (rows := _rows(book.get_sheet_by_name(name)))}
    except CalamineError as error:
        raise InputError(
            f"{path.name} is damaged, has a password, or is no workbook ({error}). If it is "
            "text, end its name with .csv."
        ) from error
    if len(sheets) > 1:
        wanted = {side} if side else {"user", "item"}
        likely = [name for name, rows in sheets.items() if _sides_named(rows) == wanted]
        if len(likely) != 1:
            held = f"{side}s" if side else "ratings"
            raise InputError(f"Which sheet of {path.name} has the {held}?", "sheet", [*sheets])
        notes.warn(FileNote.SHEET(sheets=len(sheets), file=path.name, sheet=likely[0]))
        sheets = {likely[0]: sheets[likely[0]]}
    rows = next(iter(sheets.values()), [])
    limits.check_shape(path.name, len(rows) - 1, len(rows[0]) if rows else 0)
    columns = [pa.array(map(_cell_text, cells), pa.string()) for cells in zip(*rows, strict=True)]
    grid = pa.table(columns, names=[f"column {n + 1}" for n in range(len(columns))])
    return find_table(grid, path.name, file.options.header_row, notes)


def _rows(sheet: CalamineSheet) -> list[list[Any]]:
    """A cell merged downwards, as a user's id beside their rows, stands in each of them."""
    rows = sheet.to_python(skip_empty_area=False) if sheet.height else []
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows


def _sides_named(rows: list[list[Any]]) -> set[str]:
    """Which of user and item the likeliest header names."""
    named = (
        {side for side in ("user", "item") for cell in row if suits(str(cell), side)}
        for row in rows[:20]
    )
    return max(named, key=len)


def _cell_text(cell: Any) -> str:
    if not isinstance(cell, float):
        return str(cell)
    if abs(cell) >= 1e15:  # a workbook keeps 15 digits, so the rest must not pass for an id's
        return f"{cell:.15E}"
    # A number's text must not look like thousands, as 1.234 would.
    text = str(int(cell)) if cell.is_integer() else repr(cell)
    return text + "0" if text[-4:-3] == "." and "e" not in text else text


READER = Reader("Excel", read, (".xlsx", ".xls", ".ods"), rare_suffixes=(".xlsm", ".xlsb"))
