"""Predict the rating itself."""

import math
from typing import TYPE_CHECKING

import numpy as np

from recsys_core.tasks.metrics import Estimate, rating_metrics
from recsys_core.tasks.scale import Scale
from recsys_core.tasks.task import Figures, Rival, Task, Wording, told_apart

if TYPE_CHECKING:
    from recsys_core.data.dataset import Summary


class Rating(Task):
    key, title, label, output = "rating", "Predict ratings", "Ratings", "Rating"
    score_help = "A score is the predicted rating of a validation or test row."
    losses = ("squared", "cross-entropy")
    metrics = ["rmse", "mae"]
    must_beat_average = True

    def scale(self, loss: str, ratings: np.ndarray) -> Scale:
        """Standard scores, or 0 to 1, so that defaults suit any rating scale."""
        low, high = float(ratings.min()), float(ratings.max())
        if loss == "cross-entropy":
            return Scale(self, True, low, high - low or 1.0, low, high)
        return Scale(self, False, float(ratings.mean()), float(ratings.std()) or 1.0, low, high)

    def l2_divisor(self, loss: str) -> float:
        # Cross-entropy's gradients are about a twentieth of squared error's on standard scores.
        return 20 if loss == "cross-entropy" else 1

    def estimates(self, ratings: np.ndarray, predictions: np.ndarray) -> dict[str, Estimate]:
        return rating_metrics(ratings, predictions)

    def curve_metrics(self, ratings: np.ndarray) -> list[str]:
        return [f"within@{tolerance(float(ratings.min()), float(ratings.max())):g}", *self.metrics]

    def curve_values(
        self, ratings: np.ndarray, predictions: np.ndarray, scale: Scale
    ) -> dict[str, float]:
        near = tolerance(scale.low, scale.high)
        return {f"within@{near:g}": float(np.mean(np.abs(predictions - ratings) <= near))}

    def wording(self, data: "Summary") -> Wording:
        low, high = data.rating_range
        digits = max(0, 2 - math.floor(math.log10(tolerance(low, high))))
        return Wording("error", "f", digits, " stars" if high == 5 and low >= 0 else "")

    def score_text(self, score: float) -> str:
        return f"{score:.2f}"

    def logit_meaning(self, scale: Scale) -> str:
        squashed = "the log-odds from which the rating is read"
        return squashed if scale.squashed else "the predicted rating"

    def quality(self, own: Figures, rival: Rival = None) -> str:
        name, theirs = rival or ("", own)
        decimals = max(0, 2 - math.floor(math.log10(own["rmse"] or 1)))
        mine, rest = told_apart(own["rmse"], theirs["rmse"], "f", decimals)
        text = f"its ratings are typically off by {mine}"
        if not rival:
            return text
        saved, _ = told_apart(1 - own["rmse"] / theirs["rmse"], 0, "%", 1)
        return f"{text}, {saved} less than with {name} ({rest})"


def tolerance(low: float, high: float) -> float:
    """Half a star on five stars: on any scale, a round number up to an eighth of its span."""
    most = (high - low or 1) / 8
    power = 10.0 ** math.floor(math.log10(most))
    return max(step * power for step in (1, 2, 5) if step == 1 or step * power <= most)
