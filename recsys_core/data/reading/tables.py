"""One file, DataFrame or array to one table with named columns."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from recsys_core.data.dataset import Notes
from recsys_core.data.reading import delimited, limits, workbooks
from recsys_core.data.reading.headers import table_in, unique_names
from recsys_core.data.reading.matrix import MOST_COLUMNS_OF_BARE_ROWS, layout_question
from recsys_core.data.reading.options import ReadOptions
from recsys_core.data.reading.text import blocks_of_lines
from recsys_core.errors import InputError
from recsys_core.files import readable_size

IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".svg")
NOT_TABLES = {
    **dict.fromkeys(IMAGES, "an image"),
    **dict.fromkeys((".pdf", ".doc", ".docx", ".rtf", ".html", ".htm", ".xml"), "a document"),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".7z", ".rar", ".bz2", ".xz", ".zst"), "an archive"),
}
DAMAGE = (
    OSError,
    EOFError,
    zlib.error,
    zipfile.BadZipFile,
    duckdb.Error,
    pa.ArrowException,
)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn what libraries raise for a damaged file into a message that names it."""
    try:
        yield
    except DAMAGE as error:
        cause = getattr(error, "strerror", None) or str(error).split("\n")[0]
        raise InputError(f"{path.name} cannot be read: {cause}") from error


def read_table(
    source: Any, options: ReadOptions, notes: Notes, side: str | None = None
) -> pa.Table:
    """`side` is user or item for a table that describes them."""
    if isinstance(source, np.ndarray):
        return _from_array(source, options)
    if isinstance(source, pd.DataFrame):
        return _from_frame(source)
    path = Path(source)
    with reading(path):
        if not path.stat().st_size:
            raise InputError(f"{path.name} is empty.")
        limits.check_size(path.name, path.stat().st_size)
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        if kind := NOT_TABLES.get(suffix):
            advice = " Unpack it first." if kind == "an archive" else ""
            raise InputError(f"{path.name} is {kind}, not a table of users and items.{advice}")
        if suffix in (".parquet", ".pq"):
            return _from_parquet(path)
        if suffix in (".jsonl", ".ndjson", ".json"):
            return _from_json(path, options, notes)
        if suffix == ".npy":
            return _from_array(_mapped_array(path), options)
        if suffix in workbooks.SUFFIXES:
            grid = workbooks.read_grid(path, options.sheet, side, notes)
        else:
            grid = delimited.read_grid(path, options, notes)
    return table_in(grid, path.name, options.header_row, notes)


def _from_parquet(path: Path) -> pa.Table:
    with pq.ParquetFile(path) as file:
        about = file.metadata
        limits.check_shape(path.name, about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.check_size(path.name, sum(group.total_byte_size for group in groups))
        table = file.read()
    if table.schema.pandas_metadata:  # its index may hold the ids
        return _from_frame(table.to_pandas(integer_object_nulls=True), path.name)
    return _flattened(table, path.name)


def _mapped_array(path: Path) -> np.ndarray:
    try:
        return np.lib.format.open_memmap(path, "r")
    except ValueError as error:
        raise InputError(f"{path.name} is not a NumPy array of numbers: {error}") from error


def _from_array(array: np.ndarray, options: ReadOptions) -> pa.Table:
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise InputError("An array must be a matrix of numbers: users as rows, items as columns.")
    limits.check_shape("The array", *array.shape)
    limits.check_size("The array", array.nbytes)
    rows, columns = array.shape
    if not options.layout and rows > MOST_COLUMNS_OF_BARE_ROWS >= columns:
        raise layout_question("The array has few columns.")
    frame = pd.DataFrame(array)
    return _from_frame(frame if options.layout == "rows" else frame.rename_axis("user"))


def _from_frame(frame: pd.DataFrame, name: str = "The table") -> pa.Table:
    limits.check_shape(name, *frame.shape)
    if frame.columns.nlevels > 1:  # as pivot leaves them: the value's name, then the item
        frame = frame.set_axis(frame.columns.get_level_values(-1), axis=1)
    labelled = any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index)
    parts = [frame]
    if labelled and not set(frame.index.names) & set(frame.columns):
        parts.insert(0, frame.iloc[:, :0].set_axis([], axis=1).reset_index(allow_duplicates=True))
    columns = [_arrow_column(column) for part in parts for _, column in part.items()]
    names = [str(label).strip() for part in parts for label in part.columns]
    if names == [str(n) for n in range(len(names))]:
        names = [""] * len(names)
    return _flattened(pa.table(columns, names=unique_names(names)), name)


def _arrow_column(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    try:
        cells = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # numbers and text in one column
        return pa.array(column.astype("str"))
    kind = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
    # Such as intervals and UUIDs, which Arrow cannot write as text.
    return pa.array(column.astype("str")) if isinstance(kind, pa.BaseExtensionType) else cells


def _flattened(table: pa.Table, name: str) -> pa.Table:
    """Only plain columns: lists are joined by "|", and other nested values are left out."""
    limits.check_shape(name, table.num_rows, table.num_columns)
    if not table.num_rows or not table.num_columns:
        raise InputError(f"{name} is empty.")
    table = table.flatten()
    named = zip(unique_names(table.column_names), map(_plain, table.columns), strict=True)
    columns = {label: column for label, column in named if column is not None}
    if not columns:
        raise InputError(f"{name} has no column of text, numbers or dates.")
    return pa.table(columns)


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        return _plain(column.cast(kind.value_type))
    if types.is_float16(kind) or types.is_decimal(kind):
        return column.cast(pa.float64()) if getattr(kind, "scale", 1) else column.cast(pa.string())
    if types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind):
        return column
    if types.is_timestamp(kind) or types.is_date(kind) or types.is_large_string(kind):
        return column
    try:
        if types.is_list(kind) or types.is_large_list(kind):
            return pc.binary_join(column.cast(pa.list_(pa.string())), "|")
        return column.cast(pa.string())
    except pa.ArrowException:
        return None


def _from_json(path: Path, options: ReadOptions, notes: Notes) -> pa.Table:
    with TemporaryDirectory() as folder, delimited.connect() as database:
        copy = Path(folder, "records.json")
        with copy.open("w", encoding="utf-8") as out:
            out.writelines(blocks_of_lines(path, options.encoding, notes))
        # As raw JSON values, so that a key holding both 7 and "007" loses neither.
        query = "FROM read_json(?, maximum_depth = 1, sample_size = -1, maximum_object_size = ?)"
        arguments = [str(copy), limits.MAX_JSON_RECORD_BYTES]
        try:
            raw = database.sql(query, params=arguments).to_arrow_table()
        except duckdb.InvalidInputException as error:
            if "maximum_object_size" in str(error):
                limit = readable_size(limits.MAX_JSON_RECORD_BYTES)
                raise InputError(f"{path.name} has a record over the limit of {limit}.") from error
            cause = str(error).split("\n")[0].rpartition(f'{copy.name}"')[2].strip(", ")
            raise InputError(f"{path.name} is not valid JSON: {cause}") from error
        names = raw.column_names
        if len(raw) < 2 or names == ["json"]:
            raise InputError(
                f"{path.name} is not a list of records. Write one for each row, such as "
                '{"user": "a", "item": "x", "rating": 4}.'
            )
        database.register("raw", raw.rename_columns([f"c{n}" for n in range(len(names))]))
        cells = (
            f"CASE json_type(c{n}) WHEN 'ARRAY' THEN array_to_string(c{n}::JSON ->> '$[*]', '|') "
            f"ELSE c{n}::JSON ->> '$' END"
            for n in range(len(names))
        )
        table = database.sql(f"SELECT {', '.join(cells)} FROM raw").to_arrow_table()
    return _flattened(table.rename_columns(names), path.name)
