"""He and Chua 2017, Neural Factorization Machines for Sparse Predictive Analytics."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from recsys_core.contract.abilities import AdaptsDefaults, Pretrains, ScoreParts, SumsParts
from recsys_core.contract.embedding_model import LAYER_SETTINGS, EmbeddingModel, Fields, fields_of
from recsys_core.contract.fast_paths import by_sides, by_vectors
from recsys_core.contract.layers import BatchNorm, Layers, Tower, bi_interaction
from recsys_core.contract.model import Card
from recsys_core.data.dataset import Summary
from recsys_core.models.fm import FactorizationMachine
from recsys_core.scoring.scorers import Scorer, keys_of
from recsys_core.splits.split import ITEM
from recsys_core.tasks import Task


class NFM(EmbeddingModel, Pretrains, SumsParts, AdaptsDefaults):
    title = "NFM"
    summary = "Neural factorization machine: layers on top of an FM's pairwise products."
    equation = (
        r"\hat y = w_0 + \sum_i w_i x_i"
        r" + h^\top \mathrm{layers}\Big(\sum_{i<j} x_i v_i \odot x_j v_j\Big)"
    )
    page_card = Card(
        family="Features and context",
        plainly="feeds the match to a neural network",
        worth_trying="When context changes tastes in ways that pairs cannot express.",
        diagram=(("biases",), ("vectors", "pool", "layers")),
    )
    uses = FactorizationMachine.uses | LAYER_SETTINGS | {"pretrain"}
    pretrained_from = (FactorizationMachine,)
    # From scratch, on ids alone, it does no better than biases.
    defaults = FactorizationMachine.defaults | {"layers": (64,), "pretrain": True, "patience": 3}
    task_defaults = FactorizationMachine.task_defaults

    @classmethod
    def defaults_for(cls, data: Summary, task: Task, chosen: Mapping[str, Any]) -> dict[str, Any]:
        # FM's L2 shrinks the vectors to nothing before random layers can read them.
        return {"l2": 0.002} if task.ranks and chosen.get("pretrain") is False else {}

    def build(self) -> None:
        settings = self.settings
        self.after_pooling = Layers()
        if settings.batch_norm:
            self.after_pooling.append(BatchNorm(settings.factors))
        if settings.dropout:
            self.after_pooling.append(nn.Dropout(settings.dropout))
        self.tower = Tower(settings.factors, settings) if settings.layers else None

    def forward(self, fields: Fields) -> Tensor:
        return self.offset + fields.linear + self.read(bi_interaction(fields.vectors))

    def read(self, pooled: Tensor) -> Tensor:
        pooled = self.after_pooling(pooled)
        # With no layers h is all ones, and this is FM.
        return self.tower(pooled).squeeze(1) if self.tower else pooled.sum(1)

    def scorer(self) -> Scorer:
        return by_sides(self, self._on_every_pair) if self.tower else by_vectors(self, self._terms)

    def _on_every_pair(self, query: Fields, item: Fields) -> Tensor:
        assert self.tower
        pairs = self.tower.on_every_pooled_pair(self.after_pooling, query.vectors, item.vectors)
        return pairs.add_(item.linear).add_(self.offset + query.linear[:, None])

    def _terms(self, side: int, fields: Fields) -> tuple[Tensor, Tensor]:
        """With no layers, `read` is a weighted sum and a constant."""
        vectors, unit = fields.vectors.sum(1), torch.eye(self.settings.factors, device=self.device)
        own, constant = self.read(bi_interaction(fields.vectors)), self.read(0 * unit[:1])
        if side == ITEM:
            return vectors, fields.linear + own - constant
        return vectors * (self.read(unit) - constant), fields.linear + own

    def parts_of_score(self) -> ScoreParts:
        if self.settings.layers or self.settings.batch_norm:
            return ScoreParts(pairs=False, rest="All pairs, through the layers")
        return ScoreParts(pairs=True)

    @torch.no_grad()
    def start_from(self, trained: Sequence[Any]) -> None:
        """Begin with the FM's own scores. Random layers would throw away what it has learned."""
        (fm,) = trained
        self.load_state_dict(fm.state_dict(), strict=False)
        if self.tower:
            self.tower.start_as_sum()
        if self.settings.batch_norm:
            self._start_norms_as_identity()

    def _start_norms_as_identity(self) -> None:
        """Have each batch-norm give back the mean and spread that it takes from random pairs."""
        keys = keys_of(self, ITEM, np.zeros(2000, int))
        for field in self.encoding.fields:
            keys[:, field.key_column].random_(len(field.index) - 1)
        sample = bi_interaction(fields_of(self, keys.to(self.device)).vectors)
        for layer in *self.after_pooling, *(self.tower or ()):
            if isinstance(layer, BatchNorm):
                layer.running_var, layer.running_mean = torch.var_mean(sample, 0)
                layer.weight.copy_((layer.running_var + layer.eps).sqrt())
                layer.bias.copy_(layer.running_mean)
            elif not isinstance(layer, nn.Dropout):
                sample = layer(sample)
