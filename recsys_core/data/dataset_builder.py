"""Stage 5, data set: from parsed rows to a Dataset, with its features and titles."""

from typing import Any

import pandas as pd
import pyarrow as pa

from recsys_core.data.dataset import Catalogue, Dataset, Feature
from recsys_core.data.extra_columns import assign_sides, commonest
from recsys_core.data.feature_tables import join_table, title_column
from recsys_core.data.features import context_feature, make_feature
from recsys_core.data.filters import filter_rows, merge_repeats, renumber
from recsys_core.data.reading import limits
from recsys_core.data.reading.columns import distinct, give_back_memory
from recsys_core.data.reading.options import ReadOptions
from recsys_core.data.reading.tables import Tables
from recsys_core.data.reading.values import SIDES, Rows
from recsys_core.data.summary import make_dataset
from recsys_core.errors import InputError


def build_dataset(
    name: str, rows: Rows, tables: Tables, options: ReadOptions, source: dict[str, Any]
) -> Dataset:
    sides = assign_sides(rows, options)
    context = []
    for column in sides["context"]:
        feature, codes = context_feature(column, rows.table[column], rows.kept, options.decimal)
        if feature:
            context.append(feature)
            rows.columns[feature.name], rows.roles[feature.name] = codes, column
    give_back_memory()
    merge_repeats(rows, [feature.name for feature in context])
    filter_rows(rows, options)
    if not rows.kept.all():
        renumber(rows)
    features, titles = _features_and_titles(rows, sides, tables, options.decimal)
    if len(features := features + context) > limits.MAX_FEATURES:
        raise InputError(f"There are {len(features)} features; the limit is {limits.MAX_FEATURES}.")
    catalogue = Catalogue(rows.ids["user"].tolist(), rows.ids["item"].tolist(), titles, features)
    coded = pd.DataFrame(rows.columns, copy=False)
    return make_dataset(name, catalogue, coded, rows.value_kind, rows.notes, source)


def _features_and_titles(
    rows: Rows, sides: dict[str, list[str]], tables: Tables, decimal: str | None
) -> tuple[list[Feature], list[str]]:
    def one_each(name: str, side: str) -> pa.ChunkedArray:
        return commonest(rows.table[name].filter(rows.kept), rows.columns[side])[0]

    features = []
    titles = one_each(rows.roles["title"], "item") if "title" in rows.roles else None
    for side in SIDES:
        columns = {name: one_each(name, side) for name in sides[side]}
        if side in tables.features:
            table = join_table(
                side, tables.features[side], rows.ids[side], rows.roles[side], rows.notes
            )
            columns |= dict(zip(table.column_names, table.columns, strict=True))
            if side == "item" and (title := title_column(table)):
                titles = columns.pop(title)
        for name, column in columns.items():
            if feature := make_feature(side, name, column, decimal):
                features.append(feature)
                rows.roles[feature.name] = name
    if titles is None:
        return features, rows.ids["item"].tolist()
    codes, texts = distinct(titles)
    named = zip(texts.to_numpy(object)[codes], rows.ids["item"], strict=True)
    return features, [title or item for title, item in named]
