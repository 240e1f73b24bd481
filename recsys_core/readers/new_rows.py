"""A table that is to be scored, read into the codes of the one that was trained on."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.cells.column_names import column_called
from recsys_core.cells.ids import check_digits, read_ids
from recsys_core.cells.numbers import read_later_numbers
from recsys_core.data.dataset import Catalogue, Feature, ReadAs
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers.features import find_levels
from recsys_core.readers.fields import not_numbers
from recsys_core.readers.formats import is_text_file, read_table
from recsys_core.readers.frames import InMemory, Opened
from recsys_core.readers.headers import has_header
from recsys_core.readers.layouts.criteo import read_criteo
from recsys_core.readers.layouts.libfm import read_libfm_as
from recsys_core.readers.reader import File
from recsys_core.readers.sources import Source, existing_path
from recsys_core.readers.tables import click_layout
from recsys_core.readers.text_files import UNICODE, first_lines, guess_encoding
from recsys_core.splits.split import ITEM, UNKNOWN
from recsys_core.text.finding import Finding
from recsys_core.text.phrases import listed
from recsys_core.text.reading import FeatureNote, FileNote

# No reading option speaks of this table, so the file has to settle these itself.
REMEDY = "Save it as a UTF-8 CSV file, or give a DataFrame."


@dataclass(frozen=True, eq=False)
class NewRows:
    table: pa.Table  # as it was read
    keys: np.ndarray
    warnings: list[Finding]


def read_new_rows(
    source: Source, catalogue: Catalogue, used: list[str], read_as: ReadAs
) -> NewRows:
    """It needs the columns of the `used` fields, in any order. Others are passed over."""
    notes, options = Notes(), ReadOptions(**read_as.options)
    try:
        table = _read(source, catalogue, options, notes)
        keys = np.full((len(table), len(catalogue.key_columns)), UNKNOWN, np.int32)
        keys[:, : ITEM + 1] = 0
        features = [feature for feature in catalogue.features if feature.name in used]
        names = {f.column: column_called(table.column_names, f.column) for f in features}
        if missing := [name for name, found in names.items() if found is None]:
            raise InputError(
                f"The table lacks columns that the model uses: {listed(missing)}. "
                f"It has: {listed(table.column_names)}."
            )
        for feature in features:
            cells = table[names[feature.column]]
            if feature.is_number:
                codes = _number_codes(feature, cells, options.decimal, notes)
            else:
                codes = _category_codes(feature, cells)
            keys[:, catalogue.key_column(feature)] = codes
    except InputError as error:
        if error.option is None:
            raise
        raise InputError(f"{error.reason} {REMEDY}") from error
    return NewRows(table, keys, notes.warnings + notes.left_out(FileNote.NOT_SCORED))


def _read(source: Source, catalogue: Catalogue, options: ReadOptions, notes: Notes) -> pa.Table:
    file: Opened = source if isinstance(source, InMemory) else existing_path(source)
    if not is_text_file(file):
        options = replace(options, encoding=None)
    else:
        options = as_far_as_it_fits(file, options)
        layout = click_layout(file, options)
        if layout == "libfm":
            return read_libfm_as(File(file, ReadOptions(), notes), catalogue.features)
        if layout == "criteo":
            return read_criteo(File(file, options, notes), needs_label=False)
    table = read_table(file, replace(options, layout="rows"), first := Notes())
    is_named = any(not re.fullmatch(r"column \d+", each.column) for each in catalogue.features)
    if is_named and not has_header(table):  # names such as C1 pass for values above other codes
        return read_table(file, replace(options, layout="rows", header_row=1), notes)
    vars(notes).update(vars(first))
    return table


def as_far_as_it_fits(path: Path, options: ReadOptions) -> ReadOptions:
    """The new file may have been saved by another program than the training file was."""
    if options.encoding and guess_encoding(path) in UNICODE:  # which is never in doubt
        options = replace(options, encoding=None)
    first_line = first_lines(path, options)[0]
    return options if (options.separator or "") in first_line else replace(options, separator=None)


def _number_codes(
    feature: Feature, cells: pa.ChunkedArray, decimal: str | None, notes: Notes
) -> np.ndarray:
    """Every bin starts at a value of the data, so the nearest value below is in the same bin."""
    known = np.array([value for value in feature.values if value is not None])
    numbers, unreadable = read_later_numbers(cells, feature.column, decimal, known)
    if unreadable.any():
        found = not_numbers(cells, feature.column, unreadable)
        notes.warn(FeatureNote.COUNTED_AS_BLANK(found=found))
    below = (np.searchsorted(known, numbers, "right") - 1).clip(0)
    blank = len(known) if feature.values[-1] is None else UNKNOWN
    return np.where(np.isnan(numbers), blank, below)


def _category_codes(feature: Feature, cells: pa.ChunkedArray) -> np.ndarray:
    check_digits(cells, feature.column)
    codes, ids = read_ids(cells)
    texts = pd.Series([*ids, ""], dtype="str")  # the last serves the code of a blank, -1
    return find_levels(texts, feature)[codes]
