"""The optimiser of optimizers.py, on compiled CPU kernels."""

from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from recsys_core.training.fields import Fields
from recsys_core.training.kernels import steps
from recsys_core.training.optimizers import BIAS_L2_SHARE, Optimizer

if TYPE_CHECKING:
    from recsys_core.models.embedding_model import EmbeddingModel


class CompiledOptimizer(Optimizer):
    def __init__(self, model: "EmbeddingModel", l2_shares: Tensor) -> None:
        super().__init__(model, l2_shares)
        table = (model.biases, model.vectors, self.row_moments, l2_shares)
        self.table = tuple(part.numpy() for part in table)
        self.flat = (self.dense.numpy(), self.dense_moments.numpy())
        self.field_of_slot = model.field_of_slot.numpy()
        sizes = (self.row_rate, self.bias_rate, self.rate, self.l2, BIAS_L2_SHARE * self.l2)
        self.rule: Any = (steps.OPTIMIZERS.index(self.name), *map(float, sizes))
        rows, width = model.vectors.shape
        self.shape = (len(model.encoding.fields), width)
        # Room for every row. Only as much as a batch touches is ever paged in.
        self.scratch = (
            np.full(rows, -1, np.int32),
            np.zeros(rows, np.int32),
            np.zeros((rows, width), np.float32),
            np.zeros((rows, 2), np.float32),
        )
        # A kernel stands in for a method only where no subclass has changed that method.
        self.gathers = sum("gather" in vars(kind) for kind in type(model).__mro__) == 1

    def gather(self, index: Tensor, weight: Tensor) -> Fields:
        if not self.gathers:
            return super().gather(index, weight)
        linear = np.empty(len(index), np.float32)
        vectors = np.empty((len(index), *self.shape), np.float32)
        steps.gather(self.table, index.numpy(), weight.numpy(), self.field_of_slot, linear, vectors)
        return Fields(torch.from_numpy(linear), torch.from_numpy(vectors), index, weight)

    def move_dense(self, gradient: Tensor) -> None:
        values, moments = self.flat
        steps.update_dense(
            values, gradient.numpy(), moments, self.rule[0], float(self.rate), self.steps
        )

    def move_rows(self, fields: Fields, d_linear: Tensor, d_vectors: Tensor) -> None:
        slots = (fields.index.numpy(), fields.weight.numpy(), self.field_of_slot)
        gradients = (d_linear.contiguous().numpy(), d_vectors.contiguous().numpy())
        self.move_touched(steps.add_up(*slots, *gradients, self.scratch, 0), len(d_linear))

    def move_touched(self, touched: int, batch_rows: int) -> None:
        steps.move_touched(self.table, self.rule, self.steps, self.scratch, touched, batch_rows)

    def step_on_logits(self, fields: Fields, logits: Tensor, targets: Tensor) -> float:
        """`step`, with the loss's own gradient from a kernel. Returns the summed loss."""
        loss, slope = steps.LOSSES.index(self.model.settings.loss), torch.empty(len(logits))
        total = steps.loss_and_gradient(
            logits.detach().contiguous().numpy(), targets.numpy(), loss, len(slope), slope.numpy()
        )
        self.step(fields, logits, slope)
        return total

    def train_fm(
        self, index: Tensor, weight: Tensor, targets: Tensor, batch_size: int, group: int
    ) -> float:
        """Many whole steps of a factorization machine. Returns the summed loss."""
        total = steps.train_fm(
            self.table,
            self.flat,
            index.numpy(),
            weight.numpy(),
            self.field_of_slot,
            targets.numpy(),
            batch_size,
            group,
            steps.LOSSES.index(self.model.settings.loss),
            self.rule,
            self.steps,
            self.scratch,
        )
        self.steps += -(-len(index) // batch_size)
        return total
