"""Popular items on a plane, placed so that those a model finds alike lie together."""

import re
from collections import Counter

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from recsys_core.data.dataset import Feature
from recsys_core.scoring.scorers import unit_length
from recsys_core.serving.lookup import whole_number
from recsys_core.serving.recommender import Recommender
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.serving.vectors import embed
from recsys_core.splits.split import ITEM

MOST_GROUPS = 8
OTHER, UNGROUPED = "Other", "Items"
NEIGHBOURS = 10
STRANGERS = 40
STEPS = 400
GENRE_NAME = re.compile(r"genre|categor|kategor|class|type|department|section|tag", re.IGNORECASE)


def item_map(recommender: Recommender, most: int = 1500) -> pd.DataFrame:
    """item, title, x, y, group and count. Only nearness means anything; the axes do not."""
    trained = recommender._trained
    counts = trained.item_counts
    items = np.argsort(-counts, kind="stable")[: whole_number("most", most)]
    items = items[counts[items] > 0]
    x, y = layout(_likeness(trained, items))
    return pd.DataFrame(
        {
            "item": trained.item_ids[items],
            "title": trained.titles[items],
            "x": x,
            "y": y,
            "group": _groups(trained, items),
            "count": counts[items],
        }
    )


def _likeness(trained: TrainedModel, items: np.ndarray) -> np.ndarray:
    if links := trained.scorer.item_weights:
        weights = links.weights(items, items)
        return weights + weights.T
    vectors = embed(trained.model, ITEM, items)
    vectors = unit_length(vectors - vectors.mean(0))
    return vectors @ vectors.T


def layout(likeness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Neighbours attract and drawn strangers repel, as in UMAP. Points are complex numbers."""
    # A page waits for this. Libraries' t-SNE keeps more neighbours, but takes 6 to 9 times as long.
    count, random = len(likeness), np.random.default_rng(0)
    if count < 3:
        return np.arange(count, dtype=float), np.zeros(count)
    points = _first_places(likeness, random)
    np.fill_diagonal(likeness, -np.inf)
    k = min(NEIGHBOURS, max(1, count // 4))
    own, near = np.arange(count).repeat(k), np.argpartition(-likeness, k, 1)[:, :k].ravel()
    linked = likeness[own, near] != 0  # sparse weights can give an item fewer than k neighbours
    # Each pair pulls on both of its ends.
    own, near = np.r_[own[linked], near[linked]], np.r_[near[linked], own[linked]]
    for rate in np.linspace(1, 0, STEPS, endpoint=False):
        gaps = points[near] - points[own]
        pulls = gaps / (1 + _squared(gaps))
        pull = np.bincount(own, pulls.real, count) + 1j * np.bincount(own, pulls.imag, count)
        gaps = points[:, None] - points[random.integers(count, size=STRANGERS)]
        distances = _squared(gaps)
        push = (gaps / ((0.1 + distances) * (1 + distances))).sum(1)
        points += (rate * (pull + push) / k).astype(np.complex64)
    points -= points.mean()
    return points.real.astype(float), points.imag.astype(float)


def _first_places(likeness: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The two main directions keep the overall shape."""
    places = eigh(likeness, subset_by_index=(len(likeness) - 2, len(likeness) - 1))[1]
    if places.shape[1] < 2:  # LAPACK's partial solver can miss eigenvalues that are equal
        places = eigh(likeness, driver="evd")[1][:, -2:]
    # The jitter parts items that share a hash bucket.
    places = 4 * len(places) ** 0.5 * places + random.normal(0, 0.01, places.shape)
    return (places[:, 1] + 1j * places[:, 0]).astype(np.complex64)


def _squared(gaps: np.ndarray) -> np.ndarray:
    return gaps.real**2 + gaps.imag**2


def _groups(trained: TrainedModel, items: np.ndarray) -> list[str]:
    """Of an item's genres the rarest says most, as long as it makes a group worth a colour."""
    features = [f for f in trained.catalogue.features if f.side == "item"]
    features = [f for f in features if not (f.is_number or f.is_text)]
    if not features:
        return [UNGROUPED] * len(items)
    # One that is named like a genre, or failing that a list, or any category.
    feature = min(features, key=lambda f: (not GENRE_NAME.search(f.column), not f.is_list))
    genres = [_genres_of(feature, item) for item in items]
    shares = Counter(genre for own in genres for genre in own)
    rarest_first = [sorted(own, key=lambda genre: (shares[genre], genre)) for own in genres]
    kept = {genre for genre, _ in shares.most_common(3 * MOST_GROUPS)}
    while True:
        groups = [next((genre for genre in own if genre in kept), OTHER) for own in rarest_first]
        if len(kept) <= MOST_GROUPS:
            return groups
        sizes = Counter(groups)
        kept.remove(min(kept, key=lambda genre: (sizes[genre], genre)))


def _genres_of(feature: Feature, item: int) -> list[str]:
    value = feature.values[item] or ""
    parts = value.split("|") if feature.is_list else [value]
    return [part for part in dict.fromkeys(parts) if part]
