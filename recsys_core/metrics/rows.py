"""The metrics of rows that are scored one by one: ratings, likes and clicks."""

from typing import NamedTuple

import numpy as np

from recsys_core.metrics.metric import Estimate, mean_of, metric


class Predicted(NamedTuple):
    """Held-out rows. For likes, a target is 0 or 1 and a prediction is a chance."""

    targets: np.ndarray
    predictions: np.ndarray
    users: np.ndarray | None = None  # codes; None for a slice or a fixed guess

    @property
    def errors(self) -> np.ndarray:
        return self.predictions.astype(np.float64) - self.targets

    @property
    def likes(self) -> np.ndarray:
        return self.targets > 0


@metric("RMSE", "The typical error of a predicted rating; lower is better.", higher_is_better=False)
def rmse(rows: Predicted) -> Estimate:
    squared = mean_of(rows.errors**2)
    root = squared.value**0.5
    return Estimate(root, squared.influence / (2 * root or 1))


@metric("MAE", "The average error of a predicted rating; lower is better.", higher_is_better=False)
def mae(rows: Predicted) -> Estimate:
    return mean_of(np.abs(rows.errors))


@metric("Predictions within ±{}", "The share that come this close.", is_share=True)
def within(rows: Predicted, tolerance: float) -> Estimate:
    return mean_of(np.abs(rows.predictions - rows.targets) <= tolerance)


@metric("Accuracy", "The share of yeses and noes called correctly.", is_share=True)
def accuracy(rows: Predicted) -> Estimate:
    return mean_of((rows.predictions >= 0.5) == rows.likes)


@metric(
    "Log loss", "How far the predicted chances are off; lower is better.", higher_is_better=False
)
def logloss(rows: Predicted) -> Estimate:
    chances = rows.predictions
    chance_of_truth = np.where(rows.likes, chances, 1 - chances.astype(np.float64))
    return mean_of(-np.log(chance_of_truth.clip(1e-7)))


@metric("AUC", "How often a like or yes outscores a no; 0.5 is chance.")
def auc(rows: Predicted) -> Estimate:
    """A tie counts half. The influences are DeLong's placement values."""
    likes, scores = rows.likes, rows.predictions
    influence = np.zeros(len(likes))
    if likes.all() or not likes.any():
        return Estimate(float("nan"), influence)
    _, level = np.unique(scores, return_inverse=True)
    liked, other = (np.bincount(level[rows], minlength=level.max() + 1) for rows in (likes, ~likes))
    beats = mean_of(((other.cumsum() - other / 2) / other.sum())[level[likes]])
    beaten = mean_of((1 - (liked.cumsum() - liked / 2) / liked.sum())[level[~likes]])
    influence[likes], influence[~likes] = beats.influence, beaten.influence
    return Estimate(beats.value, influence)


@metric("Per-user AUC", "AUC within each user's own items: whether one list is in order.")
def user_auc(rows: Predicted) -> Estimate | None:
    """The mean over the users who have both a like and a dislike. None if nobody has."""
    if rows.users is None:
        return None
    order = np.lexsort((rows.predictions, rows.users))
    likes, scores, users = rows.likes[order], rows.predictions[order], rows.users[order]
    starts_user = np.r_[True, users[1:] != users[:-1]]
    user = starts_user.cumsum() - 1
    level = (starts_user | (np.diff(scores, prepend=0) != 0)).cumsum()
    places = np.arange(1, len(user) + 1) - starts_user.nonzero()[0][user]
    ranks = (np.bincount(level, places) / np.bincount(level).clip(1))[level]  # ties share theirs
    liked, counts = np.bincount(user, likes), np.bincount(user)
    pairs = liked * (counts - liked)
    if not pairs.any():
        return None
    wins = np.bincount(user, ranks * likes) - liked * (liked + 1) / 2
    mean, influence = mean_of(wins[pairs > 0] / pairs[pairs > 0]), np.zeros(len(user))
    influence[order[starts_user][pairs > 0]] = mean.influence
    return Estimate(mean.value, influence)
