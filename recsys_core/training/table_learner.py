"""Mini-batch gradient descent that moves only the table rows a batch touches."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from recsys_core.errors import TrainingError
from recsys_core.evaluation.evaluator import LIVE_ROWS
from recsys_core.evaluation.figures import Evaluation
from recsys_core.training.batches import Batches
from recsys_core.training.fields import Fields
from recsys_core.training.learner import Learner, TrainingContext
from recsys_core.training.losses import summed_loss, terms_in
from recsys_core.training.optimizers import Optimizer
from recsys_core.training.penalty import l2_shares
from recsys_core.training.softmax import InBatchSoftmax
from recsys_core.training.weak_methods import weakly

if TYPE_CHECKING:
    from recsys_core.contract.embedding_model import EmbeddingModel

# A turn is the work between two chances to report: some tens of milliseconds.
WORK_PER_TURN = 200_000_000  # multiply-adds of the forward pass, roughly
WORK_PER_GATHERED_VALUE = 20
MOST_BATCHES_PER_TURN = 32

# Steps on keys, table rows, their weights and targets, in batches of a size. Gives the summed loss.
Train = Callable[[Sequence[Tensor], int], Tensor | float]


class TableLearner(Learner):
    model: "EmbeddingModel"
    improves_within_epoch = True

    def __init__(self, model: "EmbeddingModel", context: TrainingContext) -> None:
        super().__init__(model, context)
        self.loss, self.compiled, split = model.settings.loss, context.compiled, context.split
        self.batches = Batches(model.settings, context)
        group, size = self.batches.group, self.batches.size
        shares = torch.from_numpy(l2_shares(model.encoding, split, group - 1)).to(context.device)
        self.optimizer, self._train = self._way_to_train(shares)
        gathered = len(model.field_of_slot) * model.vectors.shape[1]
        row_work = len(self.optimizer.dense) + WORK_PER_GATHERED_VALUE * gathered
        batches = WORK_PER_TURN // (size * row_work)
        self.rows_per_turn = size * max(1, min(batches, MOST_BATCHES_PER_TURN))
        self.total: Tensor | float = 0.0
        self.terms: Tensor | float = 0.0
        if negatives := self.batches.negatives:
            sample = torch.randperm(len(split.valid))[: LIVE_ROWS // 5].numpy()
            self.held_out = self.batches.examples(*self.batches.on_device(split.valid.take(sample)))
            self.warnings += negatives.warnings
            self.softmax = InBatchSoftmax(split, negatives, model.softmax_rows)

    def epoch(self, number: int) -> Iterator[float]:
        before = self.optimizer.steps = (number - 1) * self.batches.per_epoch
        self.total = self.terms = 0.0
        for keys, targets in self.batches.chunks(self.model.shuffles):
            columns = (keys, *self.model.slots(keys), targets)
            parts = (column.split(self.rows_per_turn) for column in columns)
            for turn in zip(*parts, strict=True):
                if not self.model.training:  # it was scored since the last step
                    self.model.train()
                self.total += self._train(turn, self.batches.size)
                self.terms += terms_in(self.loss, turn[-1])
                yield (self.optimizer.steps - before) / self.batches.per_epoch

    def _way_to_train(self, shares: Tensor) -> tuple[Optimizer, Train]:
        if not self.compiled:
            return Optimizer(self.model, shares), weakly(self._plain_steps)
        # The plain path needs no numba.
        from recsys_core.kernels.compiled_optimizer import CompiledOptimizer
        from recsys_core.kernels.compiled_steps import CompiledSteps

        model, optimizer = self.model, CompiledOptimizer(self.model, shares)
        is_fm = model.offers("is_fm") and model.is_fm and model.offset.requires_grad
        if is_fm and self.loss != "softmax":
            return optimizer, partial(optimizer.train_fm, group=self.batches.group)
        steps = CompiledSteps(optimizer, weakly(self._summed_loss), self.batches.group)
        return optimizer, steps.train

    def _plain_steps(self, columns: Sequence[Tensor], size: int) -> Tensor | float:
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
        return self.softmax(*self.model.softmax_vectors(fields), keys)

    def train_loss(self) -> float | None:
        return float(self.total / self.terms) if self.terms else None

    @torch.no_grad()
    def valid_loss(self, evaluation: Evaluation) -> float | None:
        if not self.batches.negatives:
            return super().valid_loss(evaluation)
        model, (keys, targets) = self.model.eval(), self.held_out
        if self.loss != "softmax":
            total = summed_loss(self.loss, model.score(keys), targets, self.batches.group)
        else:
            batches = keys.split(self.batches.size)
            losses = [self._summed_loss(model.fields_of(b), b, targets) for b in batches]
            total = torch.stack(losses).sum()
        return float(total / terms_in(self.loss, targets).clamp(min=1))

    def state(self) -> dict[str, Tensor]:
        return {"dense": self.optimizer.dense_moments, "rows": self.optimizer.row_moments}
