"""Ranks by what items are: a ridge regression from their features to who takes them.

After Gantner et al. 2010, Learning Attribute-to-Feature Mappings for Cold-Start Recommendations.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy import sparse
from torch import Tensor

from recsys_core.contract.abilities import DescribesItems, OwnEmbeddings, ReadsHistory
from recsys_core.contract.costs import SECONDS_PER_PRODUCT, Cost
from recsys_core.contract.custom_model import CustomModel
from recsys_core.contract.model import Card, Size
from recsys_core.contract.training_data import TrainingData
from recsys_core.model_parts.item_features import ItemFeatures
from recsys_core.model_parts.low_rank import leading_directions
from recsys_core.scoring.scorers import ItemToItem, Scorer
from recsys_core.settings import Setting, Settings
from recsys_core.splits.split import ITEM

PAIRS_PER_BLOCK = 20_000
# A power: of an item's users, which divides its column, and of each direction's strength.
DAMPING = 0.25
SHARE_BEFORE_RIDGE = 0.3


class Content(CustomModel, ReadsHistory, DescribesItems, OwnEmbeddings):
    title = "Content"
    summary = "Learns from their text and features who takes which items, new ones included."
    equation = (
        r"\hat y = \sum_{j \in I_u} W^\top f_j \cdot W^\top f_i,\quad X \approx U S V^\top,"
        r"\quad W = (F^\top F + \lambda I)^{-1} F^\top V"
    )
    page_card = Card(
        family="Features and context",
        plainly="matches what items are to what each user has had",
        worth_trying="For new items, which have a title or features but no history.",
        diagram=(("history", "tower"), ("item side", "tower")),
        memory_advice="Use fewer factors.",
    )
    tasks = ("ranking",)
    needs_ids = True
    uses = frozenset({"factors", "features"})
    defaults = {"factors": 128}
    search = {"factors": (16, 256)}
    smoothing = Setting(
        1.0, "Content's penalty on the weights of features.", 0.01, 1e6, search=(0.5, 50)
    )

    def fit(self, data: TrainingData) -> Iterator[float]:
        x = data.matrix
        known = np.flatnonzero(x.sum(axis=0))
        x = x[np.flatnonzero(np.diff(x.indptr))][:, known]
        x.data *= x.sum(axis=0)[x.indices] ** -DAMPING
        directions, strengths = leading_directions(x, self.settings.factors)
        yield SHARE_BEFORE_RIDGE
        targets = directions * (strengths / strengths[0]) ** DAMPING
        features, mean = ItemFeatures(self.encoding), targets.mean(axis=0)
        duals = np.zeros_like(targets)
        for share in features.ridge(known, targets - mean, self.smoothing, out=duals):
            yield SHARE_BEFORE_RIDGE + (1 - SHARE_BEFORE_RIDGE) * share
        items = features.predicted(known, duals) + mean
        self.arrays = {"known": known, "mean": mean, "duals": duals, "items": items}

    def set_state(self, state: Mapping[str, Tensor]) -> None:
        """Items that were added since the fit get their vectors here."""
        super().set_state(state)
        arrays, fitted = self.arrays, len(state["items"])
        if fitted < self.item_count:
            more = ItemFeatures(self.encoding).predicted(arrays["known"], arrays["duals"], fitted)
            arrays["items"] = np.concatenate([arrays["items"], more + arrays["mean"]])

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        asked, rows = np.unique(users, return_inverse=True)
        tastes, scores = self._tastes(self.history.matrix[asked]), np.empty(len(users), np.float32)
        for start in range(0, len(users), PAIRS_PER_BLOCK):
            block = slice(start, start + PAIRS_PER_BLOCK)
            scores[block] = np.vecdot(tastes[rows[block]], self.arrays["items"][items[block]])
        return scores

    def scorer(self) -> Scorer:
        # In float32, items that are described alike tie in one batch and not in the next.
        across = np.ascontiguousarray(self.arrays["items"].T, float)

        def of_histories(had: sparse.csr_array) -> np.ndarray:
            return (self._tastes(had) @ across).astype(np.float32)

        return ItemToItem(self.history.matrix, of_histories)

    def embed(self, side: int, codes: np.ndarray) -> np.ndarray:
        if side == ITEM:
            return self.arrays["items"][codes]
        return self._tastes(self.history.matrix[codes])

    def _tastes(self, had: sparse.csr_array) -> np.ndarray:
        return had @ self.arrays["items"][: had.shape[1]]

    def parameter_count(self) -> int:
        return self.arrays["duals"].size + self.arrays["mean"].size

    @classmethod
    def time_to_train(cls, size: Size, used: Mapping[str, Any]) -> Cost:
        fit = used["factors"] * (5e-9 * size.rows + 1e-6 * size.items)
        return Cost(fit, 2 * SECONDS_PER_PRODUCT * size.items, looks=1)

    @classmethod
    def bytes_to_train(cls, size: Size, settings: Settings) -> int:
        factors = min(settings.factors, size.users, size.items)
        return 4 * factors * (size.users + 12 * size.items) + 32 * size.rows
