"""Metric definitions. Each gives its value and every row's influence on it, for intervals."""

from typing import NamedTuple

import numpy as np


class Metric(NamedTuple):
    label: str
    higher_is_better: bool
    help: str
    is_share: bool = False  # and so reads best as a percentage
    most: float = 1.0


METRICS = {
    "rmse": Metric("RMSE", False, "The typical error of a predicted rating; lower is better."),
    "mae": Metric("MAE", False, "The average error of a predicted rating; lower is better."),
    "auc": Metric("AUC", True, "How often a like or yes outscores a no; 0.5 is chance."),
    "user_auc": Metric(
        "Per-user AUC", True, "AUC within each user's own items: whether one list is in order."
    ),
    "accuracy": Metric("Accuracy", True, "The share of yeses and noes called correctly.", True),
    "within": Metric("Predictions within ±", True, "The share that come this close.", True),
    "logloss": Metric("Log loss", False, "How far the predicted chances are off; lower is better."),
    "ndcg": Metric("NDCG", True, "How near the top of the list the held-out items are; 1 is best."),
    "recall": Metric("Recall", True, "The share of a user's held-out items that make the list."),
    "hit": Metric("Hit rate", True, "The share of lists that hold at least one held-out item."),
    "coverage": Metric("Coverage", True, "The share of the catalogue that appears in any list."),
    "precision": Metric(
        "Precision", True, "The share of a list's places that hold a held-out item."
    ),
    "mrr": Metric("MRR", True, "One over the place of a list's first held-out item; 1 is best."),
    "map": Metric("MAP", True, "Precision at each held-out item's place, averaged; 1 is best."),
    "novelty": Metric(
        "Novelty",
        True,
        "How rare the listed items are, in bits: one more is half as common.",
        most=np.inf,
    ),
}


def describe(name: str) -> Metric:
    family, at, k = name.partition("@")
    label = METRICS[family].label
    return METRICS[family]._replace(label=label + (k if label.endswith("±") else at + k))


def direction(name: str) -> int:
    """Multiply by this to make higher better."""
    return 1 if describe(name).higher_is_better else -1


class Estimate(NamedTuple):
    value: float
    influence: np.ndarray  # per row: counting that row twice would move the value by this


def mean_of(values: np.ndarray) -> Estimate:
    mean = values.mean(dtype=np.float64)
    return Estimate(float(mean), (values - mean) / len(values))


def rating_metrics(ratings: np.ndarray, predictions: np.ndarray) -> dict[str, Estimate]:
    errors = predictions.astype(np.float64) - ratings
    mse = mean_of(errors**2)
    rmse = mse.value**0.5
    return {"rmse": Estimate(rmse, mse.influence / (2 * rmse or 1)), "mae": mean_of(np.abs(errors))}


def like_metrics(likes: np.ndarray, chances: np.ndarray) -> dict[str, Estimate]:
    chance_of_truth = np.where(likes, chances, 1 - chances.astype(np.float64))
    return {
        "auc": auc(likes, chances),
        "accuracy": mean_of((chances >= 0.5) == likes),
        "logloss": mean_of(-np.log(chance_of_truth.clip(1e-7))),
    }


def auc(likes: np.ndarray, scores: np.ndarray) -> Estimate:
    """A tie counts half. The influences are DeLong's placement values."""
    influence = np.zeros(len(likes))
    if likes.all() or not likes.any():
        return Estimate(float("nan"), influence)
    _, level = np.unique(scores, return_inverse=True)
    liked, other = (np.bincount(level[rows], minlength=level.max() + 1) for rows in (likes, ~likes))
    beats = mean_of(((other.cumsum() - other / 2) / other.sum())[level[likes]])
    beaten = mean_of((1 - (liked.cumsum() - liked / 2) / liked.sum())[level[~likes]])
    influence[likes], influence[~likes] = beats.influence, beaten.influence
    return Estimate(beats.value, influence)


def user_auc(likes: np.ndarray, scores: np.ndarray, users: np.ndarray) -> Estimate | None:
    """The mean over the users who have both a like and a dislike. None if nobody has."""
    order = np.lexsort((scores, users))
    likes, scores, users = likes[order], scores[order], users[order]
    starts_user = np.r_[True, users[1:] != users[:-1]]
    user, level = (
        starts_user.cumsum() - 1,
        (starts_user | (np.diff(scores, prepend=0) != 0)).cumsum(),
    )
    places = np.arange(1, len(user) + 1) - starts_user.nonzero()[0][user]
    ranks = (np.bincount(level, places) / np.bincount(level).clip(1))[level]  # ties share theirs
    liked, rows = np.bincount(user, likes), np.bincount(user)
    pairs = liked * (rows - liked)
    if not pairs.any():
        return None
    wins = np.bincount(user, ranks * likes) - liked * (liked + 1) / 2
    mean, influence = mean_of(wins[pairs > 0] / pairs[pairs > 0]), np.zeros(len(user))
    influence[order[starts_user][pairs > 0]] = mean.influence
    return Estimate(mean.value, influence)
