"""Predict whether a rating reaches a threshold."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from recsys_core.data.dataset import Summary
from recsys_core.errors import InputError
from recsys_core.tasks.task import Figures, Rival, Task, Words, against
from recsys_core.text.finding import Finding
from recsys_core.text.verdict import Quality


class Like(Task):
    key = "like"
    words = Words(
        title="Predict likes",
        button="Likes",
        question="Which model best guesses whether a {user} likes {an_item}?",
        output="Chance of a like",
        score_help="A score is the chance, from 0 to 1, that a validation or test row is a like.",
        metric=("How often a liked item is put above a disliked one", "{:.1%}"),
        score_format="{:.0%}",
        logit="the log-odds of a like",
    )
    options: ClassVar[tuple[str, ...]] = ("threshold", "repeat_items")
    losses = ("cross-entropy",)
    metrics = ["auc", "accuracy", "logloss", "user_auc"]
    auc_in_words = Quality.LIKES
    has_classes = True
    seed_noise = 0.0045

    @property
    def description(self) -> str:
        return f"a like is {self.threshold:g} or more"

    def for_data(self, data: Summary) -> Self:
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

    def curve_metrics(self, ratings: np.ndarray) -> list[str]:
        return ["accuracy", "auc", "logloss"]

    def guesses(self, train: np.ndarray, valid: np.ndarray) -> dict[str, tuple[str, float]]:
        liked = self.targets(train).mean() >= 0.5
        name = "Always guess a like" if liked else "Never guess a like"
        return {"accuracy": (name, float(np.mean(self.targets(valid) == liked)))}

    def quality(self, own: Figures, rival: Rival = None) -> Finding:
        return against(self.auc_in_words, "auc", own, rival, "%", 1)
