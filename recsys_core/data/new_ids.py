"""Users and items that a feature table describes, and that have no rows yet."""

from dataclasses import replace
from typing import Any

import numpy as np

from recsys_core.data.dataset import Catalogue, Feature
from recsys_core.data.feature_tables import join_role, rows_of
from recsys_core.data.features import more_values
from recsys_core.data.reading.columns import distinct
from recsys_core.data.reading.ids import read_ids
from recsys_core.data.reading.options import ReadOptions
from recsys_core.data.reading.tables import Tables
from recsys_core.data.reading.values import Rows


def describe_new_ids(
    rows: Rows, features: list[Feature], tables: Tables, options: ReadOptions
) -> Catalogue | None:
    is_filtered = {
        "user": options.min_user_interactions or options.sample_users,
        "item": options.min_item_interactions or options.sample_users,
    }
    ids: dict[str, list[str]] = {"user": [], "item": []}
    values: dict[str, list[Any]] = {}
    titles: list[str] = []
    for side, table in tables.features.items():
        codes, listed = read_ids(table[rows.roles[join_role(side)]])
        new = np.flatnonzero(rows.ids[side].get_indexer(listed) < 0)
        own = [f for f in features if f.side == side and rows.roles[f.name] in table.column_names]
        if not len(new):
            continue
        found = f"{len(new):,} of the {side} table's {len(listed):,} {side}s have no rows"
        if is_filtered[side] or not own:
            rows.notes.warn(f"{found}, and are left out.")
            continue
        rows.notes.warn(f"{found} yet. Models that are trained with its features can score them.")
        ids[side] = listed[new].tolist()
        # After the others, whose cells settle how a number is written.
        both = rows_of(table, codes, np.r_[listed.get_indexer(rows.ids[side]), new])
        for feature in own:
            name = rows.roles[feature.name]
            values[feature.name] = more_values(feature, name, both[name], options.decimal)
        if side == "item":
            titles = ids[side]
            if (title := rows.roles.get("title")) in table.column_names:
                cells, texts = distinct(both[title][len(rows.ids[side]) :])
                titles = [text or item for text, item in zip(texts[cells], titles, strict=True)]
    if not values:
        return None
    blank = {side: [None] * len(ids.get(side, ())) for side in (*ids, "context")}
    described = [replace(f, values=values.get(f.name, blank[f.side])) for f in features]
    return Catalogue(ids["user"], ids["item"], titles, described)
