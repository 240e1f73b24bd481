"""Item kNN inside a model that cannot tell which items go together, for baskets and similar items.

It is fitted when it is first needed, and a model file holds it.
"""

from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from recsys_core.contract.embedding_model import EmbeddingModel
from recsys_core.model_parts.neighbour_model import NeighbourModel
from recsys_core.registry.models import MODELS
from recsys_core.scoring.scorers import ItemToItem, Scorer
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.serving.vectors import relates_items
from recsys_core.settings import Settings
from recsys_core.splits.split import USER
from recsys_core.training.records import Arrays

KNN = "item-knn"
# By use. Few neighbours suit baskets (`benchmarks/baskets.py`), but leave similar items short.
SETTINGS = {
    "basket": {"neighbours": 10, "shrinkage": 5.0},
    "similar": {"neighbours": 100, "shrinkage": 5.0},
}
# The work is the square of a user's items. Beyond this, the busiest users give a sample of theirs.
MOST_PAIRS = 500_000_000
SMALLEST_SAMPLE = 50


class Inner(NamedTuple):
    arrays: Arrays
    scorer: ItemToItem


_FITTED: WeakKeyDictionary[TrainedModel, dict[str, Inner]] = WeakKeyDictionary()


def knn_for(trained: TrainedModel, use: str) -> ItemToItem | None:
    """For one of `SETTINGS`. None where the model answers for itself."""
    return _fitted(trained, use).scorer if use in _uses(trained) else None


def knn_arrays(trained: TrainedModel) -> Arrays:
    """What a model file holds of it."""
    arrays = {use: _fitted(trained, use).arrays for use in _uses(trained)}
    return {f"{use}/{name}": each for use in arrays for name, each in arrays[use].items()}


def _uses(trained: TrainedModel) -> tuple[str, ...]:
    """To answer a basket, a model must both relate items and read those of a stranger."""
    # An earlier release's file of ratings or likes cannot tell a like from a dislike.
    knows_likes = trained.scale.task.ranks or trained.training_rows is not None
    if not trained.lists_items or not (knows_likes or trained.stored_knn):
        return ()
    if not relates_items(trained):
        return "basket", "similar"
    has_own_way = trained.scorer.new_user is not Scorer.new_user
    return () if has_own_way or isinstance(trained.model, EmbeddingModel) else ("basket",)


def _fitted(trained: TrainedModel, use: str) -> Inner:
    if use not in (known := _FITTED.setdefault(trained, {})):
        # With repeat items, each item would be its own nearest neighbour.
        task = replace(trained.scale.task, repeat_items="exclude")
        knn = MODELS[KNN](trained.model.encoding, Settings.of(SETTINGS[use]), task, trained.history)
        assert isinstance(knn, NeighbourModel)
        stored = ((name.partition("/"), each) for name, each in trained.stored_knn.items())
        knn.arrays = {name: each for (whose, _, name), each in stored if whose == use}
        if not knn.arrays:
            list(knn.solve(_within_bounds(_likes(trained))))
        scorer = knn.scorer()
        assert isinstance(scorer, ItemToItem)
        known[use] = Inner(knn.arrays, scorer)
    return known[use]


def _likes(trained: TrainedModel) -> sparse.csr_array:
    """float32 [users, items], a copy. Two items do not go together because someone disliked one."""
    history, rows = trained.history, trained.training_rows
    if trained.scale.task.ranks or rows is None:
        return history.matrix.copy()
    liked = rows.take(np.flatnonzero(rows.ratings >= np.float32(trained.ratings.liked_from)))
    pairs = np.ones(len(liked), bool), (liked.keys[:, USER], liked.items)
    return sparse.csr_array(pairs, history.seen.shape).astype(np.float32)


def _within_bounds(likes: sparse.csr_array) -> sparse.csr_array:
    lengths = np.diff(likes.indptr).astype(np.int64)
    most = int(lengths.max(initial=0))
    while most > SMALLEST_SAMPLE and (lengths.clip(max=most) ** 2).sum() > MOST_PAIRS:
        most = max(SMALLEST_SAMPLE, most * 9 // 10)
    random = np.random.default_rng(0)
    for user in np.flatnonzero(lengths > most):
        likes.data[likes.indptr[user] + random.permutation(lengths[user])[most:]] = 0
    likes.eliminate_zeros()
    return likes
