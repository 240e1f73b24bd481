"""A DataFrame, an array, a sparse matrix or an Arrow table to a table of plain columns."""

from contextlib import suppress
from pathlib import Path
from typing import Protocol, TypeAlias, runtime_checkable
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from recsys_core.cells import limits
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers.headers import unique_names
from recsys_core.text.reading import Dropped, FileNote

FLOAT_DIGITS = 15


@runtime_checkable
class ArrowStream(Protocol):
    """An Arrow table, a Polars frame, a DuckDB result or any other that hands over its rows so."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


SparseMatrix: TypeAlias = sparse.sparray | sparse.spmatrix
InMemory: TypeAlias = pd.DataFrame | np.ndarray | ArrowStream | SparseMatrix
Opened: TypeAlias = Path | InMemory  # a source, once names and archives are resolved
MOST_COLUMNS_OF_BARE_ROWS = 5


def from_memory(source: InMemory, options: ReadOptions, side: str | None) -> pa.Table:
    if isinstance(source, np.ndarray):
        return from_array(source, options)
    if isinstance(source, pd.DataFrame):
        return from_frame(source)
    if not isinstance(source, ArrowStream):
        raise InputError(f"The {side} table needs named columns, which a sparse matrix lacks.")
    try:
        table = pa.RecordBatchReader.from_stream(source).read_all()
    except pa.ArrowException as error:
        cause = str(error).split("\n")[0].rstrip(".")
        raise InputError(f"The {type(source).__name__} is not a table: {cause}.") from error
    return from_arrow(table, "The table")


def from_arrow(table: pa.Table, name: str) -> pa.Table:
    """An Arrow table that pandas may have written, whose index may then hold the ids."""
    if table.schema.pandas_metadata:
        return from_frame(table.to_pandas(integer_object_nulls=True), name)
    return _with_plain_columns(table, name)


def from_array(array: np.ndarray, options: ReadOptions) -> pa.Table:
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise InputError("An array must be a matrix of numbers: users as rows, items as columns.")
    limits.check_shape("The array", *array.shape)
    limits.check_size("The array", array.nbytes)
    rows, columns = array.shape
    if not options.layout and rows > MOST_COLUMNS_OF_BARE_ROWS >= columns:
        raise layout_question("The array has few columns.")
    frame = pd.DataFrame(array)
    return from_frame(frame if options.layout in ("rows", "lists") else frame.rename_axis("user"))


def from_sparse(matrix: SparseMatrix, options: ReadOptions, notes: Notes) -> pa.Table:
    """Without ever making it dense."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError("A sparse matrix must hold numbers: users as rows, items as columns.")
    if options.layout not in (None, "matrix"):
        raise InputError("A sparse matrix has users as rows.", "layout", ["matrix"])
    limits.check_shape("The matrix", matrix.nnz)
    cells = sparse.coo_array(matrix, dtype=np.float64, copy=True)
    stored = cells.nnz
    cells.sum_duplicates()  # which also sorts them, so every format gives the same rows
    if repeats := stored - cells.nnz:
        notes.warn(FileNote.SPARSE_REPEATS(entries=repeats))
    if zeros := cells.nnz - np.count_nonzero(cells.data):
        notes.warn(FileNote.SPARSE_ZEROS())
        notes.drop(Dropped.MATRIX_MARK(mark="zero"), zeros, [])
        cells.eliminate_zeros()
    if not cells.nnz:
        raise InputError("The matrix holds no ratings.")
    return pa.table({"user": cells.row, "item": cells.col, "rating": cells.data})


def from_frame(frame: pd.DataFrame, name: str = "The table") -> pa.Table:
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
    return _with_plain_columns(pa.table(columns, names=unique_names(names)), name)


def _arrow_column(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    try:
        cells = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # numbers and text in one column
        return pa.array(column.astype("string"))
    kind = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
    if isinstance(kind, pa.BaseExtensionType) and kind != pa.uuid():
        return pa.array(column.astype("string"))  # such as intervals, which Arrow has no text for
    return cells


def _with_plain_columns(table: pa.Table, name: str) -> pa.Table:
    """Lists are joined by "|", and other nested values are left out."""
    limits.check_shape(name, table.num_rows, table.num_columns)
    if not table.num_rows or not table.num_columns:
        raise InputError(f"{name} is empty.")
    table = table.flatten()
    named = zip(unique_names(table.column_names), map(_plain_column, table.columns), strict=True)
    columns = {label: column for label, column in named if column is not None}
    if not columns:
        raise InputError(f"{name} has no column of text, numbers or dates.")
    return pa.table(columns)


def _plain_column(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        # Polars's words are views, from which Arrow cannot take.
        words = pa.large_string() if types.is_string_view(kind.value_type) else kind.value_type
        return _plain_column(column.cast(pa.dictionary(kind.index_type, words)).cast(words))
    if types.is_float16(kind):
        return column.cast(pa.float64())
    if types.is_decimal(kind):
        return _from_decimals(column)
    if kind == pa.uuid():
        return _from_uuids(column)
    if types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind):
        return column
    if types.is_timestamp(kind) or types.is_date(kind) or types.is_large_string(kind):
        return column
    try:
        if types.is_list(kind) or types.is_large_list(kind):
            return pc.binary_join(column.cast(pa.list_(pa.string())), "|")
        return column.cast(pa.string())
    except pa.ArrowException:
        return _from_uuids(column) if kind == pa.binary(16) else None


def _from_decimals(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers where a float holds every digit, and otherwise text, since they may be ids."""
    if not column.type.scale:
        return column.cast(pa.string())
    with suppress(pa.ArrowInvalid):  # raised if any has a fraction
        column = column.cast(pa.decimal256(76, 0))
    texts = column.cast(pa.string())
    digits = pc.utf8_trim(pc.replace_substring(texts, ".", ""), "-0")
    largest = pc.max(pc.abs(numbers := column.cast(pa.float64()))).as_py() or 0
    if (pc.max(pc.utf8_length(digits)).as_py() or 0) <= FLOAT_DIGITS and largest < 2**53:
        return numbers
    return pc.replace_substring_regex(texts, r"\.0+$|(\.\d*[1-9])0+$", r"\1")


def _from_uuids(column: pa.ChunkedArray) -> pa.ChunkedArray:
    encoded = column.cast(pa.binary(16)).combine_chunks().dictionary_encode()
    texts = [str(UUID(bytes=raw)) for raw in encoded.dictionary.to_pylist()]
    return pa.chunked_array([pa.array(texts, pa.string()).take(encoded.indices)])


def layout_question(why: str) -> InputError:
    question = "Is each row one interaction, or one user's row of a matrix?"
    return InputError(f"{why} {question}", "layout", ["rows", "matrix"])
