"""Stage 5, data set: from parsed rows to a Dataset, with its features and titles."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.cells import limits
from recsys_core.cells.column_names import find_column
from recsys_core.cells.columns import distinct, give_back_memory, take
from recsys_core.data.dataset import Catalogue, Dataset, Feature, title_feature
from recsys_core.errors import InputError
from recsys_core.readers.builtin.names import BUILT_IN
from recsys_core.readers.feature_tables import Joined, describe_new_ids, join_table
from recsys_core.readers.features import (
    context_feature,
    is_like_context,
    make_feature,
    text_feature,
)
from recsys_core.readers.fields import read_fields
from recsys_core.readers.purchases import finish_purchases, read_purchases
from recsys_core.readers.rows import PURCHASE_ROLES, SIDES, Rows, filter_rows, renumber, sort_ids
from recsys_core.readers.summary import make_dataset
from recsys_core.readers.title_columns import titles_or_ids
from recsys_core.splits.repeats import repeats_earlier_row
from recsys_core.text.reading import FeatureNote

SAMPLE_ROWS = 500_000
STEADY_SHARE = 0.98
Sides = dict[str, list[str]]  # the columns of the user, the item and the context, and the unused


def build_dataset(name: str, rows: Rows, source: dict[str, Any]) -> Dataset:
    if "user" in rows.roles:
        return _with_ids(name, rows, source)
    # A click table has one nameless user and item, which no model sees.
    features, fields = read_fields(rows)
    catalogue, coded = Catalogue([""], [""], [""], features), pd.DataFrame(rows.columns, copy=False)
    data = make_dataset(name, catalogue, coded, rows.value_kind, rows.notes, source)
    groups = int(coded["group"].max()) + 1 if "group" in coded else 0
    summary = replace(data.summary, users=0, items=0, fields=fields, groups=groups)
    return replace(data, summary=summary)


def _with_ids(name: str, rows: Rows, source: dict[str, Any]) -> Dataset:
    read_purchases(rows)
    repeated = repeats_earlier_row(rows.columns["user"], rows.columns["item"], rows.kept)
    is_unrated = rows.value_kind in ("none", "counts")
    is_log = is_unrated or "event" in rows.columns or bool(repeated.any())
    # Times or files settle the split of any other table, and built-in data has one order. Their
    # codes follow the rows, which keeps the runs that are stored for them.
    is_settled = bool(rows.columns.keys() & {"time", "part"}) or name in BUILT_IN
    is_sorted = is_log or not is_settled
    if is_sorted:
        sort_ids(rows)
    sides = _assign_sides(rows)
    context = []
    for column in sides["context"]:
        feature, codes = context_feature(rows, column, is_sorted)
        if feature:
            context.append(feature)
            rows.columns[feature.name], rows.roles[feature.name] = codes, column
    give_back_memory()
    filter_rows(rows, repeated)
    if not rows.kept.all():
        renumber(rows, by_id=is_sorted)
    joined = {side: join_table(side, rows) for side in rows.side_tables}
    had_prices = "price" in rows.columns
    finish_purchases(rows, joined["item"].columns if "item" in joined else {})
    if unused := [name for name in sides["unused"] if name not in _purchase_names(rows)]:
        rows.notes.warn(FeatureNote.UNUSED_COLUMNS(columns=unused))
    features = _features(rows, sides, joined, is_log) + context
    titles = _titles(rows, joined.get("item"))
    features += _title_features(rows, titles, joined.get("item"), features)
    limits.check_features(len(features))
    new_json = describe_new_ids(rows, features, joined)
    ids = rows.ids["user"].tolist(), rows.ids["item"].tolist()
    catalogue = Catalogue(*ids, titles, features, new_json)
    coded = pd.DataFrame(rows.columns, copy=False)
    about = rows.value_kind, rows.notes, source, is_log, rows.event_weights, is_sorted
    data = make_dataset(name, catalogue, coded, *about, rows.order_ids, rows.currency)
    has_item_prices = "price" in coded and not had_prices
    return replace(data, summary=replace(data.summary, has_item_prices=has_item_prices))


def _purchase_names(rows: Rows) -> list[str]:
    return [name for role, name in rows.roles.items() if role in PURCHASE_ROLES]


def _features(rows: Rows, sides: Sides, joined: dict[str, Joined], is_log: bool) -> list[Feature]:
    when = rows.columns.get("time", rows.columns.get("part")) if is_log else None
    features = []
    for side in SIDES:
        columns, lists = {name: _one_each(rows, name, side, when) for name in sides[side]}, []
        if join := joined.get(side):
            columns |= {name: cells[: len(rows.ids[side])] for name, cells in join.columns.items()}
            lists = join.lists
        elif getattr(rows.options, f"{side}_join_column"):
            raise InputError(f"A join column is chosen for the {side} table, but none is given.")
        unused = []
        for name, column in columns.items():
            feature = make_feature(side, name, column, rows.options.decimal, name in lists)
            if feature and feature.is_text and not (join and name in join.columns):
                feature = text_feature(name, _first_texts(rows, name))
            if feature:
                features.append(feature)
                rows.roles[feature.name] = name
                limits.check_features(len(features))
            else:
                unused.append(name)
        if unused:
            rows.notes.warn(FeatureNote.UNUSED_FEATURES(side=side, columns=unused))
    return features


def _titles(rows: Rows, join: Joined | None) -> list[str]:
    ids = rows.ids["item"]
    if join and join.titles is not None:
        return titles_or_ids(join.titles[: len(ids)], ids)
    if "title" in rows.roles:
        return titles_or_ids(_one_each(rows, rows.roles["title"], "item"), ids)
    return ids.tolist()


def _title_features(
    rows: Rows, titles: list[str], join: Joined | None, others: list[Feature]
) -> list[Feature]:
    """One, or none. A log's item is shown by its commonest title, but models get its first."""
    if not (column := rows.roles.get("title")):
        return []
    if not join or join.titles is None:
        titles = titles_or_ids(_first_texts(rows, column), rows.ids["item"])
    feature = title_feature(titles, rows.ids["item"].tolist())
    if column == rows.roles["item"]:  # the ids are names
        feature = replace(feature, values=titles)
    if any(other.name == feature.name for other in others):
        feature = replace(feature, column=column.replace(",", " "))
    if len({*feature.values}) < 2 or any(other.name == feature.name for other in others):
        return []
    rows.roles[feature.name] = column
    return [feature]


def _one_each(rows: Rows, name: str, side: str, when: np.ndarray | None = None) -> pa.ChunkedArray:
    cells, owners = rows.table[name].filter(rows.kept), rows.columns[side]
    return _commonest(cells, owners)[0] if when is None else _earliest(cells, owners, when)


def _first_texts(rows: Rows, name: str) -> pa.ChunkedArray:
    """Each item's earliest text, which no later row can change. Of several, the commonest."""
    codes, texts = distinct(rows.table[name].filter(rows.kept))
    items, count = rows.columns["item"], len(rows.ids["item"])
    is_blank = (texts == "").to_numpy()
    has_text = np.bincount(items[~is_blank[codes]], minlength=count) > 0
    if (when := rows.columns.get("time", rows.columns.get("part"))) is not None:
        when, start = np.nan_to_num(when.astype(float), nan=np.inf), np.full(count, np.inf)
        np.minimum.at(start, items, when)
        items, codes = (each[when == start[items]] for each in (items, codes))
    pairs, counts = np.unique(items.astype(np.int64) * len(texts) + codes, return_counts=True)
    item, code = np.divmod(pairs, len(texts))
    order = np.lexsort((texts.rank().to_numpy()[code], -counts, is_blank[code], item))
    first = code[order[np.diff(item[order], prepend=-1) != 0]]
    if late := np.count_nonzero(has_text & is_blank[first]):
        rows.notes.warn(FeatureNote.LATE_TEXT(items=late, column=name))
    return pa.chunked_array([pa.array(texts.to_numpy(object)[first], pa.string())])


def _assign_sides(rows: Rows) -> Sides:
    """Columns that plainly describe none of them are left out."""
    names, chosen = rows.table.column_names, rows.options.context_columns
    context = [find_column(names, name, "context_columns") for name in chosen or ()]
    if clash := set(context) - set(rows.free):
        raise InputError(f"The column {clash.pop()!r} is given two roles.", "context_columns")
    if "title" in rows.roles and not rows.options.title_column:
        _check_titles(rows)
    others = [name for name in rows.free if name not in context]
    unused = others[limits.MAX_FEATURES :]
    sides: Sides = {"user": [], "item": [], "context": context}
    for name in others[: limits.MAX_FEATURES]:
        side = _side_of(*_sample(rows, name))
        if side and (side != "context" or chosen is None):
            sides[side].append(name)
        else:
            unused.append(name)
    return sides | {"unused": unused}


def _sample(rows: Rows, name: str) -> tuple[pa.ChunkedArray, np.ndarray, np.ndarray]:
    """A column's cells in some of the kept rows, with their users and items."""
    some, step = np.zeros_like(rows.kept), len(rows.kept) // SAMPLE_ROWS + 1
    some[rows.kept.argmax() :: step] = True
    some &= rows.kept
    return rows.table[name].filter(some), rows.columns["user"][some], rows.columns["item"][some]


def _check_titles(rows: Rows) -> None:
    """A review's title or a customer's name changes among the rows of one item."""
    cells, _, items = _sample(rows, rows.roles["title"])
    if len(np.unique(items)) < len(items) and _commonest(cells, items)[1] < 0.5:
        del rows.roles["title"]


def _side_of(column: pa.ChunkedArray, users: np.ndarray, items: np.ndarray) -> str | None:
    """Whom an extra column of the interactions describes, if that is plain to see."""
    for side, owners in ("item", items), ("user", users):
        values, agreement = _commonest(column, owners)
        if agreement >= STEADY_SHARE and len(distinct(values)[1]) > 1:
            return side
    return "context" if is_like_context(column) else None


def _commonest(column: pa.ChunkedArray, owners: np.ndarray) -> tuple[pa.ChunkedArray, float]:
    """Each owner's commonest value, and the share of repeat rows that agree with it."""
    codes, texts = distinct(column)
    pairs, counts = np.unique(owners.astype(np.int64) * len(texts) + codes, return_counts=True)
    owner, code = np.divmod(pairs, len(texts))
    order = np.lexsort((counts, texts.to_numpy(object)[code] != "", owner))
    best = order[np.r_[owner[order][1:] != owner[order][:-1], True]]
    repeat_rows = len(owners) - len(best)
    agreement = (counts[best].sum() - len(best)) / repeat_rows if repeat_rows else 0.0
    first_row = np.unique(codes, return_index=True)[1]
    return take(column, first_row[code[best]]), float(agreement)


def _earliest(column: pa.ChunkedArray, owners: np.ndarray, when: np.ndarray) -> pa.ChunkedArray:
    """Each owner's first value, which no later row can change."""
    codes, texts = distinct(column)
    alphabetical = texts.rank(method="dense").to_numpy()[codes]
    order = np.lexsort((alphabetical, np.nan_to_num(when, nan=np.inf), owners))
    return take(column, order[np.diff(owners[order], prepend=-1) != 0])
