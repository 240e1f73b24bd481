"""Predict whether a rating reaches a threshold."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from recsys_core.errors import InputError
from recsys_core.tasks.metrics import Estimate, like_metrics, user_auc
from recsys_core.tasks.scale import Scale
from recsys_core.tasks.task import Figures, Rival, Task, told_apart

if TYPE_CHECKING:
    from recsys_core.data.dataset import Summary


class Like(Task):
    key, title, label, output = "like", "Predict likes", "Likes", "Chance of a like"
    score_help = "A score is the chance, from 0 to 1, that a validation or test row is a like."
    options: ClassVar[tuple[str, ...]] = ("threshold", "repeat_items")
    losses = ("cross-entropy",)
    metrics = ["auc", "accuracy", "logloss", "user_auc"]
    has_classes = True
    seed_noise = 0.0045

    @property
    def description(self) -> str:
        return f"a like is {self.threshold:g} or more"

    def for_data(self, data: "Summary") -> Self:
        threshold = data.like_threshold if self.threshold is None else self.threshold
        low, high = data.rating_range
        if threshold is None or not low < threshold <= high:
            raise InputError(
                f"threshold must be above {low:g} and at most {high:g}, or every row falls in "
                f"one class; got {threshold:g}."
            )
        return replace(self, threshold=threshold)

    def check_part(self, ratings: np.ndarray, part: str, protocol: str) -> None:
        likes = np.count_nonzero(ratings >= self.threshold)
        if likes in (0, len(ratings)):
            raise InputError(
                f"{'Every' if likes else 'No'} {part} row is a like ({protocol}), so there is "
                "nothing to tell apart. Use another threshold, another split or more data, or "
                "choose the ranking task."
            )

    def targets(self, ratings: Any) -> Any:
        return (ratings >= self.threshold) * 1.0

    def scale(self, loss: str, ratings: np.ndarray) -> Scale:
        return Scale(self, squashed=True)

    def estimates(self, ratings: np.ndarray, predictions: np.ndarray) -> dict[str, Estimate]:
        return like_metrics(self.targets(ratings) > 0, predictions)

    def user_estimates(
        self, ratings: np.ndarray, predictions: np.ndarray, users: np.ndarray
    ) -> dict[str, Estimate]:
        found = user_auc(self.targets(ratings) > 0, predictions, users)
        return {} if found is None else {"user_auc": found}

    def curve_metrics(self, ratings: np.ndarray) -> list[str]:
        return ["accuracy", "auc", "logloss"]

    def guesses(self, train: np.ndarray, valid: np.ndarray) -> dict[str, tuple[str, float]]:
        liked = self.targets(train).mean() >= 0.5
        name = "Always guess a like" if liked else "Never guess a like"
        return {"accuracy": (name, float(np.mean(self.targets(valid) == liked)))}

    def score_text(self, score: float) -> str:
        return f"{score:.0%}"

    def logit_meaning(self, scale: Scale) -> str:
        return "the log-odds of a like"

    def quality(self, own: Figures, rival: Rival = None) -> str:
        name, theirs = rival or ("", own)
        mine, rest = told_apart(own["auc"], theirs["auc"], "%", 1)
        text = f"it puts a liked item above a disliked one {mine} of the time"
        return f"{text}, against {rest} for {name}" if rival else text
