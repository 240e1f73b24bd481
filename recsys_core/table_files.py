"""Tables for the user, as Parquet or as CSV that is safe to open in a spreadsheet."""

import codecs
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from recsys_core.errors import InputError
from recsys_core.files import atomically
from recsys_core.outputs import start_of
from recsys_core.text.finding import Finding
from recsys_core.text.serving import ListNote

ROWS_TO_TELL_TYPES = 100
FORMULA_START = re.compile(r"[ \n]*[-+=@\t\r]")
# It has nothing to run, and an apostrophe would keep an id from joining back to its source.
SIGNED_NUMBER = re.compile(r" *[-+][.,]?[0-9][0-9.,]*(?:[eE][-+]?[0-9]+)? *")


def check_table_name(path: Path) -> None:
    """What is there already, as a pipe or a file from mktemp is, may have any name and gets CSV."""
    if path.suffix.lower() not in (".csv", ".parquet") and not path.exists():
        raise InputError(f"The file's name must end in .csv or .parquet; got {path.name!r}.")


def write_table(blocks: Iterable[pd.DataFrame], path: Path) -> list[Finding]:
    """Returns a warning if any cell had to be changed."""
    check_table_name(path)
    with atomically(path) as scratch, scratch.open("wb") as file:
        if path.suffix.lower() != ".parquet":
            return csv_warnings(write_csv(blocks, file))
        _write_parquet(blocks, file)
    return []


def csv_warnings(guarded: Sequence[str], kind: ListNote = ListNote.FORMULA_IN_CSV) -> list[Finding]:
    return [kind(cell=cell[:40]) for cell in guarded[:1]]


def write_csv(blocks: Iterable[pd.DataFrame], file: BinaryIO) -> list[str]:
    """Returns the first cell that it had to guard, if any."""
    guarded: list[str] = []
    for n, block in enumerate(blocks):
        file.write(to_csv(block, header=n == 0))
        guarded = guarded or formulas(block)[:1]
    return guarded


def _write_parquet(blocks: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    tables = (pa.Table.from_pandas(block, preserve_index=False) for block in blocks)
    first = next(tables)
    with pq.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def first_rows(path: Path) -> pd.DataFrame:
    """Of a file in the form that `write_table` gives. Any other has no columns."""
    start = start_of(path)
    with suppress(ValueError, pa.ArrowException), path.open("rb") as file:
        if start.startswith(b"PAR1"):
            table = pq.ParquetFile(file)
            rows = islice(table.iter_batches(ROWS_TO_TELL_TYPES), 1)
            return pa.Table.from_batches(rows, table.schema_arrow).to_pandas()
        if start.startswith(codecs.BOM_UTF8):
            return pd.read_csv(file, nrows=ROWS_TO_TELL_TYPES)
    return pd.DataFrame()


def to_csv(frame: pd.DataFrame, header: bool = True) -> bytes:
    """Text that would run as a formula gets a leading apostrophe. Numbers are left alone."""
    safe = frame.rename(columns=inert)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map(inert)
    # With this line end, text that holds either half of it is quoted and cannot start a new row.
    text = safe.to_csv(index=False, header=header, lineterminator="\r\n")
    # Without the byte-order mark, Excel misreads every letter outside ASCII.
    return text.encode("utf-8-sig" if header else "utf-8")


def inert(value: Any) -> Any:
    looks_like_one = isinstance(value, str) and FORMULA_START.match(value)
    return f"'{value}" if looks_like_one and not SIGNED_NUMBER.fullmatch(value) else value


def formulas(frame: pd.DataFrame) -> list[str]:
    """The cells that `to_csv` changes. It is quick enough to ask each time that a page is drawn."""
    found = [name for name in frame.columns if inert(name) != name]
    for _, cells in frame.select_dtypes(exclude=["number", "bool"]).items():
        if not isinstance(cells.dtype, pd.StringDtype):
            cells = pd.Series([cell for cell in cells if isinstance(cell, str)], dtype="str")
        cells = cells[cells.str.match(FORMULA_START.pattern, na=False)]
        found += cells[~cells.str.fullmatch(SIGNED_NUMBER.pattern)].tolist()
    return found
