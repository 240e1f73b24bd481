"""What has been popular lately."""

from collections.abc import Iterator

import numpy as np

from recsys_core.contract.model import Card
from recsys_core.contract.training_data import TrainingData
from recsys_core.model_parts.ages import ages_of, spans_for
from recsys_core.models.popular import Popular
from recsys_core.scoring.scorers import Candidates, Scorer
from recsys_core.text.finding import Finding
from recsys_core.text.runs import RunNote

TIE_BREAK = 1e-3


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
