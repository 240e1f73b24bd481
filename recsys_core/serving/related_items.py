"""Items that go with a given one, judged from the data alone."""

import numpy as np
from scipy import sparse

from recsys_core.serving.genres import genre_feature, genres_of
from recsys_core.serving.trained_model import TrainedModel

# A half would be the cosine, under which best-sellers go with everything.
POPULARITY_DISCOUNT = 0.6
# What is left of the link between two items that share no genre.
ACROSS_GENRES = 0.15


def relatedness(trained: TrainedModel, items: np.ndarray, others: np.ndarray) -> np.ndarray:
    """[items, others]: how often the same users had both, and how many genres they share.

    Each row's best is 1, so that every item has the same say.
    """
    seen = trained.history.seen
    together = (seen[:, items].T.astype(np.float32) @ seen)[:, others].toarray()
    links = together / trained.item_counts[others] ** POPULARITY_DISCOUNT
    linked = links.any(0)
    links[:, linked] *= ACROSS_GENRES + _genre_overlap(trained, items, others[linked]) ** 2
    return links / links.max(1, keepdims=True, initial=1e-12)


def _genre_overlap(trained: TrainedModel, items: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The cosine of their genres, in which a rare genre counts for more."""
    feature = genre_feature(trained.catalogue)
    if feature is None:
        return np.zeros((len(items), len(others)))
    own = [genres_of(feature, item) for item in np.r_[items, others]]
    names, column = np.unique([genre for genres in own for genre in genres], return_inverse=True)
    row = np.arange(len(own)).repeat([len(genres) for genres in own])
    weights = np.log1p(len(own) / np.bincount(column))[column]
    weights /= np.sqrt(np.bincount(row, weights**2))[row]
    marks = sparse.csr_array((weights, (row, column)), (len(own), len(names)))
    return (marks[: len(items)] @ marks[len(items) :].T).toarray()
