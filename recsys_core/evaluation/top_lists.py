"""Whether the top lists of a rating or like model are worse than listing what is popular.

A model can predict the ratings that people gave, and still not know what they will choose.
"""

import numpy as np

from recsys_core.contract.model import Model
from recsys_core.evaluation.intervals import FEWEST_USERS, Measurement
from recsys_core.evaluation.ranking_evaluator import place
from recsys_core.metrics import mean_of
from recsys_core.metrics.lists import Lists, ndcg_by_user
from recsys_core.scoring.lists import Cut, TieOrder
from recsys_core.scoring.scorers import score
from recsys_core.splits.history import trusted_count
from recsys_core.splits.split import ITEM, UNKNOWN, USER, Split

LENGTH = 10
PAIRS, FEWEST_SAMPLED, FIRST_LOOK = 400_000, 100, 50


def trails_popularity(model: Model, split: Split) -> bool:
    """By NDCG of the items rated above the mean, for a sample of validation users."""
    targets, counts = model.task.targets, split.item_counts
    liked = split.valid.keys[targets(split.valid.ratings) > targets(split.train.ratings).mean()]
    items = np.flatnonzero(counts >= trusted_count(counts, LENGTH))  # as `recommend` has it
    users = np.unique(liked[split.user_counts[liked[:, USER]] > 0, USER])
    users = np.random.default_rng(0).permutation(users)[: max(FEWEST_SAMPLED, PAIRS // len(items))]
    gaps = np.zeros(0)
    # The first few mostly settle it, and every run's end waits for this.
    for some in np.split(users, [FIRST_LOOK]) if len(users) >= FEWEST_USERS else ():
        if len(some):
            gaps = np.r_[gaps, _gains(model, split, liked, np.sort(some), items)]
            if Measurement(*mean_of(gaps)).interval(comparisons=2).sign < 0:
                return True
    return False


def _gains(
    model: Model, split: Split, liked: np.ndarray, users: np.ndarray, items: np.ndarray
) -> np.ndarray:
    """For each user, the model's NDCG less that of popularity."""
    keys = np.full((len(users), len(items), liked.shape[1]), UNKNOWN, np.int32)
    keys[:, :, USER], keys[:, :, ITEM] = users[:, None], items
    liked = liked[np.isin(liked[:, USER], users)]
    user = np.searchsorted(users, liked[:, USER])
    cut = Cut(LENGTH, np.ones(len(items), bool), TieOrder(split.item_counts[items]))
    had = split.history.seen[users][:, items]

    def ndcg(scores: np.ndarray) -> np.ndarray:
        lists = cut(scores.astype(np.float32), had)
        places = place(lists._replace(item=items[lists.item]), user, liked[:, ITEM], LENGTH)
        return ndcg_by_user(Lists(LENGTH, user, places))

    own = score(model, keys.reshape(-1, liked.shape[1])).reshape(had.shape)
    return ndcg(own) - ndcg(np.tile(split.item_counts[items], (len(users), 1)))
