"""Rank the catalogue, so that what a user goes on to choose comes first."""

from typing import TYPE_CHECKING

import numpy as np

from recsys_core.tasks.metrics import Estimate, Metric, mean_of
from recsys_core.tasks.scale import Scale
from recsys_core.tasks.task import Figures, Rival, Task, told_apart

if TYPE_CHECKING:
    from recsys_core.data.splits import Split

SAMPLED_NEGATIVES = 99


class Ranking(Task):
    key, title, label, output = "ranking", "Rank items", "Ranking", "Score"
    score_help = "Each user's items are listed by falling score. A rank can take its place."
    options = ("k", "sampled")
    losses = ("cross-entropy", "bpr", "softmax")
    baseline, line_up = "popular", ("popular", "mf", "two-tower", "neumf")
    first_race = ("mf", "two-tower")
    ranks = True
    seed_noise = 0.07

    @property
    def metrics(self) -> list[str]:
        return [f"{name}@{self.k}" for name in ("ndcg", "recall", "hit", "coverage")]

    @property
    def description(self) -> str:
        sampled = f"sampled: one item against {SAMPLED_NEGATIVES}"
        return sampled if self.sampled else "whole catalogue ranked"

    def keeps_positives_only(self, value_kind: str) -> bool:
        """A "no" or a count of zero is not an interaction to be ranked highly."""
        return value_kind in ("binary", "counts")

    def scale(self, loss: str, ratings: np.ndarray) -> Scale:
        return Scale(self, squashed=False)

    @property
    def slice_metric(self) -> Metric:
        """NDCG belongs to a whole list, so it cannot be cut by item."""
        about = "The share of these held-out items that make their user's list."
        return Metric(f"Share found in the top {self.k}", True, about)

    def slice_estimate(self, ratings: np.ndarray, outcomes: np.ndarray) -> Estimate:
        return mean_of(outcomes)

    def fallback_scores(self, split: "Split") -> np.ndarray:
        """Each item's share of the users."""
        return split.history.seen.sum(axis=0) / np.count_nonzero(split.user_counts)

    def is_hit(self, value: float, usual_threshold: float | None) -> bool:
        return True

    def quality(self, own: Figures, rival: Rival = None) -> str:
        (name, theirs), hit = rival or ("", own), f"hit@{self.k}"
        if not rival or own[hit] > theirs[hit]:
            mine, rest = told_apart(own[hit], theirs[hit], "%", 0 if own[hit] >= 0.1 else 1)
            lists = f"{'sampled ' * self.sampled}top-{self.k} lists"
            text = f"{mine} of its {lists} hold an item the user really chose"
        else:
            mine, rest = told_apart(own[self.metric], theirs[self.metric], "f", 3)
            text = f"it lists users' choices nearer the top, scoring {mine} out of 1"
        return f"{text}, against {rest} for {name}" if rival else text
