"""What the views of Explore share: the chosen runs' models, and the items to pick from."""

from functools import lru_cache

import numpy as np

from recsys_core.experiments.leaderboard import Entry
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.splits.split import Split
from recsys_core.store.runs import Run

Chosen = list[tuple[Entry, Run]]
MOST_SEARCHED = 30_000

model_of = lru_cache(maxsize=5)(recommender_of)


def item_titles(split: Split) -> dict[str, str]:
    """The most popular first. A title that two items share gets their ids."""
    codes = np.argsort(-split.item_counts, kind="stable")[:MOST_SEARCHED]
    catalogue, titles, taken = split.catalogue, {}, set()
    for code in codes[split.item_counts[codes] > 0].tolist():
        item, title = catalogue.item_ids[code], catalogue.titles[code]
        titles[item] = f"{title} ({item})" if title in taken else title
        taken.add(title)
    return titles
