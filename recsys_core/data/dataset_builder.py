"""Stage 5, data set: from parsed rows to a Dataset, with its features and titles."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.data.builtin import BUILT_IN
from recsys_core.data.dataset import Catalogue, Dataset, Feature
from recsys_core.data.extra_columns import assign_sides, commonest, earliest
from recsys_core.data.feature_tables import join_table
from recsys_core.data.features import context_feature, make_feature
from recsys_core.data.filters import filter_rows, renumber, sort_ids
from recsys_core.data.join_columns import guess_join_column
from recsys_core.data.new_ids import describe_new_ids
from recsys_core.data.reading import limits
from recsys_core.data.reading.column_names import suits
from recsys_core.data.reading.columns import distinct, give_back_memory
from recsys_core.data.reading.headers import has_header, index_column
from recsys_core.data.reading.options import ReadOptions
from recsys_core.data.reading.roles import column_called, find_column
from recsys_core.data.reading.tables import Tables
from recsys_core.data.reading.values import SIDES, Rows
from recsys_core.data.repeats import repeats_earlier_row
from recsys_core.data.summary import make_dataset
from recsys_core.data.title_columns import guess_title_column
from recsys_core.errors import InputError
from recsys_core.phrases import listed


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
    features, titles = _features_and_titles(rows, sides, tables, options, is_log)
    if len(features := features + context) > limits.MAX_FEATURES:
        raise InputError(f"There are {len(features)} features; the limit is {limits.MAX_FEATURES}.")
    new = describe_new_ids(rows, features, tables, options)
    ids = rows.ids["user"].tolist(), rows.ids["item"].tolist()
    catalogue, coded = (
        Catalogue(*ids, titles, features, new),
        pd.DataFrame(rows.columns, copy=False),
    )
    about = rows.value_kind, rows.notes, source
    return make_dataset(name, catalogue, coded, *about, is_log, rows.event_weights, is_sorted)


def _features_and_titles(
    rows: Rows, sides: dict[str, list[str]], tables: Tables, options: ReadOptions, is_log: bool
) -> tuple[list[Feature], list[str]]:
    when = rows.columns.get("time", rows.columns.get("part")) if is_log else None

    def one_each(name: str, side: str, when: np.ndarray | None = None) -> pa.ChunkedArray:
        cells, owners = rows.table[name].filter(rows.kept), rows.columns[side]
        return commonest(cells, owners)[0] if when is None else earliest(cells, owners, when)

    features = []
    titles = one_each(rows.roles["title"], "item") if "title" in rows.roles else None
    for side in SIDES:
        columns = {name: one_each(name, side, when) for name in sides[side]}
        if side in tables.features:
            joined, own_titles = _joined(side, tables.features[side], rows, options)
            columns |= joined
            titles = titles if own_titles is None else own_titles
        elif getattr(options, f"{side}_join_column"):
            raise InputError(f"A join column is chosen for the {side} table, but none is given.")
        unused = []
        for name, column in columns.items():
            if feature := make_feature(side, name, column, options.decimal):
                features.append(feature)
                rows.roles[feature.name] = name
            else:
                unused.append(name)
        if unused:
            rows.notes.warn(
                f"Not used as {side} features, being free text or the same throughout: "
                f"{listed(unused)}."
            )
    if titles is None:
        return features, rows.ids["item"].tolist()
    codes, texts = distinct(titles)
    named = zip(texts.to_numpy(object)[codes], rows.ids["item"], strict=True)
    return features, [title or item for title, item in named]


def _joined(
    side: str, table: pa.Table, rows: Rows, options: ReadOptions
) -> tuple[dict[str, pa.ChunkedArray], pa.ChunkedArray | None]:
    """The table's columns that may be features, and its titles, in the order of the ids."""
    names, ids, option = table.column_names, rows.ids[side], f"{side}_join_column"
    if wanted := getattr(options, option):
        key = find_column(names, wanted, option)
    else:
        key = guess_join_column(side, table, ids, rows.roles[side], rows.notes)
    joined = join_table(side, table, ids, key, rows.notes)
    others = [name for name in names if name not in (key, index_column(table))]
    # Row numbers that were nearly taken for the ids describe nothing.
    if wanted and names[0] in others and has_header(table) and suits(names[0], "row number"):
        rows.notes.warn(f"Not used: the row numbers in the {side} table's {others.pop(0)!r}.")
    title = None
    if side == "item":
        title, others = _title_among(table, key, others, rows, options.title_column)
    return {name: joined[name] for name in others}, joined[title] if title else None


def _title_among(
    table: pa.Table, key: str, others: list[str], rows: Rows, wanted: str | None
) -> tuple[str | None, list[str]]:
    """The item table's title column, if its titles are to be shown, and the columns left."""
    title = column_called(table.column_names, wanted) if wanted else None
    if title is None:
        # Nothing is guessed from contents where there are titles already.
        by_contents = not (wanted or "title" in rows.roles or suits(key, "title"))
        title = guess_title_column(table.select(others), by_contents, rows.notes)
        if wanted:  # none, or a column of the interactions
            return None, [name for name in others if name != title]
    if title:
        rows.roles["title"] = title
    return title, [name for name in others if name != title]
