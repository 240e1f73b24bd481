"""What has been popular lately."""

import math
from collections.abc import Iterator

import numpy as np

from recsys_core.contract.model import Card
from recsys_core.contract.training_data import TrainingData
from recsys_core.models.popular import Popular
from recsys_core.scoring.scorers import Candidates, Scorer
from recsys_core.splits.split import Rows
from recsys_core.text.finding import Finding
from recsys_core.text.runs import RunNote

HOUR, DAY = 3600, 86_400
# The longest first: where two do equally well, it is the steadier.
SPANS = {"all time": math.inf} | {
    f"{n} days": n * DAY for n in (730, 365, 180, 90, 60, 30, 14, 7, 3)
}
SPANS |= {"1 day": DAY, "6 hours": 6 * HOUR, "1 hour": HOUR}
TIE_BREAK = 1e-3


def ages_of(rows: Rows) -> np.ndarray:
    """Seconds before the last row. One with no time is as old as the oldest."""
    if rows.times is None or np.isnan(rows.times).all():
        return np.zeros(len(rows))
    return np.nanmax(rows.times) - np.nan_to_num(rows.times, nan=np.nanmin(rows.times))


def spans_for(data: TrainingData) -> dict[str, float]:
    """Those that tell these events apart. A refit has older ones, and so every earlier span."""
    oldest = ages_of(data.events).max()
    return {label: span for label, span in SPANS.items() if span < oldest or span == math.inf}


class Recent(Popular):
    title = "Recent best-sellers"
    summary = "Recommends what most people had lately, over a window chosen on validation."
    equation = r"\hat y = |\{\text{users who had item } i \text{ within the window}\}|"
    page_card = Card(
        family="Simple rules",
        plainly="shows everyone the recent favourites",
        worth_trying="When what sells changes from week to week.",
        diagram=(("count",),),
        score_note="Users who had it lately, by any event weights: {:,.0f}. Nothing else counts.",
    )

    def fit(self, data: TrainingData) -> Iterator[float]:
        pairs, ages, ever = data.pairs, ages_of(data.pairs), self.history.matrix.sum(axis=0)
        weights = np.ones(len(pairs)) if pairs.weights is None else pairs.weights

        def count(window: float) -> None:
            lately = np.bincount(pairs.items, weights * (ages < window), self.item_count)
            self.arrays["counts"] = (lately + TIE_BREAK * ever / ever.max()).astype(np.float32)

        return data.choose(self, "window", spans_for(data), count)

    def warnings(self, data: TrainingData) -> list[Finding]:
        return [RunNote.NO_TIMES()] if data.pairs.times is None else []

    def scorer(self) -> Scorer:
        return Candidates(others=self.arrays["counts"], for_anyone=self.arrays["counts"])
