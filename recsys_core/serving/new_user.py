"""Recommendations for someone who is not in the data, from a few items that they like or rate."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from recsys_core.errors import InputError
from recsys_core.serving import lookup
from recsys_core.serving.recommender import Recommender, as_frame
from recsys_core.serving.related_items import relatedness
from recsys_core.serving.similarity import relates_items
from recsys_core.serving.top_k import best_of
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.training.fold_in import Picks

SHORTLIST_PER_PLACE = 3
LIKE_BELOW_TOP = 0.3  # a like is a good rating, not a perfect one: about 4.4 of 5
SHORTLIST_NOTE = (
    "The data gives a shortlist: items chosen by the same people, and of the same genre if known. "
    "Each model is fitted to your picks and ranks that shortlist."
)


def recommend_for_new_user(
    recommender: Recommender,
    ratings: Mapping[Any, float | None],
    k: int = 10,
    shortlist: bool = True,
) -> pd.DataFrame:
    """rank, item, title, score, and `because`: the liked title that put it on the shortlist.

    A rating of None means liked. A few ratings hardly move a model off what everyone rates
    highly, so it ranks a shortlist of related items. The baselines keep their one list for all.
    `fallback` is true if the model cannot fold in a new user, and the list is what most liked.
    """
    trained, k = recommender._trained, lookup.whole_number("k", k)
    picked, values = _read_picks(trained, ratings)
    allowed = trained.candidates(k)
    allowed[picked] = False
    known = trained.knows_items(picked)
    items, values, candidates = picked[known], values[known], allowed.nonzero()[0]
    liked = values >= trained.ratings.liked_from
    because = np.full(len(allowed), "", object)
    if shortlist and liked.any() and relates_items(trained.model) and len(candidates):
        links = relatedness(trained, items, candidates)
        reasons = trained.titles[items[liked]][links[liked].argmax(0)]
        because[candidates] = np.where(links[liked].any(0), reasons, "")
        order = np.lexsort((-trained.item_counts[candidates], -np.where(liked, 1, -0.5) @ links))
        candidates = candidates[order[: SHORTLIST_PER_PLACE * k]]
    scores = np.full((1, len(allowed)), -np.inf, np.float32)
    logits = trained.model.score_new_user(Picks(items, values, liked, trained.scale), candidates)
    scores[0, candidates] = trained.fallback[candidates] if logits is None else logits
    entries = best_of(scores, k, trained.item_counts)
    if logits is not None:
        entries = entries._replace(score=trained.scale.predictions(entries.score))
    reasons = pd.array(because[entries.item], "str")
    return as_frame(trained, entries).assign(because=reasons, fallback=logits is None)


def _read_picks(
    trained: TrainedModel, ratings: Mapping[Any, float | None]
) -> tuple[np.ndarray, np.ndarray]:
    if not ratings:
        raise InputError("Like or rate at least one item.")
    ids, items = lookup.find(list(ratings), trained.catalogue.item_codes)
    if (items < 0).any():
        raise InputError(f"The data has no item {ids[items.argmin()]!r}.")
    if not trained.knows_items(items).any():
        raise InputError("No training row has any of these items. Pick a better-known one too.")
    low, liked_from, high = trained.ratings
    # A ranking run has dropped the noes and zeros, so its range proves nothing.
    bounded = not trained.scale.task.ranks
    for rating in ratings.values():
        if rating is None:
            continue
        if not isinstance(rating, Real) or not math.isfinite(rating):
            raise InputError(f"A rating must be a number, or None for a like; got {rating!r}.")
        if bounded and not low <= np.float32(rating) <= high:
            raise InputError(f"Ratings in this data run from {low:g} to {high:g}; got {rating}.")
    liked = high - LIKE_BELOW_TOP * (high - liked_from)
    values = [liked if rating is None else rating for rating in ratings.values()]
    return items, np.array(values, np.float32)
