"""From a table with a label to a Dataset.

Every row gets the user 0 and the item 0, which no model sees, so that keys keep their shape.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.cells import limits
from recsys_core.cells.column_names import find_column
from recsys_core.cells.ids import MISSING, check_digits, read_ids
from recsys_core.cells.numbers import read_numbers
from recsys_core.data.dataset import FIELD, LABEL, Catalogue, Dataset, Feature
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers import libfm
from recsys_core.readers.click_layouts import LIBFM
from recsys_core.readers.clicks.field_kinds import CATEGORICAL, NUMERIC, UNUSED, Decision, decide
from recsys_core.readers.clicks.roles import click_roles
from recsys_core.readers.features import one_spelling
from recsys_core.readers.headers import index_column, unique_names
from recsys_core.readers.stray_times import check_times
from recsys_core.readers.summary import make_dataset
from recsys_core.readers.tables import Tables
from recsys_core.readers.time_columns import times_of
from recsys_core.readers.values import MAX_UNREADABLE_SHARE, Rows
from recsys_core.text.phrases import listed

KIND_OPTIONS = {
    NUMERIC: "numeric_columns",
    CATEGORICAL: "category_columns",
    UNUSED: "ignored_columns",
}


def build_click_table(
    name: str,
    tables: Tables,
    label: str,
    options: ReadOptions,
    notes: Notes,
    source: dict[str, Any],
) -> Dataset:
    notes.columns = click_roles(tables, label, options, notes)
    rows = Rows(tables.interactions, notes.columns, notes)
    columns = {"rating": _read_label(rows, label, options)}
    table = rows.table if rows.kept.all() else rows.table.filter(rows.kept)
    columns |= dict.fromkeys(("user", "item"), np.zeros(len(table), np.int32))
    if group := rows.roles.get("group"):
        columns["group"] = _read_groups(table[group], group, notes)
    if "time" in rows.roles:
        columns["time"] = _read_time(table, rows.roles, options, notes)
    if tables.part is not None:
        columns["part"] = tables.part[rows.kept]
    free = [column for column in table.column_names if column not in rows.roles.values()]
    settled = _settled(tables, free) | _chosen(free, options)
    features, decisions, sizes = [], {}, {}
    # A comma would cut the name in two in a list of features.
    for column, own in zip(free, unique_names([c.replace(",", " ") for c in free]), strict=True):
        cells = table[column]
        codes, levels = _sorted_levels(cells)
        counts = np.bincount(codes + 1, minlength=len(levels) + 1)[1:]
        decision = settled.get(column) or decide(column, cells, levels, counts, options.decimal)
        decisions[column], sizes[column] = decision, len(levels)
        if decision.kind == UNUSED:
            continue
        if decision.kind == NUMERIC:
            codes, values = _numbers(cells, column, options, notes)
        else:
            check_digits(cells, column)
            codes, values = _categories(codes, levels)
        features.append(Feature(FIELD, own, decision.kind, values))
        columns[features[-1].name], sizes[column] = codes, len(values)
        if len(features) > limits.MAX_FEATURES:
            limit = f"There are more than {limits.MAX_FEATURES} fields, which is the limit."
            raise InputError(limit, "ignored_columns")
    _report(decisions, notes)
    if not features:
        raise InputError(
            f"No column is left to predict {label!r} from. {notes.warnings[-1] if free else ''}"
        )
    catalogue, coded = Catalogue([""], [""], [""], features), pd.DataFrame(columns, copy=False)
    data = make_dataset(name, catalogue, coded, LABEL, notes, source)
    fields = {
        column: {"kind": decision.kind, "values": sizes[column], "why": decision.why}
        for column, decision in decisions.items()
    }
    groups = int(columns["group"].max()) + 1 if group else 0
    summary = replace(data.summary, users=0, items=0, fields=fields, groups=groups)
    return replace(data, summary=summary)


def _read_label(rows: Rows, name: str, options: ReadOptions) -> np.ndarray:
    """1 or 0, for the rows that are kept."""
    column = rows.table[name]
    numbers, unreadable = read_numbers(column, name, options.decimal or "point")
    if np.isnan(numbers).mean() > MAX_UNREADABLE_SHARE and not options.decimal:
        numbers, unreadable = read_numbers(column, name, None)
    levels = np.unique(numbers[~np.isnan(numbers)])
    if len(levels) != 2 or unreadable.mean() > MAX_UNREADABLE_SHARE:
        texts = _sorted_levels(column)[1].str[:20].tolist()
        raise InputError(
            f"The label {name!r} holds {listed(texts) or 'nothing'}. A click table's label has "
            "two values: 1 and 0, 1 and -1, yes and no, or true and false."
        )
    if levels.tolist() not in ([0, 1], [-1, 1]):
        rows.notes.warn(f"In {name!r}, {levels[1]:g} is read as yes and {levels[0]:g} as no.")
    rows.drop("label is neither yes nor no", unreadable)
    rows.drop("no label", np.isnan(numbers))
    return (numbers[rows.kept] == levels[1]).astype(np.float32)


def _read_groups(column: pa.ChunkedArray, name: str, notes: Notes) -> np.ndarray:
    check_digits(column, name)
    codes, levels = _sorted_levels(column)
    if blank := np.count_nonzero(codes == MISSING):
        notes.warn(f"{blank:,} rows have no {name!r}, and each is a group of its own.")
        codes[codes == MISSING] = len(levels) + np.arange(blank)
    return codes


def _read_time(
    table: pa.Table, roles: dict[str, str], options: ReadOptions, notes: Notes
) -> np.ndarray:
    times = times_of(table, roles, options, notes)
    if np.isnan(times).all():
        reason = f"The column {roles['time']!r} holds no readable dates."
        raise InputError(reason, "time_column", ["none"])
    check_times(times, table, np.ones(len(table), bool), notes)
    return times


def _settled(tables: Tables, free: list[str]) -> dict[str, Decision]:
    """What the file's layout says."""
    if tables.layout == LIBFM:
        numbers = Decision(NUMERIC, "an index with values other than 1")
        categories = Decision(CATEGORICAL, "indices that never share a line")
        return {name: numbers if name.startswith(libfm.NUMBERS) else categories for name in free}
    index = index_column(tables.interactions)
    return {index: Decision(UNUSED, "row numbers")} if index else {}


def _chosen(free: list[str], options: ReadOptions) -> dict[str, Decision]:
    """`all` stands for every column that no other option names."""
    named, rest = dict[str, Decision](), dict[str, Decision]()
    for kind, option in KIND_OPTIONS.items():
        names, decision = getattr(options, option) or (), Decision(kind, "your choice")
        is_all = [name.lower() for name in names] == ["all"] and not {*names} & {*free}
        found = rest if is_all else named
        for column in free if is_all else (find_column(free, name, option) for name in names):
            if found.setdefault(column, decision) != decision:
                raise InputError(f"The column {column!r} is given two kinds.", option)
    return rest | named


def _sorted_levels(column: pa.ChunkedArray) -> tuple[np.ndarray, pd.Series]:
    """Sorted, so that no code depends on the order of the rows."""
    codes, ids = read_ids(column)
    order = ids.argsort()
    places = np.append(order.argsort(), MISSING).astype(np.int32)
    return places[codes], pd.Series(ids[order], dtype="str")


def _categories(codes: np.ndarray, levels: pd.Series) -> tuple[np.ndarray, list[Any]]:
    merged, texts = pd.factorize(one_spelling(levels, codes), sort=True)
    return _with_blank(np.append(merged, MISSING)[codes], texts.tolist())


def _numbers(
    column: pa.ChunkedArray, name: str, options: ReadOptions, notes: Notes
) -> tuple[np.ndarray, list[Any]]:
    numbers, unreadable = read_numbers(column, name, options.decimal, notes=notes)
    if unreadable.any():
        example = str(column[int(unreadable.argmax())].as_py())[:40]
        found = f"{unreadable.sum():,} cells of {name!r} are not numbers, such as {example!r}"
        if unreadable.mean() > MAX_UNREADABLE_SHARE:
            raise InputError(f"{found}. Take it out of the numeric columns.")
        notes.warn(f"{found}, and count as blank.")
    codes, values = pd.factorize(numbers + 0.0, sort=True)
    return _with_blank(codes, values.tolist())


def _with_blank(codes: np.ndarray, values: list[Any]) -> tuple[np.ndarray, list[Any]]:
    """That a cell is blank often tells something, so it is a value too, and the last."""
    blank = codes == MISSING
    return np.where(blank, len(values), codes).astype(np.int32), values + [None] * bool(blank.any())


def _report(decisions: dict[str, Decision], notes: Notes) -> None:
    for kind, read_as, other in (
        (CATEGORICAL, "codes", "numeric"),
        (NUMERIC, "quantities", "category"),
    ):
        if names := [name for name, d in decisions.items() if d.is_guess and d.kind == kind]:
            notes.warn(
                f"Whole numbers that are read as {read_as}: {listed(names)}. If one is not, list "
                f"it among the {other} columns."
            )
    if unused := [f"{name} ({d.why})" for name, d in decisions.items() if d.kind == UNUSED]:
        notes.warn(f"Not used: {listed(unused)}.")
