"""Mini-batch gradient descent that moves only the table rows a batch touches."""

import math
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from recsys_core import kernels
from recsys_core.contract.abilities import Pretrains, TakesSoftmax
from recsys_core.contract.embedding_model import EmbeddingModel, Fields
from recsys_core.contract.training_data import TrainingContext
from recsys_core.errors import TrainingError
from recsys_core.training.batches import Batches
from recsys_core.training.learner import Learner, weakly
from recsys_core.training.losses import InBatchSoftmax, summed_loss, terms_in
from recsys_core.training.optimizers import Optimizer, l2_shares

# A turn is the work between two chances to report: some tens of milliseconds.
WORK_PER_TURN = 200_000_000  # multiply-adds of the forward pass, roughly
WORK_PER_GATHERED_VALUE = 20
MOST_BATCHES_PER_TURN = 32


class TableLearner(Learner):
    model: EmbeddingModel
    improves_within_epoch = True

    def __init__(
        self, model: EmbeddingModel, context: TrainingContext, shuffled: bool = True
    ) -> None:
        super().__init__(model, context)
        self.loss, self.shuffled, split = model.settings.loss, shuffled, context.split
        if context.pretrained and isinstance(model, Pretrains):
            model.start_from(context.pretrained)
        elif model.task.ranks:
            model.offset.data.fill_(-math.log(model.settings.negatives))
        else:
            model.offset.data.fill_(context.scale.neutral_logit(split.train.ratings))
        self.batches = Batches(model.settings, context)
        group, size = self.batches.group, self.batches.size
        shares = torch.from_numpy(l2_shares(model.encoding, split, group - 1)).to(context.device)
        self.optimizer, self._train = Optimizer(model, shares), weakly(self._plain_steps)
        if context.compiled:
            loss = weakly(self._summed_loss)
            self._train = kernels.Steps(self.optimizer, loss, group, plain=self._train)
        gathered = len(model.encoding.field_of_slot) * model.vectors.shape[1]
        row_work = len(self.optimizer.dense) + WORK_PER_GATHERED_VALUE * gathered
        batches = WORK_PER_TURN // (size * row_work)
        self.rows_per_turn = size * max(1, min(batches, MOST_BATCHES_PER_TURN))
        self.total: Tensor | float = 0.0
        self.terms: Tensor | float = 0.0
        if negatives := self.batches.negatives:
            self.warnings += negatives.warnings
            if isinstance(model, TakesSoftmax):
                self.softmax = InBatchSoftmax(split, negatives, model.softmax_rows)

    def epoch(self, number: int) -> Iterator[float]:
        before = self.optimizer.steps = (number - 1) * self.batches.per_epoch
        self.total = self.terms = 0.0
        for keys, targets in self.batches.chunks(self.shuffled):
            columns = (keys, *self.model.slots(keys), targets)
            parts = (column.split(self.rows_per_turn) for column in columns)
            for turn in zip(*parts, strict=True):
                if not self.model.training:  # it was scored since the last step
                    self.model.train()
                self.total += self._train(turn, self.batches.size)
                self.terms += terms_in(self.loss, turn[-1])
                yield (self.optimizer.steps - before) / self.batches.per_epoch

    def _plain_steps(self, columns: Sequence[Tensor], size: int) -> Tensor | float:
        """On keys, table rows, their weights and targets, in batches. Gives the summed loss."""
        total: Tensor | float = 0.0
        for keys, index, weight, targets in zip(*(c.split(size) for c in columns), strict=True):
            fields = self.model.gather(index, weight)
            fields.linear.requires_grad_()
            fields.vectors.requires_grad_()
            loss = self._summed_loss(fields, keys, targets)
            self.optimizer.step(fields, loss, torch.full_like(loss, 1 / len(keys)))
            total += loss.detach()
        return total

    def _logits(self, fields: Fields) -> Tensor:
        logits = self.model(fields)
        got = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
        if got != (rows := (len(fields.linear),)):  # a loss would broadcast it without a word
            raise TrainingError(
                f"forward must give a tensor of one number for each row, {rows}; got {got}."
            )
        return logits

    def _summed_loss(self, fields: Fields, keys: Tensor, targets: Tensor) -> Tensor:
        if self.loss != "softmax":
            return summed_loss(self.loss, self._logits(fields), targets, self.batches.group)
        assert isinstance(self.model, TakesSoftmax)
        return self.softmax(*self.model.softmax_vectors(fields), keys)

    def train_loss(self) -> float | None:
        return float(self.total / self.terms) if self.terms else None

    def state(self) -> dict[str, Tensor]:
        return {"dense": self.optimizer.dense_moments, "rows": self.optimizer.row_moments}
