"""Stage 2, table: from files to one table of interactions, and any tables of features."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from recsys_core.cells.column_names import find_column, plain
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import NONE, ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers import movielens, user_lists
from recsys_core.readers.click_layouts import CLICK_LAYOUTS, LIBFM, click_layout
from recsys_core.readers.criteo import read_criteo
from recsys_core.readers.delimited import QUOTING_ADVICE, has_joined_rows
from recsys_core.readers.formats import is_delimited, read_table
from recsys_core.readers.libfm import read_libfm
from recsys_core.readers.matrix import is_matrix, unpivot
from recsys_core.readers.sources import InMemory
from recsys_core.readers.sparse import SparseMatrix, from_sparse

MEND_QUOTES = 'Put that value in quotation marks, and double those inside it: "12"" single".'


@dataclass(frozen=True)
class Tables:
    """As they were read, before any column has a role."""

    interactions: pa.Table
    part: np.ndarray | None  # with a given split: 0 for a training row, 1 validation, 2 test
    features: dict[str, pa.Table]  # by side: user or item
    layout: str | None = None  # where it was given, or told from the text

    @property
    def is_ordered(self) -> bool:
        """Whether it lists each user's items in the order had."""
        return self.layout == "lists"


def read_tables(files: dict[str, Path | InMemory], options: ReadOptions, notes: Notes) -> Tables:
    given = [files[role] for role in ("source", "valid", "test") if role in files]
    if is_delimited(first := given[0]) and (layout := click_layout(first, options)):
        options = replace(options, layout=layout)
    elif options.label_column not in (None, NONE):
        options = replace(options, layout=options.layout or "rows")
    # The training file decides, since a test file with one item for each user looks like rows.
    if is_delimited(first) and user_lists.holds_lists(first, options):
        notes.warn(f"Each line of {first.name} is read as a user, then their items in order.")
        options = replace(options, layout="lists")
    if options.layout in CLICK_LAYOUTS:
        parts, layout = _click_parts(given, options, notes), options.layout
    else:
        read = [_interactions(file, options, notes) for file in given]
        parts, layout = [table for table, _ in read], read[0][1]
    features = {
        side: _feature_table(side, files[f"{side}s"], options, notes)
        for side in ("user", "item")
        if f"{side}s" in files
    }
    if len(parts) == 1:
        return Tables(parts[0], None, features, layout)
    part = np.repeat(np.arange(3, dtype=np.int8), [len(table) for table in parts])
    return Tables(_stack(parts), part, features, layout)


def _click_parts(
    given: list[Path | InMemory], options: ReadOptions, notes: Notes
) -> list[pa.Table]:
    paths = [file for file in given if is_delimited(file)]
    if len(paths) < len(given):
        raise InputError(f"The {options.layout} layout is one of text files.", "layout", ["rows"])
    if options.layout == LIBFM:
        table, sizes = read_libfm(paths, options, notes)
        return [table.slice(sum(sizes[:n]), size) for n, size in enumerate(sizes)]
    parts = [read_criteo(path, options, notes) for path in paths]
    for path, part in zip(paths, parts, strict=True):
        if "label" not in part.column_names:
            raise InputError(
                f"{path.name} has Criteo's fields and no label, so it can only be scored."
            )
    return parts


def _read(
    source: Path | InMemory, options: ReadOptions, notes: Notes, side: str | None
) -> pa.Table:
    if isinstance(source, Path) and not options.header_row and movielens.is_bare_file(source):
        return movielens.read_bare_file(source, options, notes)
    return read_table(source, options, notes, side)


def _interactions(
    source: Path | InMemory, options: ReadOptions, notes: Notes
) -> tuple[pa.Table, str | None]:
    """One in each row, and the layout that they had."""
    if isinstance(source, SparseMatrix):
        return from_sparse(source, options, notes), None
    if options.layout == "lists":
        if is_delimited(source):
            return user_lists.read_lists(source, options, notes), "lists"
        bare = replace(options, header_row=options.header_row or 0)
        return user_lists.unstack(read_table(source, bare, notes)), "lists"
    table = _read(source, options, notes, None)
    saved_array = isinstance(source, Path) and source.suffix.lower() == ".npy"
    if saved_array or isinstance(source, np.ndarray):
        options = replace(options, layout=options.layout or "matrix")
    if is_matrix(table, options):
        return unpivot(without_ignored(table, options), options, notes), "matrix"
    return table, options.layout


def without_ignored(table: pa.Table, options: ReadOptions) -> pa.Table:
    names = table.column_names
    ignored = {
        find_column(names, name, "ignored_columns") for name in options.ignored_columns or ()
    }
    return table.select([name for name in names if name not in ignored])


def _feature_table(
    side: str, source: Path | InMemory, options: ReadOptions, notes: Notes
) -> pa.Table:
    # It has a layout of its own, but shares the spelling of its values.
    options = ReadOptions(encoding=options.encoding, decimal=options.decimal)
    try:
        table, own = _read_however_quoted(side, source, options)
    except InputError as error:
        if error.option in (None, "encoding"):
            raise
        if error.option == "quoting":
            raise InputError(error.reason.replace(QUOTING_ADVICE, MEND_QUOTES)) from error
        # The other options speak of the interactions, so no answer could settle this.
        raise InputError(f"{error.reason} Save the {side} table as a file of its own.") from error
    notes.warnings += own.warnings
    for reason, count in own.dropped.items():
        notes.warn(
            f"{count:,} rows of a feature table were left out ({reason}): {own.examples[reason][0]}"
        )
    return table


def _read_however_quoted(
    side: str, source: Path | InMemory, options: ReadOptions
) -> tuple[pa.Table, Notes]:
    """No option speaks of a feature table's quoting, so the way that reads every line is taken."""

    def read(quoting: str | None) -> tuple[pa.Table, Notes]:
        own = Notes()  # its dropped lines are not interactions
        return _read(source, replace(options, quoting=quoting), own, side), own

    def read_whole(quoting: str, how: str) -> tuple[pa.Table, Notes] | None:
        with suppress(InputError):
            table, own = read(quoting)
            if "malformed line" not in own.dropped and not has_joined_rows(own):
                own.warn(f"Quotation marks in the {side} table are read as {how}.")
                return table, own
        return None

    try:
        usual = read(None)
    except InputError as error:
        if error.option == "quoting" and (
            other := read_whole("backslash", "escaped by backslashes")
            or read_whole("none", "part of its text")
        ):
            return other
        raise
    return (has_joined_rows(usual[1]) and read_whole("none", "part of its text")) or usual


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
