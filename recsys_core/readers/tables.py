"""Stage 2, table: from files to one table of interactions, and any of users and items."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from recsys_core.cells.column_names import find_column, plain
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import NONE, ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers.formats import is_text_file, read_table, reader_for
from recsys_core.readers.formats.delimited import StrayQuoteError, has_joined_rows
from recsys_core.readers.frames import Opened, SparseMatrix, from_sparse
from recsys_core.readers.layouts.criteo import is_criteo, read_criteo
from recsys_core.readers.layouts.libfm import is_libfm, read_libfm
from recsys_core.readers.layouts.matrix import is_matrix, unpivot
from recsys_core.readers.layouts.user_lists import holds_lists, read_lists, unstack
from recsys_core.readers.reader import File
from recsys_core.readers.rows import SIDES, Rows
from recsys_core.readers.text_files import first_lines
from recsys_core.splits.holdout import PART_NAMES
from recsys_core.text.reading import Dropped, FileNote

MEND_QUOTES = 'Put that value in quotation marks, and double those inside it: "12"" single".'
CLICK_LAYOUTS = {"libfm": is_libfm, "criteo": is_criteo}  # each told by a file's first lines


def read_tables(files: dict[str, Opened], options: ReadOptions, notes: Notes) -> Rows:
    given = [files[role] for role in ("source", "valid", "test") if role in files]
    # The training file decides, since a test file with one item for each user looks like rows.
    layout = options.layout or _layout_of(given[0], options, notes)
    laid_out = replace(options, layout=layout)
    if layout in CLICK_LAYOUTS:
        texts = [File(path, laid_out, notes) for path in given if is_text_file(path)]
        if len(texts) < len(given):
            raise InputError(f"The {layout} layout is one of text files.", "layout", ["rows"])
        parts = read_libfm(texts) if layout == "libfm" else [read_criteo(file) for file in texts]
    else:
        read = [_interactions(file, laid_out, notes) for file in given]
        parts, layout = [table for table, _ in read], read[0][1]
    rows = Rows(parts[0] if len(parts) == 1 else _stack(parts), options, notes)
    rows.layout = layout
    if len(parts) > 1:
        rows.part = np.repeat(np.arange(3, dtype=np.int8), [len(table) for table in parts])
    # A user or item table has a layout of its own, but shares the spelling of its values.
    spelling = ReadOptions(encoding=options.encoding, decimal=options.decimal)
    for side in SIDES:
        if f"{side}s" in files:
            rows.side_tables[side] = side_table(side, files[f"{side}s"], spelling, notes)
    return rows


def click_layout(path: Path, options: ReadOptions) -> str | None:
    if options.header_row:
        return None
    lines = [line for line in first_lines(path, options) if line.strip()]
    return next((name for name, is_mine in CLICK_LAYOUTS.items() if is_mine(lines)), None)


def _layout_of(source: Opened, options: ReadOptions, notes: Notes) -> str | None:
    given = None if options.label_column in (None, NONE) else "rows"
    if options.user_column or options.item_column or not is_text_file(source):
        return given
    if layout := click_layout(source, options) or given:
        return layout
    if holds_lists(source, options):
        notes.warn(FileNote.LISTS(file=source.name))
        return "lists"
    return None


def _interactions(
    source: Opened, options: ReadOptions, notes: Notes
) -> tuple[pa.Table, str | None]:
    """One in each row, and the layout that they had."""
    if isinstance(source, SparseMatrix):
        return from_sparse(source, options, notes), None
    if options.layout == "lists":
        if is_text_file(source):
            return read_lists(File(source, options, notes)), "lists"
        bare = replace(options, header_row=options.header_row or 0)
        return unstack(read_table(source, bare, notes)), "lists"
    table = read_table(source, options, notes)
    if isinstance(source, Path):
        options = replace(options, layout=options.layout or reader_for(source).layout)
    elif isinstance(source, np.ndarray):
        options = replace(options, layout=options.layout or "matrix")
    if is_matrix(table, options):
        return unpivot(without_ignored(table, options), options, notes), "matrix"
    return table, options.layout


def without_ignored(table: pa.Table, options: ReadOptions) -> pa.Table:
    names, ignored = table.column_names, options.ignored_columns or ()
    return table.drop_columns({find_column(names, name, "ignored_columns") for name in ignored})


def side_table(side: str, source: Opened, options: ReadOptions, notes: Notes) -> pa.Table:
    try:
        table, own = _read_however_quoted(side, source, options)
    except StrayQuoteError as error:
        raise InputError(f"{error.fault} {MEND_QUOTES}") from error
    except InputError as error:
        if error.option in (None, "encoding"):
            raise
        # The other options speak of the interactions, so no answer could settle this.
        raise InputError(f"{error.reason} Save the {side} table as a file of its own.") from error
    notes.warnings += own.warnings
    for finding in own.left_out(FileNote.FEATURE_ROWS_LEFT_OUT):
        notes.warn(finding)
    return table


def _read_however_quoted(side: str, source: Opened, options: ReadOptions) -> tuple[pa.Table, Notes]:
    """No option speaks of a feature table's quoting, so the way that reads every line is taken."""

    def read(quoting: str | None) -> tuple[pa.Table, Notes]:
        own = Notes()  # its dropped lines are not interactions
        return read_table(source, replace(options, quoting=quoting), own, side), own

    def read_whole(quoting: str) -> tuple[pa.Table, Notes] | None:
        with suppress(InputError):
            table, own = read(quoting)
            if Dropped.MALFORMED() not in own.dropped and not has_joined_rows(own):
                note = FileNote.QUOTES_AS_TEXT if quoting == "none" else FileNote.QUOTES_ESCAPED
                own.warn(note(side=side))
                return table, own
        return None

    try:
        usual = read(None)
    except StrayQuoteError:
        if other := read_whole("backslash") or read_whole("none"):
            return other
        raise
    return (has_joined_rows(usual[1]) and read_whole("none")) or usual


def _stack(parts: list[pa.Table]) -> pa.Table:
    """Training, validation and test rows under the training file's column names."""
    columns = {}
    for name in parts[0].column_names:
        pieces = []
        for label, table in zip(PART_NAMES, parts, strict=True):
            matches = [other for other in table.column_names if plain(other) == plain(name)]
            if not matches:
                raise InputError(f"The {label} data lacks the training data's column {name!r}.")
            pieces.append(table[name if name in matches else matches[0]])
        if len({piece.type for piece in pieces}) > 1:
            pieces = [piece.cast(pa.string()) for piece in pieces]
        chunks = [chunk for piece in pieces for chunk in piece.chunks]
        columns[name] = pa.chunked_array(chunks, pieces[0].type)
    return pa.table(columns)
