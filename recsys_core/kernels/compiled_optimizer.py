"""The optimiser of optimizers.py, on compiled CPU kernels."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import ndarray
from torch import Tensor

from recsys_core.kernels.loops import steps
from recsys_core.parallel import in_parallel, thread_count
from recsys_core.training.optimizers import BIAS_L2_SHARE, Optimizer

if TYPE_CHECKING:
    from recsys_core.contract.embedding_model import EmbeddingModel

VALUES_PER_THREAD = 131_072  # fewer are done before another thread has woken


class Gradients(NamedTuple):
    """Of a block of a batch, with the table rows that it gathered and their weights."""

    rows: ndarray
    weights: ndarray
    dense: ndarray
    linear: ndarray
    vectors: ndarray


class CompiledOptimizer(Optimizer):
    def __init__(self, model: "EmbeddingModel", l2_shares: Tensor) -> None:
        super().__init__(model, l2_shares)
        table = (model.biases, model.vectors, self.row_moments, l2_shares)
        self.table = tuple(part.numpy() for part in table)
        self.flat = (self.dense.numpy(), self.dense_moments.numpy())
        self.field_of_slot = model.field_of_slot.numpy()
        sizes = (self.row_rate, self.bias_rate, self.rate, self.l2, BIAS_L2_SHARE * self.l2)
        self.rule: Any = (steps.OPTIMIZERS.index(self.name), *map(float, sizes))
        self.shape = (len(model.encoding.fields), model.vectors.shape[1])
        self.place = np.full(len(model.vectors), -1, np.int32)
        self.touched: list[int] = []  # by each thread, so far in this batch
        self.d_dense = np.zeros(0, np.float32)
        self.scratches: dict[int, steps.Scratch] = {}

    def add(self, blocks: Sequence[Gradients], batch_rows: int, is_last: bool) -> None:
        """Add up the gradients of a batch's next blocks, and after its last take the step.

        Each thread owns some of the table's rows, so each total is summed in one order.
        """
        if is_first := not self.touched:
            values = batch_rows * self.shape[0] * self.shape[1]
            self.touched = [0] * max(1, min(thread_count(), values // VALUES_PER_THREAD))
        self.steps += is_last
        touched, owners = self.touched, _owners(len(self.touched))

        def work(thread: int) -> None:
            scratch = self._scratch(thread)
            for index, weight, _, d_linear, d_vectors in blocks:
                rows = (index, weight, self.field_of_slot, d_linear, d_vectors)
                touched[thread] = steps.add_up(*rows, scratch, touched[thread], owners, thread)
            if is_last:
                steps.move_touched(
                    self.table, self.rule, self.steps, scratch, touched[thread], batch_rows
                )
            if thread == 0:
                self._add_dense(blocks, is_first, is_last)

        in_parallel(work, range(len(touched)))
        if is_last:
            self.touched = []

    def _add_dense(self, blocks: Sequence[Gradients], is_first: bool, is_last: bool) -> None:
        if is_first:  # a pass fills its buffers again for a later block
            self.d_dense = blocks[0].dense if is_last else blocks[0].dense.copy()
        for block in blocks[is_first:]:
            self.d_dense += block.dense
        if is_last:
            (values, moments), (kind, _, _, rate, *_) = self.flat, self.rule
            steps.update_dense(values, self.d_dense, moments, kind, rate, self.steps)

    def _scratch(self, thread: int) -> steps.Scratch:
        """Room for every row. Only as much as a batch touches is ever paged in."""
        if thread not in self.scratches:
            rows, width = self.model.vectors.shape
            totals = np.zeros((rows, width), np.float32), np.zeros((rows, 2), np.float32)
            self.scratches[thread] = (self.place, np.zeros(rows, np.int32), *totals)
        return self.scratches[thread]

    def train_fm(self, columns: Sequence[Tensor], batch_size: int, group: int) -> float:
        """Many whole steps of a factorization machine. Returns the summed loss."""
        _, index, weight, targets = columns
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
            self._scratch(0),
        )
        self.steps += -(-len(index) // batch_size)
        return total


@cache
def _owners(threads: int) -> np.ndarray:
    return np.arange(int(steps.OWNED_RUNS)) % threads
