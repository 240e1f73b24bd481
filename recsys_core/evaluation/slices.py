"""Where a model wins: its test outcomes by kind of user and item, and a closer look at likes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from recsys_core.errors import InputError
from recsys_core.evaluation.intervals import FEWEST_USERS, Measurement
from recsys_core.splits.split import ITEM, USER, Split
from recsys_core.tasks import Task

SLICES = 4
COLD = "0 (cold start)"
ROC_POINTS = 200
CALIBRATION_BINS = 10


def by_user_activity(outcomes: np.ndarray, split: Split, task: Task) -> pd.DataFrame:
    """slice, rows, users, value, low and high, by the number of training rows that the user has."""
    return _sliced(split.final.user_counts[split.test.keys[:, USER]], outcomes, split, task)


def by_item_popularity(outcomes: np.ndarray, split: Split, task: Task) -> pd.DataFrame:
    """slice, rows, users, value, low and high, by the number of training rows that the item has."""
    return _sliced(split.final.item_counts[split.test.keys[:, ITEM]], outcomes, split, task)


def slice_rows(counts: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Each slice's label and test rows, the rarest first.

    Slices hold about equally many test rows, and are the same for every model.
    """
    shares = np.arange(1, SLICES + 1) / SLICES
    warm = np.quantile(counts[counts > 0], shares, method="lower") if counts.any() else []
    tops = np.unique(np.r_[0, warm]).astype(int)
    slice_of = np.searchsorted(tops, counts)
    for number in np.unique(slice_of):
        rows = slice_of == number
        low, high = tops[number - 1] + 1, tops[number]
        label = COLD if not high else f"{high:,}" if low == high else f"{low:,}–{high:,}"
        yield label, rows


def _sliced(counts: np.ndarray, outcomes: np.ndarray, split: Split, task: Task) -> pd.DataFrame:
    records = []
    for label, rows in slice_rows(counts):
        estimate = task.slice_estimate(split.test.ratings[rows], outcomes[rows])
        users = np.unique(split.test.keys[rows, USER], return_inverse=True)[1]
        influence = np.bincount(users, estimate.influence)
        bounds = np.full(2, np.nan)
        if len(influence) >= FEWEST_USERS:
            interval = Measurement(estimate.value, influence).interval()
            bounds = np.clip(interval[1:], 0, 1 if task.slice_metric.higher_is_better else None)
        records.append((label, int(rows.sum()), len(influence), estimate.value, *bounds))
    return pd.DataFrame(records, columns=["slice", "rows", "users", "value", "low", "high"])


def _likes(ratings: np.ndarray, task: Task) -> np.ndarray:
    if not task.has_classes:
        raise InputError("ROC, calibration and the confusion matrix belong to the like task.")
    return task.targets(ratings) > 0


def roc_points(outcomes: np.ndarray, split: Split, task: Task) -> pd.DataFrame:
    """threshold, false_positive_rate and true_positive_rate, from (0, 0) to (1, 1)."""
    likes = _likes(split.test.ratings, task)
    levels, level = np.unique(-outcomes, return_inverse=True)
    wrong, right = (
        np.r_[0, np.bincount(level[rows], minlength=len(levels)).cumsum()]
        for rows in (~likes, likes)
    )
    kept = np.unique(np.searchsorted(wrong + right, np.linspace(0, len(likes), ROC_POINTS)))
    return pd.DataFrame(
        {
            "threshold": np.r_[1, -levels][kept],
            "false_positive_rate": wrong[kept] / wrong[-1],
            "true_positive_rate": right[kept] / right[-1],
        }
    )


def calibration_bins(outcomes: np.ndarray, split: Split, task: Task) -> pd.DataFrame:
    """predicted, observed and rows, for each tenth of the range of chances that holds any."""
    likes = _likes(split.test.ratings, task)
    frame = pd.DataFrame({"predicted": outcomes.astype(float), "observed": likes})
    bins = frame.groupby((outcomes * CALIBRATION_BINS).astype(int).clip(max=CALIBRATION_BINS - 1))
    return bins.mean().assign(rows=bins.size()).reset_index(drop=True)


def confusion_matrix(outcomes: np.ndarray, split: Split, task: Task) -> pd.DataFrame:
    """Counts, with the truth down the side. A chance of a half or more predicts a like."""
    cells = 2 * ~_likes(split.test.ratings, task) + (outcomes < 0.5)
    counts = np.bincount(cells, minlength=4).reshape(2, 2)
    return pd.DataFrame(counts, list(task.words.classes), list(task.words.predicted))
