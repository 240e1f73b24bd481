"""Users and items that a feature table describes, and that have no rows yet."""

from dataclasses import replace
from typing import Any

from recsys_core.data.dataset import Catalogue, Feature
from recsys_core.data.read_options import ReadOptions
from recsys_core.readers.feature_tables import Joined
from recsys_core.readers.features import more_values
from recsys_core.readers.title_columns import titles_or_ids
from recsys_core.readers.values import Rows


def describe_new_ids(
    rows: Rows, features: list[Feature], joined: dict[str, Joined], options: ReadOptions
) -> Catalogue | None:
    is_filtered = {
        "user": options.min_user_interactions or options.sample_users,
        "item": options.min_item_interactions or options.sample_users,
    }
    ids: dict[str, list[str]] = {"user": [], "item": []}
    values: dict[str, list[Any]] = {}
    titles: list[str] = []
    for side, table in joined.items():
        own = [f for f in features if f.side == side and rows.roles[f.name] in table.columns]
        if not len(new := table.new_ids):
            continue
        found = f"{len(new):,} of the {side} table's {table.size:,} {side}s have no rows"
        if is_filtered[side] or not own:
            rows.notes.warn(f"{found}, and are left out.")
            continue
        rows.notes.warn(f"{found} yet. Models that are trained with its features can score them.")
        ids[side] = new.tolist()
        for feature in own:
            name = rows.roles[feature.name]
            values[feature.name] = more_values(feature, name, table.columns[name], options.decimal)
        if side == "item":
            named = table.titles
            titles = ids[side] if named is None else titles_or_ids(named[-len(new) :], new)
    if not values:
        return None
    blank = {side: [None] * len(ids.get(side, ())) for side in (*ids, "context")}
    described = [replace(f, values=values.get(f.name, blank[f.side])) for f in features]
    return Catalogue(ids["user"], ids["item"], titles, described)
