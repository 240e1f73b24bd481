"""A Parquet file, or a folder of its parts, to one table."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from recsys_core.cells import limits
from recsys_core.data.notes import Notes
from recsys_core.errors import InputError
from recsys_core.readers.frames import from_arrow
from recsys_core.readers.parquet_parts import inside, partitions, parts_in
from recsys_core.readers.reader import File, Reader, file_errors
from recsys_core.text.reading import FileNote


def read(file: File) -> pa.Table:
    path = file.path
    if path.is_dir():
        return _read_parts(path, file.notes)
    return from_arrow(_read_within_limits(path.name, [path])[0], path.name)


def _read_parts(folder: Path, notes: Notes) -> pa.Table:
    names = parts_in(folder)
    tables = _read_within_limits(folder.name, [inside(folder, name) for name in names])
    tables = list(map(_with_partitions, tables, names))
    for name, table in zip(names, tables, strict=True):
        if odd := sorted({*table.column_names} ^ {*tables[0].column_names}):
            raise InputError(
                f"{names[0]} and {name} in {folder.name} are not parts of one table: only one "
                f"has the column {odd[0]!r}."
            )
    whole = pa.concat_tables(tables, promote_options="permissive")
    if len(names) > 1:
        notes.warn(FileNote.PARQUET_PARTS(files=len(names), first=names[0]))
    return from_arrow(whole, folder.name)


def _read_within_limits(name: str, paths: list[Path]) -> list[pa.Table]:
    tables, rows, size = [], 0, 0
    for path in paths:
        with file_errors(path), pq.ParquetFile(path) as file:
            about = file.metadata
            limits.check_shape(name, rows := rows + about.num_rows, about.num_columns)
            groups = map(about.row_group, range(about.num_row_groups))
            limits.check_size(name, size := size + sum(group.total_byte_size for group in groups))
            tables.append(file.read())
    return tables


def _with_partitions(table: pa.Table, name: str) -> pa.Table:
    for column, value in partitions(name).items():
        if column not in table.column_names:
            cells = pa.repeat(pa.scalar(value, pa.string()), len(table))
            table = table.append_column(column, cells)
    return table


READER = Reader("Parquet", read, (".parquet",), rare_suffixes=(".pq",), recognises=Path.is_dir)
