"""The one evaluator that scores every model on held-out rows: by its predictions, or its lists."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from recsys_core.contract.model import Model
from recsys_core.evaluation.figures import Evaluation, Steps, user_groups
from recsys_core.evaluation.ranking_evaluator import RankingEvaluator
from recsys_core.metrics import measure
from recsys_core.metrics.rows import Predicted
from recsys_core.scoring.scorers import score
from recsys_core.splits.split import USER, Rows, Split
from recsys_core.tasks.task import Scale
from recsys_core.text.finding import Finding

LIVE_ROWS = 50_000
LIVE_PAIRS = 2_000_000
AVERAGE = "average"


class PredictionEvaluator:
    """For ratings and likes. `live` keeps a fixed sample, so that curves cost little."""

    warnings: Sequence[Finding] = ()

    def __init__(self, rows: Rows, scale: Scale, live: bool) -> None:
        self.sampled = live and len(rows) > LIVE_ROWS
        if self.sampled:
            rows = rows.take(np.sort(np.random.default_rng(0).choice(len(rows), LIVE_ROWS, False)))
        units = rows.keys[:, USER] if rows.units is None else rows.units
        self.rows, self.scale, self.groups = rows, scale, user_groups(units)

    def __call__(self, model: Model, with_loss: bool = False) -> Evaluation:
        logits = score(model, self.rows.keys)
        evaluation = self.of_predictions(self.scale.predictions(logits))
        predicted = Predicted(self.rows.ratings, evaluation.outcomes)
        drawn = self.scale.task.curve_values(predicted, self.scale)
        loss = self._loss(logits) if with_loss else None
        return replace(evaluation, loss=loss, curve_values=drawn)

    def _loss(self, logits: np.ndarray) -> float:
        """Log loss, or squared error in the user's units. Unclipped, so that a blow-up shows."""
        scale, logits = self.scale, logits.astype(float)
        targets = scale.targets(self.rows.ratings)
        with np.errstate(invalid="ignore"):  # the loop says what a NaN means
            if scale.task.has_classes:
                return float(np.mean(np.logaddexp(0, logits) - targets * logits))
            errors = (expit(logits) if scale.squashed else logits) - targets
            return float(np.mean(errors**2)) * scale.unit**2

    def in_steps(self, model: Model) -> Steps:
        yield from ()  # rows are scored in seconds at most
        return self(model)

    def of_predictions(self, predictions: np.ndarray) -> Evaluation:
        task, rows = self.scale.task, self.rows
        predicted = Predicted(task.targets(rows.ratings), predictions, rows.keys[:, USER])
        estimates, flat = measure(task.metrics, predicted), not np.ptp(predictions)
        return Evaluation.of(estimates, self.groups, outcomes=predictions, flat=flat)


Evaluator = PredictionEvaluator | RankingEvaluator


def evaluator_for(
    split: Split, part: str, scale: Scale, live: int = 0, in_context: bool = True
) -> Evaluator:
    """`live` samples the rows, and for ranking is roughly the number of scores to compute."""
    if scale.task.ranks:
        return RankingEvaluator(split, part, scale.task, live, in_context)
    return PredictionEvaluator(getattr(split, part), scale, bool(live))


def judge_average(split: Split, scale: Scale) -> tuple[dict[str, float], dict[str, np.ndarray]]:
    """The plain average's test figures, and their influences under the names that a run stores.

    A model of ratings has to beat it: where ratings are pure chance the baseline's biases fit
    noise, so a model that learns nothing beats them. It needs no run of its own.
    """
    guesses = np.full(len(split.test), split.train.ratings.mean())
    found = PredictionEvaluator(split.test, scale, live=False).of_predictions(guesses)
    return found.values, {f"{AVERAGE}/{name}": each for name, each in found.influence.items()}
