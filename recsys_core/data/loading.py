"""The one way in for data, used by the pages, the CLI and `load`."""

import os
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.data import builtin, downloads
from recsys_core.data.cleaning import Cleaner
from recsys_core.data.dataset import Dataset, Notes
from recsys_core.data.reading.bundles import GROUPLENS_CREDIT, open_bundle, read_member
from recsys_core.data.reading.columns import give_back_memory
from recsys_core.data.reading.matrix import is_matrix, unpivot
from recsys_core.data.reading.names import plain
from recsys_core.data.reading.options import ReadOptions, parse_read_options
from recsys_core.data.reading.roles import assign_roles
from recsys_core.data.reading.tables import read_table
from recsys_core.data.shop import generate_shop
from recsys_core.errors import InputError

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | np.ndarray


@dataclass(frozen=True)
class Raw:
    """Tables as they were read, before any column has a role."""

    name: str
    interactions: pa.Table
    part: np.ndarray | None
    tables: dict[str, pa.Table]
    notes: Notes


def load(
    source: Source,
    *,
    valid: Source | None = None,
    test: Source | None = None,
    users: Source | None = None,
    items: Source | None = None,
    **options: Any,
) -> Dataset:
    """Read interactions from a file, folder, zip, DataFrame, matrix or built-in name.

    With `valid` and `test`, `source` is the training part. `users` and `items` are tables of
    features, joined by id. `options` override what is guessed; docs/data.md lists them.
    Raises `InputError`, whose message says what to change.
    """
    parsed = parse_read_options(options)
    extras = {"valid": valid, "test": test, "users": users, "items": items}
    extras = {role: extra for role, extra in extras.items() if extra is not None}
    if isinstance(source, str) and (rows := builtin.shop_rows(source)):
        if extras or parsed != ReadOptions():
            raise InputError("shop is generated and takes no options; shop:ROWS sets its size.")
        return generate_shop(rows)
    recipe = {role: _origin(given) for role, given in ({"source": source} | extras).items()}
    recipe |= {name: value for name, value in vars(parsed).items() if value is not None}
    data = interpret(read_raw(source, extras, parsed), parsed, recipe)
    give_back_memory()
    return data


def _origin(source: Source) -> str | None:
    """How to name the source to `load` again; None for one that lives in memory."""
    if isinstance(source, pd.DataFrame | np.ndarray):
        return None
    is_name = isinstance(source, str) and source in builtin.BUILT_IN | downloads.ARCHIVES
    return str(source) if is_name else str(_existing(source))


def _existing(source: Any) -> Path:
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"Data must be a path, a DataFrame or an array, not {type(source).__name__}."
        )
    path = Path(os.path.expanduser(source)).absolute()  # noqa: PTH111 (Path's raises on ~nobody)
    if source == "" or not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        names = ", ".join([*builtin.BUILT_IN, *downloads.ARCHIVES])
        raise InputError(f"There is no file or folder {source}. The built-in names are {names}.")
    return path


def read_raw(source: Source, extras: dict[str, Any], options: ReadOptions) -> Raw:
    if ("valid" in extras) != ("test" in extras):
        raise InputError("Validation and test files go together: give both, or neither.")
    notes, name = Notes(), "table"
    with TemporaryDirectory() as scratch:
        if isinstance(source, str) and source == "movielens-small":
            name, (source, films) = source, builtin.movielens_small()
            extras, notes.credit = {"items": films} | extras, GROUPLENS_CREDIT
        elif isinstance(source, str) and source == "toy":
            name, source, notes.credit = source, builtin.toy(), "Generated data, free of terms."
        elif not isinstance(source, pd.DataFrame | np.ndarray):
            named = isinstance(source, str) and source in downloads.ARCHIVES
            path = downloads.download(str(source)) if named else _existing(source)
            bundle = open_bundle(path, Path(scratch))
            name = path.stem if named else path.name
            source, notes.credit = bundle.interactions, bundle.credit
            extras = bundle.extras | extras
        files = [source, *(extras[role] for role in ("valid", "test") if role in extras)]
        parts = [_interactions(file, options, notes) for file in files]
        tables = {
            side: _side_table(side, extras[f"{side}s"], options, notes)
            for side in ("user", "item")
            if f"{side}s" in extras
        }
    if len(parts) == 1:
        return Raw(name, parts[0], None, tables, notes)
    part = np.repeat(np.arange(3, dtype=np.int8), [len(table) for table in parts])
    return Raw(name, _stack(parts), part, tables, notes)


def _read(source: Source, options: ReadOptions, notes: Notes, side: str | None = None) -> pa.Table:
    if isinstance(source, pd.DataFrame | np.ndarray):
        return read_table(source, options, notes)
    return read_member(_existing(source), options, notes, side)


def _interactions(source: Source, options: ReadOptions, notes: Notes) -> pa.Table:
    table = _read(source, options, notes)
    if not isinstance(source, pd.DataFrame) and _is_array(source):
        options = replace(options, layout=options.layout or "matrix")
    return unpivot(table, options, notes) if is_matrix(table, options) else table


def _is_array(source: str | os.PathLike[str] | np.ndarray) -> bool:
    return isinstance(source, np.ndarray) or Path(source).suffix.lower() == ".npy"


def _side_table(side: str, source: Source, options: ReadOptions, notes: Notes) -> pa.Table:
    own = Notes()  # its dropped lines are not interactions
    try:
        table = _read(source, options.for_other_files(), own, side)
    except InputError as error:
        if error.option in (None, "encoding"):
            raise
        # The other options speak of the interactions, so no answer could settle this.
        raise InputError(f"{error.reason} Save the {side} table as a file of its own.") from error
    notes.warnings += own.warnings
    for reason, count in own.dropped.items():
        notes.warn(
            f"{count:,} rows of a feature table were left out ({reason}): {own.examples[reason][0]}"
        )
    return table


def _stack(parts: list[pa.Table]) -> pa.Table:
    """Training, validation and test rows under the training file's column names."""
    columns = {}
    for name in parts[0].column_names:
        pieces = []
        for label, table in zip(("training", "validation", "test"), parts, strict=True):
            matches = [other for other in table.column_names if plain(other) == plain(name)]
            if not matches:
                raise InputError(f"The {label} data lacks the training data's column {name!r}.")
            pieces.append(table[name if name in matches else matches[0]])
        if len({piece.type for piece in pieces}) > 1:
            pieces = [piece.cast(pa.string()) for piece in pieces]
        columns[name] = pa.chunked_array(
            [chunk for piece in pieces for chunk in piece.chunks], pieces[0].type
        )
    return pa.table(columns)


def interpret(raw: Raw, options: ReadOptions, recipe: dict[str, Any]) -> Dataset:
    notes = deepcopy(raw.notes)  # the same tables may be interpreted again with other options
    notes.columns = assign_roles(raw.interactions, options, notes)
    return Cleaner(raw.interactions, options, notes).dataset(raw.name, raw.part, raw.tables, recipe)
