"""Koren, Bell and Volinsky 2009: a factorization machine over the two ids alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from recsys_core.contract.abilities import AdaptsDefaults, TakesSoftmax
from recsys_core.contract.embedding_model import Fields
from recsys_core.contract.fast_paths import offers
from recsys_core.contract.model import Card
from recsys_core.contract.training_data import TrainingContext
from recsys_core.data.dataset import Summary
from recsys_core.models.fm import FactorizationMachine
from recsys_core.splits.split import ITEM
from recsys_core.tasks import Task
from recsys_core.training.learner import Learner, OwnLearner
from recsys_core.training.table_learner import TableLearner

# Among this many items, a few drawn negatives are nearly always too easy.
LARGE_CATALOGUE = 2000
SOFTMAX_DEFAULTS = {"loss": "softmax", "learning_rate": 0.015, "l2": 0.07, "patience": 3}
TIE_BREAK = 1e-3


class MatrixFactorization(FactorizationMachine, TakesSoftmax, AdaptsDefaults, OwnLearner):
    title = "MF"
    summary = "Matrix factorization: biases plus the dot product of a user and an item vector."
    equation = r"\hat y = \mu + b_u + b_i + p_u \cdot q_i"
    page_card = Card(
        family="Factorization",
        plainly="matches tastes to traits",
        worth_trying="First, on any data. It is quick, and hard to beat on ids alone.",
        diagram=(("biases",), ("vectors", "dot")),
    )
    uses = FactorizationMachine.uses - {"features"}
    softmax_rows, largest_softmax_batch = 256, 2048

    @classmethod
    def defaults_for(cls, data: Summary, task: Task, chosen: Mapping[str, Any]) -> dict[str, Any]:
        suits = data.items >= LARGE_CATALOGUE and "negatives" not in chosen
        loss = chosen.get("loss", "softmax" if suits else None)
        with_softmax = loss == "softmax" and loss in task.losses and offers(cls, "softmax_vectors")
        return SOFTMAX_DEFAULTS if with_softmax else {}

    def learner(self, context: TrainingContext) -> Learner:
        if self.settings.loss == "softmax":
            # It trains no bias. With these, a user who has no vector gets the popular items.
            counts = context.split.item_counts
            rows = self.encoding.fields[ITEM].index[: len(counts), 0]
            uses = np.bincount(rows, counts, len(self.biases))
            self.biases.copy_(torch.from_numpy(TIE_BREAK * np.log1p(uses)))
        return TableLearner(self, context)

    def softmax_vectors(self, fields: Fields) -> tuple[Tensor, Tensor]:
        users, items = fields.vectors.unbind(1)
        return users, items
