"""Item kNN inside a model that cannot tell which items go together, for baskets and similar items.

It is fitted when it is first needed, and a model file holds it.
"""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from recsys_core.contract.embedding_model import EmbeddingModel
from recsys_core.data.schema import FieldType
from recsys_core.model_parts.neighbour_model import NeighbourModel
from recsys_core.registry.models import MODELS
from recsys_core.scoring.scorers import ItemToItem, Scorer
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.serving.vectors import relates_items
from recsys_core.settings import Settings
from recsys_core.splits.split import USER
from recsys_core.training.records import Arrays

KNN = "item-knn"
SETTINGS = {"neighbours": 100, "shrinkage": 20.0}  # `benchmarks/baskets.py` compares others
# The work is the square of a user's items. Beyond this, the busiest users give a sample of theirs.
MOST_PAIRS = 500_000_000
SMALLEST_SAMPLE = 50
_FITTED: WeakKeyDictionary[TrainedModel, tuple[Arrays, ItemToItem]] = WeakKeyDictionary()


def knn_for_similar_items(trained: TrainedModel) -> ItemToItem | None:
    """None where the model answers for itself."""
    return None if relates_items(trained) or not _can_have_knn(trained) else _fitted(trained)[1]


def knn_for_baskets(trained: TrainedModel) -> ItemToItem | None:
    """None where the model answers for itself."""
    return _fitted(trained)[1] if _needs_knn(trained) else None


def knn_arrays(trained: TrainedModel) -> Arrays:
    """What a model file holds of it."""
    return _fitted(trained)[0] if _needs_knn(trained) else {}


def _needs_knn(trained: TrainedModel) -> bool:
    """To answer a basket, a model must both read a stranger's items and relate them to others."""
    if not _can_have_knn(trained):
        return False
    has_own_way = trained.scorer.new_user is not Scorer.new_user
    reads_picks = has_own_way or isinstance(trained.model, EmbeddingModel)
    return not (reads_picks and relates_items(trained))


def _can_have_knn(trained: TrainedModel) -> bool:
    """An earlier release's file of ratings or likes cannot tell a like from a dislike."""
    knows_likes = trained.scale.task.ranks or trained.training_rows is not None
    return trained.catalogue.schema.has(FieldType.ID) and (knows_likes or bool(trained.stored_knn))


def _fitted(trained: TrainedModel) -> tuple[Arrays, ItemToItem]:
    if trained not in _FITTED:
        # With repeat items, each item would be its own nearest neighbour.
        task = replace(trained.scale.task, repeat_items="exclude")
        knn = MODELS[KNN](trained.model.encoding, Settings.of(SETTINGS), task, trained.history)
        assert isinstance(knn, NeighbourModel)
        knn.arrays = dict(trained.stored_knn)
        if not knn.arrays:
            list(knn.solve(_within_bounds(_likes(trained))))
        scorer = knn.scorer()
        assert isinstance(scorer, ItemToItem)
        _FITTED[trained] = knn.arrays, scorer
    return _FITTED[trained]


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
