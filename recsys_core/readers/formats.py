"""One file, DataFrame or array to one table with named columns."""

import re
from pathlib import Path
from typing import TypeGuard

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.cells import limits
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError
from recsys_core.files import readable_size
from recsys_core.readers import delimited, parquet, workbooks
from recsys_core.readers.file_errors import file_errors
from recsys_core.readers.frames import (
    ArrowStream,
    from_array,
    from_arrow,
    from_frame,
    from_stream,
)
from recsys_core.readers.headers import find_table
from recsys_core.readers.part_files import SUFFIXES as PARQUET
from recsys_core.readers.sources import Source
from recsys_core.readers.sparse import SparseMatrix
from recsys_core.readers.text import read_text_blocks
from recsys_core.temporary import TemporaryFolder

IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".svg")
DOCUMENTS = (".pdf", ".doc", ".docx", ".rtf", ".html", ".htm", ".xml")
JSON = (".jsonl", ".ndjson", ".json")
ARCHIVES = (".zip", ".tar", ".tgz", ".7z", ".rar", ".bz2", ".xz", ".zst")


def is_delimited(source: Source) -> TypeGuard[Path]:
    others = (*IMAGES, *DOCUMENTS, *ARCHIVES, *PARQUET, *JSON, ".npy", *workbooks.SUFFIXES)
    return isinstance(source, Path) and source.is_file() and _suffix(source) not in others


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_table(
    source: Source, options: ReadOptions, notes: Notes, side: str | None = None
) -> pa.Table:
    """`side` is user or item for a table that describes them."""
    if isinstance(source, np.ndarray):
        return from_array(source, options)
    if isinstance(source, pd.DataFrame):
        return from_frame(source)
    if isinstance(source, ArrowStream):
        return from_stream(source)
    if isinstance(source, SparseMatrix):
        raise InputError(f"The {side} table needs named columns, which a sparse matrix lacks.")
    path = Path(source)
    with file_errors(path):
        if path.is_dir():
            return parquet.read_parts(path, notes)
        if not path.stat().st_size:
            raise InputError(f"{path.name} is empty.")
        limits.check_size(path.name, path.stat().st_size)
        suffix = _suffix(path)
        if suffix in IMAGES + DOCUMENTS:
            kind = "an image" if suffix in IMAGES else "a document"
            raise InputError(f"{path.name} is {kind}, not a table of users and items.")
        if suffix in ARCHIVES:
            raise InputError(
                f"{path.name} is an archive, not a table of users and items. Unpack it first."
            )
        if suffix in PARQUET:
            return parquet.read_file(path)
        if suffix in JSON:
            return _from_json(path, options, notes)
        if suffix == ".npy":
            return from_array(_mapped_array(path), options)
        if suffix in workbooks.SUFFIXES:
            grid = workbooks.read_grid(path, options.sheet, side, notes)
        else:
            grid = delimited.read_grid(path, options, notes)
    return find_table(grid, path.name, options.header_row, notes)


def _mapped_array(path: Path) -> np.ndarray:
    try:
        return np.lib.format.open_memmap(path, "r")
    except ValueError as error:
        raise InputError(f"{path.name} is not a NumPy array of numbers: {error}") from error


def _from_json(path: Path, options: ReadOptions, notes: Notes) -> pa.Table:
    with TemporaryFolder() as folder, delimited.connect(folder) as database:
        copy, longest = folder / "records.json", limits.MAX_JSON_RECORD_BYTES
        with copy.open("w", encoding="utf-8") as out:
            out.writelines(read_text_blocks(path, options.encoding, notes, in_lines=False))
        # As raw JSON values, so that a key holding both 7 and "007" loses neither.
        query = """SELECT CASE json_type(COLUMNS(*))
                WHEN 'ARRAY' THEN array_to_string(COLUMNS(*)::JSON ->> '$[*]', '|')
                ELSE COLUMNS(*)::JSON ->> '$' END
            FROM read_json(?, maximum_depth = 1, sample_size = -1, maximum_object_size = ?,
                hive_partitioning = false)"""
        try:
            table = database.sql(query, params=[str(copy), longest]).to_arrow_table()
        except duckdb.InvalidInputException as error:
            if "maximum_object_size" in str(error):
                reason = f"{path.name} has a record over the limit of {readable_size(longest)}."
                raise InputError(reason) from error
            if depth := re.search(r"recursion depth of (\d+)", str(error)):
                reason = f"{path.name} is nested over the limit of {depth[1]} levels."
                raise InputError(reason) from error
            cause = str(error).split("\n")[0].rpartition(f'{copy.name}"')[2].strip(", ")
            raise InputError(f"{path.name} is not valid JSON: {cause}") from error
    if len(table) < 2 or table.column_names == ["json"]:
        raise InputError(
            f"{path.name} is not a list of records. Write one for each row, such as "
            '{"user": "a", "item": "x", "rating": 4}.'
        )
    return from_arrow(table, path.name)
