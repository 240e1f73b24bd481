"""A second stage after cheap models. Burges 2010, From RankNet to LambdaRank to LambdaMART."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from recsys_core.contract.abilities import GivesReasons, NeedsTimes, OftenWins, Reasons
from recsys_core.contract.costs import Cost
from recsys_core.contract.model import Card, Size
from recsys_core.contract.training_data import TrainingContext
from recsys_core.model_parts.reranking.first_stage import Source
from recsys_core.model_parts.reranking.learner import LISTS_PER_SNAPSHOT, RerankingLearner
from recsys_core.model_parts.reranking.reasons import reasons_for
from recsys_core.model_parts.reranking.snapshots import SNAPSHOTS
from recsys_core.model_parts.reranking.two_stages import BY_FEATURES, TwoStages
from recsys_core.models.content import Content
from recsys_core.models.ease import EASE
from recsys_core.models.rp3beta import RP3Beta
from recsys_core.scoring.scorers import ItemToItem, Scorer
from recsys_core.settings import Settings
from recsys_core.splits.split import describes_items
from recsys_core.training.learner import Learner


class SmallEASE(EASE):
    most_items = 2000  # it is solved for each snapshot, and the work grows with their cube

    def scorer(self) -> Scorer:
        """In a large catalogue, it gives its own items' scores and no others."""
        if "items" not in self.arrays:
            return super().scorer()
        items, weights = self.arrays["items"].astype(np.int32), self.arrays["weights"]

        def of_histories(had: sparse.csr_array) -> sparse.csr_array:
            scores, starts = had[:, items] @ weights, np.arange(had.shape[0] + 1) * len(items)
            parts = scores.ravel(), np.tile(items, len(scores)), starts.astype(np.int32)
            return sparse.csr_array(parts, had.shape)

        return ItemToItem(self.had, of_histories, len(items))


SOURCES = (
    Source("walks", RP3Beta, {"neighbours": 50}, 2, ("lately", "long_run")),
    Source("ease", SmallEASE, {"ridge": 150.0}, 2, ("lately", "long_run")),
)
CONTENT = Source(BY_FEATURES, Content, {"factors": 64}, 6, ("long_run",))


class Reranker(TwoStages, NeedsTimes, GivesReasons, OftenWins):
    title = "Reranker"
    summary = "Boosted trees put cheap models' candidates in order, by habits and recent sales."
    equation = (
        r"\hat y = \sum_t \mathrm{tree}_t(\mathrm{habit}_{ui},\ \mathrm{sales}_i,"
        r"\ \mathrm{scores}_{ui},\ \mathrm{activity}_u)\ \text{for the candidates } i"
    )
    page_card = Card(
        family="Item to item",
        plainly="weighs habits, trends and other models' picks",
        worth_trying="First, for a log with times, such as a shop's purchases.",
        diagram=(("history", "item weights", "trees"),),
        memory_advice="Use fewer rows.",
    )
    tasks = ("ranking",)
    needs_ids = True
    uses = frozenset({"learning_rate", "features", "epochs", "patience", "seed"})
    defaults = {"learning_rate": 0.11, "epochs": 8, "patience": 3}
    search = {"learning_rate": (0.03, 0.2)}

    @property
    def sources(self) -> Sequence[Source]:
        return (*SOURCES, CONTENT) if describes_items(self.settings.features) else SOURCES

    def learner(self, context: TrainingContext) -> Learner:
        return RerankingLearner(self, context)

    def reasons(self, key: np.ndarray, titles: Sequence[str]) -> Reasons:
        return reasons_for(self, key, titles)

    @classmethod
    def time_to_train(cls, size: Size, used: Mapping[str, Any]) -> Cost:
        epochs = used.get("epochs", 1)
        per_list = 1.5e-4 * (2 + epochs) + 1e-9 * size.items
        links = RP3Beta.time_to_train(size, SOURCES[0].settings).fit
        ease = 4e-11 * min(size.items, SmallEASE.most_items) ** 3
        lists = min(size.users / 4, LISTS_PER_SNAPSHOT)
        # Validation keeps its columns and its logits, so all its looks cost as much as one.
        return Cost(SNAPSHOTS * (links + ease + 1e-6 * size.rows + lists * per_list), per_list, 1)

    @classmethod
    def bytes_to_train(cls, size: Size, settings: Settings) -> int:
        # The examples and a block of columns, then habits and links with their copies.
        return 500_000_000 + 500 * size.rows + 8000 * size.items
