"""One file, DataFrame or array to one table with named columns."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from recsys_core.data.dataset import Notes
from recsys_core.data.reading import delimited, limits
from recsys_core.data.reading.headers import table_in, unique_names
from recsys_core.data.reading.names import suits
from recsys_core.data.reading.options import ReadOptions
from recsys_core.errors import InputError

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".svg")
DAMAGE = (
    OSError,
    EOFError,
    zlib.error,
    zipfile.BadZipFile,
    duckdb.Error,
    pa.ArrowException,
    CalamineError,
)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn what libraries raise for a damaged file into a message that names it."""
    try:
        yield
    except DAMAGE as error:
        cause = getattr(error, "strerror", None) or str(error).split("\n")[0]
        raise InputError(f"{path.name} cannot be read: {cause}") from error


def read_table(source: Any, options: ReadOptions, notes: Notes) -> pa.Table:
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if isinstance(source, pd.DataFrame):
        return _from_frame(source)
    path = Path(source)
    with reading(path):
        if not path.stat().st_size:
            raise InputError(f"{path.name} is empty.")
        limits.check_size(path.name, path.stat().st_size)
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        if suffix in IMAGES:
            raise InputError(f"{path.name} is an image, not a table of users and items.")
        if suffix in (".parquet", ".pq"):
            about = pq.read_metadata(path)
            limits.check_shape(path.name, about.num_rows, about.num_columns)
            if about.metadata and b"pandas" in about.metadata:
                return _from_frame(pd.read_parquet(path))
            return _flattened(pq.read_table(path), path.name)
        if suffix in (".jsonl", ".ndjson", ".json"):
            return _from_json(path)
        if suffix == ".npy":
            return _from_array_file(path)
        if suffix in WORKBOOKS:
            grid = _from_workbook(path, options.sheet)
        else:
            grid = delimited.read_grid(path, options, notes)
    return table_in(grid, path.name, options.header_row, notes)


def _from_array_file(path: Path) -> pa.Table:
    try:
        return _from_array(np.load(path, mmap_mode="r"))
    except ValueError as error:
        raise InputError(f"{path.name} cannot be read: {error}") from error


def _from_array(matrix: np.ndarray) -> pa.Table:
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError("An array must be a matrix of numbers: users as rows, items as columns.")
    limits.check_shape("The array", *matrix.shape)
    return _from_frame(pd.DataFrame(matrix).rename_axis("user"))


def _from_frame(frame: pd.DataFrame) -> pa.Table:
    labelled = any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index)
    if labelled and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index()
    columns = [_arrow_column(frame.iloc[:, n]) for n in range(frame.shape[1])]
    names = [str(name).strip() for name in frame.columns]
    if names == [str(n) for n in range(len(names))]:
        names = [""] * len(names)
    return _flattened(pa.table(columns, names=unique_names(names)), "The table")


def _arrow_column(column: pd.Series) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # numbers and text in one column
        return pa.array(column.astype("str"), from_pandas=True)


def _flattened(table: pa.Table, name: str) -> pa.Table:
    """Only plain columns: lists are joined by "|", and other nested values are left out."""
    limits.check_shape(name, table.num_rows, table.num_columns)
    if not table.num_rows or not table.num_columns:
        raise InputError(f"{name} is empty.")
    table = table.flatten()
    columns = {}
    for column_name, column in zip(table.column_names, table.columns, strict=True):
        kind = column.type
        if pa.types.is_dictionary(kind):
            column = column.cast(kind.value_type)
        elif pa.types.is_list(kind) and not pa.types.is_nested(kind.value_type):
            column = pc.binary_join(column.cast(pa.list_(pa.string())), "|")
        elif pa.types.is_null(kind) or pa.types.is_decimal(kind) or pa.types.is_float16(kind):
            column = column.cast(pa.string())
        if not pa.types.is_nested(column.type) and not pa.types.is_binary(column.type):
            columns[column_name] = column
    return pa.table(columns)


def _from_json(path: Path) -> pa.Table:
    with delimited.open_bytes(path) as file:
        while file.read(delimited.DETECTION_BYTES):
            limits.check_size(path.name, file.tell())
    with delimited.connect() as database:
        # As raw JSON values, so that a key holding both 7 and "007" loses neither.
        query = "FROM read_json(?, maximum_depth = 1, sample_size = -1)"
        raw = database.sql(query, params=[_literal(path)]).to_arrow_table()
        names = raw.column_names
        database.register("raw", raw.rename_columns([f"c{n}" for n in range(len(names))]))
        cells = (
            f"CASE json_type(c{n}) WHEN 'ARRAY' THEN array_to_string(c{n}::JSON ->> '$[*]', '|') "
            f"ELSE c{n}::JSON ->> '$' END"
            for n in range(len(names))
        )
        table = database.sql(f"SELECT {', '.join(cells)} FROM raw").to_arrow_table()
    return _flattened(table.rename_columns(names), path.name)


def _literal(path: Path) -> str:
    """DuckDB reads a path as a pattern."""
    return "".join(f"[{letter}]" if letter in "[*?" else letter for letter in str(path))


def _from_workbook(path: Path, sheet: str | None) -> pa.Table:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            limits.check_size(path.name, sum(member.file_size for member in archive.infolist()))
    with CalamineWorkbook.from_path(path) as book:
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"{path.name} has no sheet {sheet!r}.", "sheet", book.sheet_names)
        names = [sheet] if sheet else book.sheet_names
        sheets = {
            name: rows for name in names if (rows := book.get_sheet_by_name(name).to_python())
        }
    if len(sheets) > 1:
        likely = [name for name, rows in sheets.items() if _names_user_and_item(rows)]
        if len(likely) != 1:
            raise InputError(f"Which sheet of {path.name} has the ratings?", "sheet", [*sheets])
        sheets = {likely[0]: sheets[likely[0]]}
    rows = next(iter(sheets.values()), [])
    columns = [pa.array(map(_cell_text, cells), pa.string()) for cells in zip(*rows, strict=True)]
    return pa.table(columns, names=[f"column {n + 1}" for n in range(len(columns))])


def _names_user_and_item(rows: list[list[Any]]) -> bool:
    return any(
        all(any(suits(str(cell), role) for cell in row) for role in ("user", "item"))
        for row in rows[:20]
    )


def _cell_text(cell: Any) -> str:
    if not isinstance(cell, float):
        return str(cell)
    # A number's text must not look like thousands, as 1.234 would.
    text = str(int(cell)) if cell.is_integer() else repr(cell)
    return text + "0" if text[-4:-3] == "." and "e" not in text else text
