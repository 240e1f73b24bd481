"""Tables for the user, as CSV or Parquet."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from recsys_core.errors import InputError
from recsys_core.files import atomically
from recsys_core.outputs import start_of
from recsys_core.spreadsheets import formula_warnings, formulas, to_csv

ROWS_TO_TELL_TYPES = 100


def check_table_name(path: Path) -> None:
    """What is there already, as a pipe or a file from mktemp is, may have any name and gets CSV."""
    if path.suffix.lower() not in (".csv", ".parquet") and not path.exists():
        raise InputError(f"The file's name must end in .csv or .parquet; got {path.name!r}.")


def write_table(blocks: Iterable[pd.DataFrame], path: Path) -> list[str]:
    """Returns a warning if any cell had to be changed."""
    check_table_name(path)
    with atomically(path) as scratch, scratch.open("wb") as file:
        if path.suffix.lower() != ".parquet":
            return csv_warnings(write_csv(blocks, file))
        _write_parquet(iter(blocks), file)
    return []


def csv_warnings(guarded: Sequence[str]) -> list[str]:
    return [f"{text} Parquet keeps every cell as it is." for text in formula_warnings(guarded)]


def write_csv(blocks: Iterable[pd.DataFrame], file: BinaryIO) -> list[str]:
    """Returns the first cell that it had to guard, if any."""
    guarded: list[str] = []
    for n, block in enumerate(blocks):
        file.write(to_csv(block, header=n == 0))
        guarded = guarded or formulas(block)[:1]
    return guarded


def _write_parquet(blocks: Iterator[pd.DataFrame], file: BinaryIO) -> None:
    tables = (pa.Table.from_pandas(block, preserve_index=False) for block in blocks)
    first = next(tables)
    with pq.ParquetWriter(file, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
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
