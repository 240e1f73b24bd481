"""The like task on a click table: predict each row's label from its fields."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from recsys_core.data.dataset import Summary
from recsys_core.data.feature_choice import ALL
from recsys_core.errors import InputError
from recsys_core.metrics import measure
from recsys_core.metrics.rows import Predicted
from recsys_core.tasks.like import Like
from recsys_core.text.verdict import Quality


class Click(Like):
    """It keeps the key `like`, so any model that predicts likes from features can do it."""

    words = Like.words._replace(
        title="Predict the label",
        button="Label",
        question="Which model best guesses whether a row is a yes?",
        output="Chance of a yes",
        score_help="A score is the chance, from 0 to 1, that a validation or test row is a yes.",
        metric=("How often a yes is scored above a no", "{:.1%}"),
        unseen_rows="have a category that training never saw",
        yes="yes",
        classes=("Yes", "No"),
        predicted=("Predicted a yes", "Predicted a no"),
        scored_by="row",
        ids=("", ""),
        feature="field",
        use="score rows",
        answer=("One row", "score one row", "rows"),
        exported="the values of every field",
        limits=(
            "A click table has no users, so there is no per-user AUC and no check of top lists.",
        ),
    )
    defaults = {"features": (ALL,)}
    options = ()
    metrics = ["auc", "logloss", "accuracy"]
    auc_in_words = Quality.CLICKS
    rules = ("logistic",)
    line_up = ("logistic", "lightgbm", "fm", "nfm", "wide-deep", "deepfm")
    first_race = ("fm", "nfm")

    @property
    def description(self) -> str:
        return f"intervals by {self.resampled}"

    def refuses(self, model: Any) -> str:
        if model.needs_ids or "features" not in model.uses:
            return "needs users and items, so it cannot learn from a click table"
        return super().refuses(model)

    def settings_of(self, model: Any) -> set[str]:
        return set(model.uses) - getattr(model, "id_settings", set())

    def for_data(self, data: Summary) -> Self:
        return replace(self, threshold=1.0, resampled="group" if data.groups else "row")

    def check_part(self, ratings: np.ndarray, part: str, protocol: str) -> None:
        if ratings.min() == ratings.max():
            raise InputError(
                f"Every {part} row is a {'yes' if ratings[0] else 'no'} ({protocol}), so there is "
                "nothing to tell apart. Use another split or more data."
            )

    def curve_metrics(self, ratings: np.ndarray) -> list[str]:
        """Accuracy says little where one answer is rare, as clicks are."""
        return self.metrics

    def guesses(self, train: np.ndarray, valid: np.ndarray) -> dict[str, tuple[str, float]]:
        share = float(train.mean())
        usual = f"Always guess {'yes' if share >= 0.5 else 'no'}"
        figures = measure(self.metrics, Predicted(valid, np.full(len(valid), share)))
        return {
            "accuracy": (usual, figures["accuracy"].value),
            "logloss": (f"Always say {share:.1%}", figures["logloss"].value),
        }
