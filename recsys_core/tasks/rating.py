"""Predict the rating itself."""

import math

import numpy as np

from recsys_core.data.dataset import Summary
from recsys_core.metrics.rows import Predicted, within
from recsys_core.tasks.task import Figures, Rival, Scale, Task, Wording, Words
from recsys_core.text.finding import Finding
from recsys_core.text.phrases import told_apart
from recsys_core.text.verdict import Quality


class Rating(Task):
    key = "rating"
    words = Words(
        title="Predict ratings",
        button="Ratings",
        question="Which model best guesses how a {user} rates {an_item}?",
        output="Rating",
        score_help="A score is the predicted rating of a validation or test row.",
        metric=("How far a predicted rating is typically off (less is better)", "{:.3g}"),
        score_format="{:.2f}",
        logit="the log-odds from which the rating is read",
    )
    losses = ("squared", "cross-entropy")
    # Cross-entropy's gradients are about a twentieth of squared error's on standard scores.
    l2_divisors = {"cross-entropy": 20}
    metrics = ["rmse", "mae"]
    must_beat_average = True

    def scale(self, loss: str, ratings: np.ndarray) -> Scale:
        """Standard scores, or 0 to 1, so that defaults suit any rating scale."""
        low, high = float(ratings.min()), float(ratings.max())
        if loss == "cross-entropy":
            return Scale(self, True, low, high - low or 1.0, low, high)
        return Scale(self, False, float(ratings.mean()), float(ratings.std()) or 1.0, low, high)

    def curve_metrics(self, ratings: np.ndarray) -> list[str]:
        return [f"within@{tolerance(float(ratings.min()), float(ratings.max())):g}", *self.metrics]

    def curve_values(self, rows: Predicted, scale: Scale) -> dict[str, float]:
        near = tolerance(scale.low, scale.high)
        return {f"within@{near:g}": within(rows, near).value}

    def wording(self, data: Summary, metric: str) -> Wording:
        low, high = data.rating_range
        digits = max(0, 2 - math.floor(math.log10(tolerance(low, high))))
        return Wording("error", "f", digits, " stars" if high == 5 and low >= 0 else "")

    def quality(self, own: Figures, rival: Rival = None) -> Finding:
        name, theirs = rival or ("", own)
        decimals = max(0, 2 - math.floor(math.log10(own["rmse"] or 1)))
        mine, rest = told_apart(own["rmse"], theirs["rmse"], "f", decimals)
        quality = Quality.RATINGS(own=mine)
        if not rival:
            return quality
        saved, _ = told_apart(1 - own["rmse"] / theirs["rmse"], 0, "%", 1)
        return Quality.LESS_THAN(quality=quality, saved=saved, rival=name, theirs=rest)


def tolerance(low: float, high: float) -> float:
    """Half a star on five stars: on any scale, a round number up to an eighth of its span."""
    most = (high - low or 1) / 8
    power = 10.0 ** math.floor(math.log10(most))
    return max(step * power for step in (1, 2, 5) if step == 1 or step * power <= most)
