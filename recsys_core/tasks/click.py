"""The like task on a click table: predict each row's label from its fields."""

from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np

from recsys_core.errors import InputError
from recsys_core.tasks.like import Like
from recsys_core.tasks.metrics import Estimate
from recsys_core.tasks.task import Figures, Rival, told_apart

if TYPE_CHECKING:
    from recsys_core.data.dataset import Summary


class Click(Like):
    """It keeps the key `like`, so any model that predicts likes from features can do it."""

    title, label, output = "Predict the label", "Label", "Chance of a yes"
    score_help = "A score is the chance, from 0 to 1, that a validation or test row is a yes."
    options = ()
    metrics = ["auc", "logloss", "accuracy"]
    baseline = "logistic"
    rules = ("logistic",)
    line_up = ("logistic", "lightgbm", "fm", "nfm", "wide-deep", "deepfm")
    first_race = ("fm", "nfm")
    has_ids, yes = False, "yes"
    unseen_rows = "have a category that training never saw"

    @property
    def description(self) -> str:
        return f"intervals by {self.resampled}"

    def for_data(self, data: "Summary") -> Self:
        return replace(self, threshold=1.0, resampled="group" if data.groups else "row")

    def check_part(self, ratings: np.ndarray, part: str, protocol: str) -> None:
        if ratings.min() == ratings.max():
            raise InputError(
                f"Every {part} row is a {'yes' if ratings[0] else 'no'} ({protocol}), so there is "
                "nothing to tell apart. Use another split or more data."
            )

    def user_estimates(
        self, ratings: np.ndarray, predictions: np.ndarray, users: np.ndarray
    ) -> dict[str, Estimate]:
        return {}

    def curve_metrics(self, ratings: np.ndarray) -> list[str]:
        """Accuracy says little where one answer is rare, as clicks are."""
        return self.metrics

    def guesses(self, train: np.ndarray, valid: np.ndarray) -> dict[str, tuple[str, float]]:
        share = float(train.mean())
        usual = f"Always guess {'yes' if share >= 0.5 else 'no'}"
        figures = self.estimates(valid, np.full(len(valid), share))
        return {
            "accuracy": (usual, figures["accuracy"].value),
            "logloss": (f"Always say {share:.1%}", figures["logloss"].value),
        }

    def quality(self, own: Figures, rival: Rival = None) -> str:
        name, theirs = rival or ("", own)
        mine, rest = told_apart(own["auc"], theirs["auc"], "%", 1)
        text = f"it scores a yes above a no {mine} of the time"
        return f"{text}, against {rest} for {name}" if rival else text
