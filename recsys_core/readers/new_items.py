"""A table of items for a trained model, read as the item table of its data was."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.cells.column_names import best_named, column_called
from recsys_core.cells.columns import describe_rows, take
from recsys_core.cells.ids import MISSING, check_digits, read_ids
from recsys_core.cells.numbers import read_later_numbers
from recsys_core.data.dataset import Catalogue, Feature, ReadAs
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers.feature_tables import join_role, values_as_lists
from recsys_core.readers.features import as_lists, find_levels, texts_of
from recsys_core.readers.fields import not_numbers
from recsys_core.readers.formats import is_text_file
from recsys_core.readers.frames import InMemory
from recsys_core.readers.headers import has_header, index_column
from recsys_core.readers.new_rows import REMEDY, as_far_as_it_fits
from recsys_core.readers.sources import Source, existing_path
from recsys_core.readers.tables import side_table
from recsys_core.readers.title_columns import titles_or_ids
from recsys_core.text.finding import Finding
from recsys_core.text.phrases import listed
from recsys_core.text.reading import Dropped, FeatureNote, FileNote
from recsys_core.text.serving import AddedNote


def read_new_items(
    source: Source, catalogue: Catalogue, used: Sequence[str], read_as: ReadAs
) -> tuple[Catalogue, list[Finding]]:
    """Each id once, with a value for each of the catalogue's item features. And any warnings.

    It needs the columns of the `used` features. The others serve filters, and may be absent.
    """
    notes, features = Notes(), [f for f in catalogue.features if f.side == "item"]
    table = _read(source, read_as, notes)
    key, title = _id_column(table, read_as), _title_column(table, read_as)
    names = {f.name: _column_of(f, table, read_as, title) for f in features}
    if lacking := [f for f in features if f.name in used and not names[f.name]]:
        missing = [_name_in_data(feature, read_as) for feature in lacking]
        raise InputError(
            f"The item table lacks columns that the model uses: {listed(missing)}. It has: "
            f"{listed(table.column_names)}. Add them, with a blank where a value is not known."
        )
    taken = key, title, index_column(table), *names.values()
    if unused := [name for name in table.column_names if name not in taken]:
        notes.warn(AddedNote.UNUSED_COLUMNS(columns=unused))
    check_digits(table[key], key)
    codes, ids = read_ids(table[key])
    if not len(ids):
        raise InputError(f"The item table has no ids in its column {key!r}.")
    if len(blank := np.flatnonzero(codes == MISSING)):
        about = {
            "reason": Dropped.BLANK(role="item"),
            "example": describe_rows(table, blank[:1])[0],
        }
        notes.warn(FileNote.FEATURE_ROWS_LEFT_OUT(rows=len(blank), **about))
    firsts = np.unique(codes, return_index=True)[1][-len(ids) :]
    read, lists = list[Feature](), list[str]()
    for feature in features:
        values: list[Any] = [None] * len(ids)
        if name := names[feature.name]:
            cells = take(table[name], firsts)
            if feature.is_list and (listing := values_as_lists(table[name], codes)) is not None:
                cells, lists = listing, [*lists, name]
            values = _values(feature, cells, read_as, notes)
        read.append(replace(feature, values=values))
    if repeats := len(table) - len(blank) - len(ids):
        note = FeatureNote.ALL_USED if lists else FeatureNote.FIRST_USED
        notes.warn(note(side="item", rows=repeats, columns=lists))
    titles = titles_or_ids(take(table[title], firsts), ids) if title else ids.tolist()
    return Catalogue([], ids.tolist(), titles, read), notes.warnings


def _read(source: Source, read_as: ReadAs, notes: Notes) -> pa.Table:
    file = source if isinstance(source, InMemory) else existing_path(source)
    options = ReadOptions(decimal=read_as.options.get("decimal"))
    try:
        if not is_text_file(file):
            return side_table("item", file, options, notes)
        options = as_far_as_it_fits(
            file, replace(options, encoding=read_as.options.get("encoding"))
        )
        table = side_table("item", file, options, first := Notes())
        if not has_header(table) and len(table) > 1:  # a few rows say little about a header
            headed = side_table("item", file, replace(options, header_row=1), second := Notes())
            if any(column_called(headed.column_names, name) for name in read_as.columns.values()):
                table, first = headed, second
    except InputError as error:
        if error.option is None:
            raise
        raise InputError(f"{error.reason} {REMEDY}") from error
    notes.warnings += first.warnings
    return table


def _id_column(table: pa.Table, read_as: ReadAs) -> str:
    """As the item table called it, or the interactions, or else by any name for it."""
    names = table.column_names
    own = [read_as.columns[role] for role in (join_role("item"), "item") if role in read_as.columns]
    for wanted in (*own, "item"):
        if found := column_called(names, wanted):
            return found
    others = [name for name in names if not column_called(list(read_as.columns.values()), name)]
    if len(fitting := best_named(others, "item") or best_named(others, "id")) == 1:
        return fitting[0]
    raise InputError(
        f"The item table needs a column of item ids called {[*own, 'item'][0]!r}. It has: "
        f"{listed(names)}."
    )


def _title_column(table: pa.Table, read_as: ReadAs) -> str | None:
    names, columns = table.column_names, read_as.columns
    others = [name for name in names if not column_called(list(columns.values()), name)]
    guess = next(iter(best_named(others, "title")), None)
    return column_called(names, columns.get("title", "title")) or guess


def _name_in_data(feature: Feature, read_as: ReadAs) -> str:
    return read_as.columns.get(feature.name, feature.column)


def _column_of(feature: Feature, table: pa.Table, read_as: ReadAs, title: str | None) -> str | None:
    is_title = _name_in_data(feature, read_as) == read_as.columns.get("title", "title")
    return title if is_title else column_called(table.column_names, feature.column)


def _values(feature: Feature, cells: pa.ChunkedArray, read_as: ReadAs, notes: Notes) -> list[Any]:
    if feature.is_text:
        return texts_of(cells)
    known = [value for value in feature.values if value is not None]
    if feature.is_number:
        decimal = read_as.options.get("decimal")
        numbers, unreadable = read_later_numbers(cells, feature.column, decimal, known)
        if unreadable.any():
            found = not_numbers(cells, feature.column, unreadable)
            notes.warn(FeatureNote.COUNTED_AS_BLANK(found=found))
        return pa.array(numbers, from_pandas=True).to_pylist()
    codes, levels = read_ids(cells)
    parts = pd.Series(levels, dtype="str")
    if feature.is_list:
        parts = as_lists(parts, _name_in_data(feature, read_as))
        parts = parts.str.split("|").explode().astype("str")
        known = [part for value in known for part in value.split("|")]
    known = list(dict.fromkeys(known))
    places = find_levels(parts, replace(feature, values=known))
    if unknown := list(dict.fromkeys(filter(None, parts[places < 0]))):
        notes.warn(AddedNote.NEW_VALUES(column=feature.column, values=unknown))
    parts = parts.where(places < 0, np.array([*known, ""], object)[places])
    spelled = parts.groupby(level=0).agg("|".join) if feature.is_list else parts
    return list(np.append(spelled.to_numpy(object), [None])[codes])
