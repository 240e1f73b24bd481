"""Reads a file of item ids, as people save one."""

import csv
import io
import json
from collections.abc import Container
from pathlib import Path

from recsys_core.cells.column_names import best_named, column_called, plain
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers.reader import File
from recsys_core.readers.text_files import read_text_blocks
from recsys_core.serving.lookup import as_id, split_ids

MOST_CHARACTERS = 50_000_000
SEPARATORS = ",;\t|"
FORMS = "Write one id on each line, or a CSV file whose header calls the ids' column item."


def read_ids(path: Path, known: Container[str], item_column: str | None) -> frozenset[str]:
    """One a line or between commas, a JSON list, or the item column of a table with a header."""
    text = _text(path)
    first = text.lstrip().partition("\n")[0]
    if first.startswith(("[", "{")) and first not in known:
        return _from_json(text, path)
    separator = max(SEPARATORS, key=first.count)
    try:
        if first not in known and (header := split_row(first, separator)):
            place = _item_place(header, known, item_column)
            if place is not None:
                return _column(text, separator, place)
        lines = [line for line in text.splitlines() if line.strip()]
        ids = split_ids(lines, known)
    except csv.Error as error:
        raise InputError(f"{path} cannot be read: {error}. {FORMS}") from None
    if _has_columns(lines, separator, known):
        raise InputError(f"{path} is a table, and no heading tells which column has ids. {FORMS}")
    return frozenset(ids)


def split_row(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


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


def _item_place(header: list[str], known: Container[str], item_column: str | None) -> int | None:
    if any(as_id(cell, known) in known for cell in header):
        return None
    own = column_called(header, item_column) if item_column else None
    found = [own] if own else best_named(header, "item")
    found = found or [name for name in header if plain(name) == "id"]
    return header.index(found[0]) if len(found) == 1 else None


def _column(text: str, separator: str, place: int) -> frozenset[str]:
    rows = csv.reader(io.StringIO(text.lstrip("\n")), delimiter=separator, skipinitialspace=True)
    next(rows)
    return frozenset(row[place] for row in rows if len(row) > place and row[place].strip())


def _has_columns(lines: list[str], separator: str, known: Container[str]) -> bool:
    """Its quantities and prices would pass for ids, and items in stock would be left out."""
    if len(lines) < 2 or any(line in known for line in lines[:2]):
        return separator != "," and bool(lines) and lines[0] not in known and separator in lines[0]
    return len(split_row(lines[0], separator)) == len(split_row(lines[1], separator)) > 1
