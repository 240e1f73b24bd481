"""How the lists look: whether their items differ, and how much of them goes to best-sellers."""

import numpy as np

from recsys_core.metrics.lists import Lists
from recsys_core.metrics.metric import Estimate, metric
from recsys_core.metrics.shown import EMPTY

CROWD = 4  # look-alikes in one list


@metric("Variety", "The share of a list's pairs of items that do not look alike.", is_share=True)
def variety(lists: Lists) -> Estimate | None:
    if not (shown := lists.shown):
        return None
    lengths = shown.lengths[shown.compared]
    twice_alike, twice_pairs = shown.look_alikes.sum(1), lengths * (lengths - 1)
    return _share(lists, shown.user[shown.compared], twice_pairs - twice_alike, twice_pairs)


@metric(
    "Look-alikes",
    "The share of lists with four or more look-alikes: an item, and three that are like it.",
    higher_is_better=False,
    is_share=True,
)
def look_alikes(lists: Lists) -> Estimate | None:
    if not (shown := lists.shown) or lists.k < CROWD:
        return None
    is_crowded = shown.look_alikes.max(1) >= CROWD - 1
    return _share(lists, shown.user[shown.compared], is_crowded, shown.lengths[shown.compared] > 0)


@metric(
    "Best-sellers",
    "The share of a list's places that go to the most popular items, which have a fifth of the "
    "training rows between them.",
    higher_is_better=False,
    is_share=True,
)
def best_sellers(lists: Lists) -> Estimate | None:
    if not (shown := lists.shown):
        return None
    places = (shown.is_best_seller[shown.items] & (shown.items != EMPTY)).sum(1)
    return _share(lists, shown.user, places, shown.lengths)


def _share(lists: Lists, user: np.ndarray, part: np.ndarray, whole: np.ndarray) -> Estimate | None:
    """From each list's, the mean of each user's. A user with nothing to count is left out."""
    parts, wholes = lists.by_user(user, part), lists.by_user(user, whole)
    if not (counts := wholes > 0).any():
        return None
    shares = parts / wholes.clip(1)
    mean = shares[counts].mean()
    return Estimate(float(mean), counts * (shares - mean) / counts.sum())
