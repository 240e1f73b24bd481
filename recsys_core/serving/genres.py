"""The item feature that says what kind of thing an item is."""

import re

from recsys_core.data.dataset import Catalogue, Feature

GENRE_NAME = re.compile(r"genre|categor|kategor|class|type|department|section|tag", re.IGNORECASE)


def genre_feature(catalogue: Catalogue) -> Feature | None:
    """One that is named like a genre, or failing that a list, or any category."""
    features = [f for f in catalogue.features if f.side == "item" and f.kind != "numeric"]
    return min(
        features,
        key=lambda feature: (not GENRE_NAME.search(feature.column), feature.kind != "multi-valued"),
        default=None,
    )


def genres_of(feature: Feature, item: int) -> list[str]:
    value = feature.values[item]
    if value is None:
        return []
    parts = value.split("|") if feature.kind == "multi-valued" else [value]
    return [part for part in dict.fromkeys(parts) if part]
