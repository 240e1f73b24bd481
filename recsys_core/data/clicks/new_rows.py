"""A table that is to be scored, read into the codes of the one that was trained on."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.data.dataset import Catalogue, Feature, Notes
from recsys_core.data.features import MOST_LEVELS_OF_GUESSED_CONTEXT
from recsys_core.data.reading.click_layouts import CRITEO, LIBFM, click_layout
from recsys_core.data.reading.criteo import read_criteo
from recsys_core.data.reading.formats import is_delimited, read_table
from recsys_core.data.reading.headers import has_header
from recsys_core.data.reading.ids import check_digits, folded, read_ids
from recsys_core.data.reading.libfm import read_libfm_as
from recsys_core.data.reading.numbers import BLANK_WORDS, read_numbers
from recsys_core.data.reading.options import ReadOptions
from recsys_core.data.reading.roles import column_called
from recsys_core.data.reading.sources import InMemory, Source, existing_path
from recsys_core.data.splits import ITEM, UNKNOWN
from recsys_core.errors import InputError
from recsys_core.phrases import listed

# No reading option speaks of this table, so the file has to settle these itself.
REMEDY = "Save it as a UTF-8 CSV file, or give a DataFrame."


@dataclass(frozen=True, eq=False)
class NewRows:
    table: pa.Table  # as it was read
    keys: np.ndarray
    warnings: list[str]


def read_new_rows(source: Source, catalogue: Catalogue, used: list[str]) -> NewRows:
    """It needs the columns of the `used` fields, in any order. Others are passed over."""
    notes = Notes()
    try:
        table = _read(source, catalogue, notes)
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
            find = _number_codes if feature.kind == "numeric" else _category_codes
            cells = table[names[feature.column]]
            keys[:, catalogue.key_column(feature)] = find(feature, cells, notes)
    except InputError as error:
        if error.option is None:
            raise
        raise InputError(f"{error.reason} {REMEDY}") from error
    left_out = [
        f"Not scored: {count:,} ({reason}), such as {notes.examples[reason][0]!r}."
        for reason, count in notes.dropped.items()
    ]
    return NewRows(table, keys, [*notes.warnings, *left_out])


def _read(source: Source, catalogue: Catalogue, notes: Notes) -> pa.Table:
    options = ReadOptions()
    file: Path | InMemory = source if isinstance(source, InMemory) else existing_path(source)
    if is_delimited(file):
        layout = click_layout(file, options)
        if layout == LIBFM:
            return read_libfm_as(file, catalogue.features, notes)
        if layout == CRITEO:
            return read_criteo(file, options, notes)
    table = read_table(file, ReadOptions(layout="rows"), first := Notes())
    is_named = any(not re.fullmatch(r"column \d+", each.column) for each in catalogue.features)
    if is_named and not has_header(table):  # names such as C1 pass for values above other codes
        return read_table(file, ReadOptions(layout="rows", header_row=1), notes)
    vars(notes).update(vars(first))
    return table


def _blank_code(feature: Feature) -> int:
    return len(feature.values) - 1 if feature.values[-1] is None else UNKNOWN


def _number_codes(feature: Feature, cells: pa.ChunkedArray, notes: Notes) -> np.ndarray:
    """Every bin starts at a value of the data, so the nearest value below is in the same bin."""
    try:
        numbers, unreadable = read_numbers(cells, feature.column, None)
    except InputError as error:  # a few rows may not show which the decimal mark is
        numbers, unreadable = read_numbers(cells, feature.column, "point")
        notes.warn(f"{error.reason} It is taken to be the point.")
    if unreadable.any():
        example = str(cells[int(unreadable.argmax())].as_py())[:40]
        notes.warn(
            f"{unreadable.sum():,} cells of {feature.column!r} are not numbers, such as "
            f"{example!r}, and count as blank."
        )
    known = np.array([value for value in feature.values if value is not None])
    below = (np.searchsorted(known, numbers, "right") - 1).clip(0)
    return np.where(np.isnan(numbers), _blank_code(feature), below)


def _category_codes(feature: Feature, cells: pa.ChunkedArray, notes: Notes) -> np.ndarray:
    check_digits(cells, feature.column)
    codes, ids = read_ids(cells)
    texts = pd.Series([*ids, ""], dtype="str")  # the last serves the code of a blank, -1
    known = pd.Series([value or "" for value in feature.values], dtype="str")
    found = pd.Index(known).get_indexer(texts)
    if (found == UNKNOWN).any():
        folds = len(known) <= MOST_LEVELS_OF_GUESSED_CONTEXT  # as loading does
        loose = _loosely(known, folds).drop_duplicates(keep=False)
        places = pd.Index(loose).get_indexer(_loosely(texts, folds))
        found = np.where(found == UNKNOWN, np.append(loose.index, UNKNOWN)[places], found)
    return found[codes]


def _loosely(texts: pd.Series, folds: bool) -> pd.Series:
    """Without what pandas or a spreadsheet changes: 007 becomes 7, and NA a blank."""
    texts = texts.mask(texts.str.lower().isin(BLANK_WORDS), "").str.removeprefix("'")
    texts = texts.str.replace(r"^0*(\d+)(\.0+)?$", r"\1", regex=True)
    return folded(texts) if folds else texts
