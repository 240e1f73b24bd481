"""Rank the catalogue, so that what a user goes on to choose comes first."""

from dataclasses import replace
from typing import Self

import numpy as np

from recsys_core.data.dataset import Summary
from recsys_core.errors import InputError
from recsys_core.metrics import Estimate, Metric, mean_of
from recsys_core.tasks.task import Figures, Rival, Task, Words, against
from recsys_core.text.finding import Finding
from recsys_core.text.verdict import Quality

SAMPLED_NEGATIVES = 99
METRICS = ("ndcg", "recall", "hit", "coverage", "precision", "mrr", "map", "novelty")
WORTH = ("value", "anticipated", "orders", "first_time", "first_time_value")
LOOKS = ("variety", "look_alikes", "best_sellers")


class Ranking(Task):
    key = "ranking"
    words = Words(
        title="Rank items",
        button="Ranking",
        question="Which model best guesses the {item}s that a {user} {chooses}{next}?",
        output="Score",
        score_help="Each user's items are listed by falling score. A rank can take its place.",
        metric=("How near the top of a list a user's choices stand, out of 1", "{:.3f}"),
    )
    options = ("threshold", "k", "sampled", "repeat_items", "hit_events")
    losses = ("cross-entropy", "bpr", "softmax")
    line_up = ("popular", "ease", "ials", "mf", "two-tower", "neumf")
    rules = ("popular", "recent", "buy-again")
    yardsticks = ("ease", "item-knn", "rp3beta", "ials", "reranker")
    first_race = ("mf", "two-tower")
    ranks = True
    seed_noise = 0.07

    @property
    def metrics(self) -> list[str]:
        return [f"{name}@{self.k}" for name in METRICS]

    @property
    def final_metrics(self) -> list[str]:
        return [*self.worth_metrics, *self.look_metrics]

    @property
    def worth_metrics(self) -> list[str]:
        return [] if self.sampled else [f"{name}@{self.k}" for name in WORTH]

    @property
    def look_metrics(self) -> list[str]:
        return [] if self.sampled else [f"{name}@{self.k}" for name in LOOKS]

    @property
    def quoted_metrics(self) -> list[str]:
        return [self.metric, f"hit@{self.k}"]

    def curve_metrics(self, ratings: np.ndarray) -> list[str]:
        plainest = self.quoted_metrics[-1]
        return [plainest, *(name for name in self.metrics[:4] if name != plainest)]

    @property
    def description(self) -> str:
        sampled = f"sampled: one item against {SAMPLED_NEGATIVES}"
        return self.wording_for_data or (sampled if self.sampled else "whole catalogue ranked")

    def for_data(self, data: Summary) -> Self:
        values = data.rating_range or list(data.event_weights.values())
        threshold = self.threshold if len(set(values)) > 1 else None
        if threshold is not None and threshold > max(values):
            raise InputError(
                f"threshold must be at most {max(values):g}, or no row is a positive; got "
                f"{threshold:g}."
            )
        words = [replace(self, wording_for_data="").description]
        if self.sampled and data.items <= SAMPLED_NEGATIVES:
            words = [f"sampled: one item against at most {data.items - 1}"]
        if threshold is not None:
            words.append(f"a positive is {threshold:g} or more")
        elif data.value_kind == "stars":
            words.append("every rating counts")
        if self.hit_events:
            words.append(f"a hit is {' or '.join(self.hit_events)}")
        elif len(data.event_weights) > 1 and threshold is None:
            words.append("any kind of event is a hit")
        return replace(self, threshold=threshold, wording_for_data=", ".join(words))

    def baselines(self, in_time: bool) -> tuple[str, ...]:
        suits = {"recent": in_time, "buy-again": self.lists_repeats}
        return tuple(rule for rule in self.rules if suits.get(rule, True))

    def uses_rows(self, values: np.ndarray, value_kind: str) -> np.ndarray:
        """A "no" or a count of zero is not an interaction to be ranked highly."""
        if self.threshold is not None:
            return values >= np.float32(self.threshold)
        if value_kind == "binary":
            return ~(values <= 0)  # which an unrated row is not
        return (values != 0) | (value_kind != "counts")

    def merges_repeats(self, value_kind: str, trains: bool = True) -> bool:
        return True

    @property
    def slice_metric(self) -> Metric:
        """NDCG belongs to a whole list, so it cannot be cut by item."""
        about = "The share of these held-out items that make their user's list."
        return Metric(f"Share found in the top {self.k}", about)

    def slice_estimate(self, ratings: np.ndarray, outcomes: np.ndarray) -> Estimate:
        return mean_of(outcomes)

    def quality(self, own: Figures, rival: Rival = None) -> Finding:
        hit = f"hit@{self.k}"
        if rival and hit not in rival[1]:
            return against(Quality.ORDER, self.metric, own, rival, "f", 3)
        kind = Quality.SAMPLED_HITS if self.sampled else Quality.HITS  # the easier to follow
        return against(kind, hit, own, rival, "%", 0 if own[hit] >= 0.1 else 1, k=self.k)
