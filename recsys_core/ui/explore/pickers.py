"""Finding an item by its title or id, or a category by its name, among any number of them."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from itertools import islice

import numpy as np
import streamlit as st

from recsys_core.splits.split import Split
from recsys_core.ui.components import plain, show_text
from recsys_core.ui.explore.chosen_runs import KEPT

MOST_OFFERED = 30_000  # the browser is sent them all, and searches them itself


@lru_cache(maxsize=1)
def item_titles(split: Split) -> dict[str, str]:
    """Of every item, the most popular first. A title that two items share gets their ids.

    Those with no training rows are here too, as a refit or a model with features lists them.
    """
    catalogue, titles, taken = split.catalogue.with_every_item, {}, set()
    popular = np.argsort(-split.item_counts, kind="stable").tolist()
    for code in (*popular, *range(len(popular), len(catalogue.item_ids))):
        item, title = catalogue.item_ids[code], catalogue.titles[code]
        titles[item] = f"{title} ({item})" if title in taken else title
        taken.add(title)
    return titles


def offered(
    names: Mapping[str, str], picked: Collection[str], what: str, key: str
) -> dict[str, str]:
    """The options of a picker. If there are too many to send, a search box narrows them first."""
    if len(names) > MOST_OFFERED:
        label = plain(f"Search all {len(names):,} {what}")
        hint = f"Without a search, the {MOST_OFFERED:,} most common are offered"
        typed = st.text_input(label, key=f"search-{key}", placeholder=hint, width=520, **KEPT)
        text = typed.strip().casefold()
        hits = (v for v, name in names.items() if text in name.casefold() or text == v.casefold())
        found = {value: names[value] for value in islice(hits, MOST_OFFERED)}
        if not found:
            show_text(f"Nothing is called {typed!r}.")
    else:
        found = dict(names)
    return found | {value: names.get(value, value) for value in picked}
