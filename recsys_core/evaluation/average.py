"""The plain average, as a rule that a model of ratings has to beat.

Where ratings are pure chance the baseline's biases fit noise, so a model that learns nothing beats
them. The average needs no run of its own: each run stores its figures.
"""

from collections.abc import Mapping

import numpy as np

from recsys_core.evaluation.evaluator import PredictionEvaluator
from recsys_core.evaluation.standings import ScoredRun
from recsys_core.splits.split import Split
from recsys_core.tasks.task import Scale

AVERAGE = "average"


def judge_average(split: Split, scale: Scale) -> tuple[dict[str, float], dict[str, np.ndarray]]:
    """Its test figures, and their influences under the names that a run stores them by."""
    guesses = np.full(len(split.test), split.train.ratings.mean())
    found = PredictionEvaluator(split.test, scale, live=False).of_predictions(guesses)
    return found.values, {f"{AVERAGE}/{name}": each for name, each in found.influence.items()}


def average_rule(figures: dict[str, float], influence: Mapping[str, np.ndarray]) -> ScoredRun:
    own = {name: influence[f"{AVERAGE}/{name}"] for name in figures}
    return ScoredRun(AVERAGE, AVERAGE, {}, figures, own, None, None, is_rule=True)
