"""Freudenthaler, Schmidt-Thieme and Rendle 2011, Bayesian Factorization Machines."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from recsys_core.contract.costs import Cost
from recsys_core.contract.layers import bi_interaction
from recsys_core.contract.model import Card, Size
from recsys_core.contract.training_data import TrainingContext
from recsys_core.models.fm import FactorizationMachine
from recsys_core.settings import Settings
from recsys_core.splits.split import ITEM, USER
from recsys_core.training.gibbs_learner import GibbsLearner
from recsys_core.training.learner import Learner, OwnLearner

MEAN_RANK_PER_FACTOR = 4


class BayesianFM(FactorizationMachine, OwnLearner):
    """The mean of many sampled FMs, which is itself an FM with their factors side by side."""

    title = "Bayesian FM"
    summary = "A factorization machine averaged over Gibbs samples. It needs no tuning."
    equation = (
        r"\hat y = \frac{1}{S} \sum_{s=1}^{S} \mathrm{FM}(x \mid \theta_s),"
        r"\quad \theta_s \sim p(\theta \mid \text{data})"
    )
    page_card = Card(
        family="Factorization",
        plainly="averages many likely matches of tastes and traits",
        worth_trying="For the lowest error on ratings, with or without features.",
        diagram=(("biases",), ("vectors", "pairs", "samples")),
    )
    tasks = ("rating", "like")
    uses = frozenset({"factors", "bucket_size", "features", "epochs", "patience", "seed"})
    defaults = {"factors": 10, "epochs": 60, "patience": 10}
    task_defaults = {}
    search = {"factors": (4, 32)}  # a sweep costs their square
    uses_gpu = False

    def prepare(self, spread: float = 0.0) -> None:
        super().prepare(spread)

    def learner(self, context: TrainingContext) -> Learner:
        first_sample = FactorizationMachine(self.encoding, self.settings, self.task, self.history)
        return GibbsLearner(self, context, first_sample)

    @classmethod
    def width(cls, settings: Settings) -> int:
        return MEAN_RANK_PER_FACTOR * settings.factors

    @torch.no_grad()
    def blend_in(
        self, offset: float, biases: Tensor, vectors: Tensor, share: float, uses: Tensor
    ) -> None:
        """Give new samples this share of the mean. Only the main directions are kept.

        Rows count by their `uses`, or the noise in rare ones would choose the directions.
        """
        self.offset.mul_(1 - share).add_(share * offset)
        self.biases.lerp_(biases, share)
        joined = torch.cat([self.vectors * (1 - share) ** 0.5, vectors * share**0.5], 1)
        _, directions = torch.linalg.eigh(((joined.T * uses) @ joined).double())
        width = self.vectors.shape[1]
        self.vectors.copy_(joined @ directions[:, -width:].float())
        for side in USER, ITEM:
            self._keep_as_biases(joined @ directions[:, :-width].float(), side)

    def _keep_as_biases(self, dropped: Tensor, side: int) -> None:
        """Pairs among an id and its own features are constant for it, and offset its bias."""
        own = [field for field in self.encoding.fields if field.key_column == side]
        if len(own) == 1:
            return
        slots = [(torch.from_numpy(f.index).long(), torch.from_numpy(f.weight)) for f in own]
        pooled = [embedding_bag(i, dropped, mode="sum", per_sample_weights=x) for i, x in slots]
        pairs = bi_interaction(torch.stack(pooled, 1)).sum(1)
        rows, known = (part[:, 0] for part in slots[0])
        sharing = torch.zeros_like(self.biases).index_add_(0, rows, known).clamp_(min=1)
        self.biases.index_add_(0, rows, pairs * known / sharing[rows])

    @classmethod
    def time_to_train(cls, size: Size, used: Mapping[str, Any]) -> Cost:
        usual = super().time_to_train(size, used)
        return usual._replace(fit=3 * usual.fit)

    @classmethod
    def bytes_to_train(cls, size: Size, settings: Settings) -> int:
        table = 4 * size.table_rows * cls.width(settings)
        return 5 * table + size.rows * (24 * size.fields + 32) + 32 * cls.width(settings) ** 2
