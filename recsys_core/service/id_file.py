"""Reads a file of item ids, as people save one."""

import csv
import io
import json
from collections.abc import Container
from pathlib import Path

from recsys_core.cells.column_names import closeness, column_called, plain
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers.reader import File
from recsys_core.readers.text_files import read_text_blocks
from recsys_core.serving.lookup import as_id, split_ids

MOST_CHARACTERS = 50_000_000
SEPARATORS = ",;\t|"
FORMS = "Write one id on each line, or a CSV file whose header calls the ids' column item."


def read_ids(path: Path, known: Container[str], item_column: str | None) -> frozenset[str]:
    """One a line or between commas, a JSON list, or one column of a table."""
    text = _text(path).lstrip("\n")
    first = text.partition("\n")[0]
    if first.lstrip().startswith(("[", "{")) and first not in known:
        return _from_json(text, path)
    separator = max(SEPARATORS, key=first.count)
    try:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        header = [] if first in known else next(reader, [])
        if (place := _named_place(header, known, item_column)) is not None:
            return _column(list(reader), place)
        has_columns = len(header) > 1 and not any(line in known for line in text.splitlines())
        if not has_columns:
            return frozenset(split_ids([text], known))
        return _without_heading([header, *filter(None, reader)], known, path)
    except csv.Error as error:
        raise InputError(f"{path} cannot be read: {error}. {FORMS}") from None


def _text(path: Path) -> str:
    blocks, size = [], 0
    try:
        for block in read_text_blocks(File(path, ReadOptions()), in_lines=False):
            blocks.append(block)
            if (size := size + len(block)) > MOST_CHARACTERS:
                raise InputError(f"{path} is over the limit of {MOST_CHARACTERS:,} characters.")
    except InputError as error:
        if error.option:  # which no flag of the service sets
            raise InputError(f"{path} is not a text file. {FORMS}") from None
        raise
    return "".join(blocks)


def _from_json(text: str, path: Path) -> frozenset[str]:
    try:
        ids = json.loads(text)
    except (ValueError, RecursionError):
        ids = None
    if not isinstance(ids, list) or not all(isinstance(each, str | int) for each in ids):
        raise InputError(f"{path} starts as JSON does, and is no whole list of ids. {FORMS}")
    return frozenset(map(str, ids))


def _named_place(header: list[str], known: Container[str], item_column: str | None) -> int | None:
    """By the training data's name for the ids, or else a usual one. A title is no id."""
    if any(as_id(cell, known) in known for cell in header):
        return None
    own = column_called(header, item_column) if item_column else None
    usual = [[name for name in header if closeness(name, "item") == rank] for rank in (0, 1)]
    bare = [name for name in header if plain(name) == "id"]
    found = [own] if own else usual[0] or usual[1] or bare
    return header.index(found[0]) if len(found) == 1 else None


def _without_heading(rows: list[list[str]], known: Container[str], path: Path) -> frozenset[str]:
    """A table's quantities must not pass for ids, or items in stock would be left out."""
    cells = [cell for row in rows for cell in row if cell.strip()]
    if len(rows) == 1 or len(rows[0]) != len(rows[1]):
        return frozenset(cells)
    places = {n for row in rows for n, cell in enumerate(row) if as_id(cell, known) in known}
    if len(places) == 1:
        return _column(rows, places.pop())
    if places and any(as_id(cell, known).isdecimal() for cell in cells):
        raise InputError(f"{path} is a table, and no heading tells which column has ids. {FORMS}")
    return frozenset(cells)


def _column(rows: list[list[str]], place: int) -> frozenset[str]:
    return frozenset(row[place] for row in rows if len(row) > place and row[place].strip())
