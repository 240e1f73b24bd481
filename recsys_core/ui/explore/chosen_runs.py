"""What the views of Explore share: the chosen runs' models, and the items to pick from."""

from functools import lru_cache

import numpy as np

from recsys_core.experiments.leaderboard import Entry
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.serving.recommender import Recommender
from recsys_core.splits.split import Split
from recsys_core.store.runs import Run
from recsys_core.store.store import Store

Chosen = list[tuple[Entry, Run]]
MOST_SEARCHED = 30_000


def model_of(store: Store, run: Run) -> Recommender:
    return _restored(store, run.id, run.worker_seconds)


@lru_cache(maxsize=5)
def _restored(store: Store, run: str, worker_seconds: float) -> Recommender:
    """`worker_seconds` tells a run from the same one trained again."""
    return recommender_of(store, store.find(run))


def item_titles(split: Split) -> dict[str, str]:
    """The most popular first. A title that two items share gets their ids."""
    codes = np.argsort(-split.item_counts, kind="stable")[:MOST_SEARCHED]
    catalogue, titles, taken = split.catalogue, {}, set()
    for code in codes[split.item_counts[codes] > 0].tolist():
        item, title = catalogue.item_ids[code], catalogue.titles[code]
        titles[item] = f"{title} ({item})" if title in taken else title
        taken.add(title)
    return titles
