"""Stage 5, data set: from parsed rows to a Dataset, with its features and titles."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.cells import limits
from recsys_core.cells.columns import give_back_memory
from recsys_core.data.dataset import Catalogue, Dataset, Feature
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers.builtin.names import BUILT_IN
from recsys_core.readers.extra_columns import assign_sides, commonest, earliest
from recsys_core.readers.feature_tables import Joined, join_table
from recsys_core.readers.features import context_feature, make_feature
from recsys_core.readers.filters import filter_rows, renumber, sort_ids
from recsys_core.readers.new_ids import describe_new_ids
from recsys_core.readers.summary import make_dataset
from recsys_core.readers.tables import Tables
from recsys_core.readers.title_columns import titles_or_ids
from recsys_core.readers.values import SIDES, Rows
from recsys_core.splits.repeats import repeats_earlier_row
from recsys_core.text.phrases import listed


def build_dataset(
    name: str, rows: Rows, tables: Tables, options: ReadOptions, source: dict[str, Any]
) -> Dataset:
    repeated = repeats_earlier_row(rows.columns["user"], rows.columns["item"], rows.kept)
    is_log = (
        rows.value_kind in ("none", "counts") or "event" in rows.columns or bool(repeated.any())
    )
    # Times or files settle the split of any other table, and built-in data has one order. Their
    # codes follow the rows, which keeps the runs that are stored for them.
    is_settled = bool(rows.columns.keys() & {"time", "part"}) or name in BUILT_IN
    is_sorted = is_log or not is_settled
    if is_sorted:
        sort_ids(rows)
    sides = assign_sides(rows, options)
    context = []
    for column in sides["context"]:
        cells = rows.table[column]
        feature, codes = context_feature(column, cells, rows.kept, options.decimal, is_sorted)
        if feature:
            context.append(feature)
            rows.columns[feature.name], rows.roles[feature.name] = codes, column
    give_back_memory()
    filter_rows(rows, options, repeated)
    if not rows.kept.all():
        renumber(rows, by_id=is_sorted)
    joined = {side: join_table(side, t, rows, options) for side, t in tables.features.items()}
    features = _features(rows, sides, joined, options, is_log) + context
    limits.check_features(len(features))
    new = describe_new_ids(rows, features, joined, options)
    ids = rows.ids["user"].tolist(), rows.ids["item"].tolist()
    catalogue = Catalogue(
        *ids, _titles(rows, joined.get("item")), features, new.to_json() if new else ""
    )
    coded = pd.DataFrame(rows.columns, copy=False)
    about = rows.value_kind, rows.notes, source
    return make_dataset(name, catalogue, coded, *about, is_log, rows.event_weights, is_sorted)


def _features(
    rows: Rows,
    sides: dict[str, list[str]],
    joined: dict[str, Joined],
    options: ReadOptions,
    is_log: bool,
) -> list[Feature]:
    when = rows.columns.get("time", rows.columns.get("part")) if is_log else None
    features = []
    for side in SIDES:
        columns, lists = {name: _one_each(rows, name, side, when) for name in sides[side]}, []
        if table := joined.get(side):
            columns |= {name: cells[: len(rows.ids[side])] for name, cells in table.columns.items()}
            lists = table.lists
        elif getattr(options, f"{side}_join_column"):
            raise InputError(f"A join column is chosen for the {side} table, but none is given.")
        unused = []
        for name, column in columns.items():
            if feature := make_feature(side, name, column, options.decimal, name in lists):
                features.append(feature)
                rows.roles[feature.name] = name
                limits.check_features(len(features))
            else:
                unused.append(name)
        if unused:
            rows.notes.warn(
                f"Not used as {side} features, being free text or the same throughout: "
                f"{listed(unused)}."
            )
    return features


def _titles(rows: Rows, table: Joined | None) -> list[str]:
    ids = rows.ids["item"]
    if table and table.titles is not None:
        return titles_or_ids(table.titles[: len(ids)], ids)
    if "title" in rows.roles:
        return titles_or_ids(_one_each(rows, rows.roles["title"], "item"), ids)
    return ids.tolist()


def _one_each(rows: Rows, name: str, side: str, when: np.ndarray | None = None) -> pa.ChunkedArray:
    cells, owners = rows.table[name].filter(rows.kept), rows.columns[side]
    return commonest(cells, owners)[0] if when is None else earliest(cells, owners, when)
