"""Metric definitions. Each gives its value and every row's influence on it, for intervals."""

from typing import NamedTuple

import numpy as np


class Metric(NamedTuple):
    label: str
    higher_is_better: bool
    help: str
    is_share: bool = False  # and so reads best as a percentage


METRICS = {
    "rmse": Metric("RMSE", False, "The typical error of a predicted rating; lower is better."),
    "mae": Metric("MAE", False, "The average error of a predicted rating; lower is better."),
    "auc": Metric("AUC", True, "How often a liked item outscores one not liked; 0.5 is chance."),
    "accuracy": Metric("Accuracy", True, "The share of likes and dislikes called correctly.", True),
    "within": Metric("Predictions within ±", True, "The share that come this close.", True),
    "logloss": Metric("Log loss", False, "How far the predicted chances are off; lower is better."),
    "ndcg": Metric("NDCG", True, "How near the top of the list the held-out items are; 1 is best."),
    "recall": Metric("Recall", True, "The share of a user's held-out items that make the list."),
    "hit": Metric("Hit rate", True, "The share of lists that hold at least one held-out item."),
    "coverage": Metric("Coverage", True, "The share of the catalogue that appears in any list."),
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
