"""The optimiser of training/optimizers.py, on compiled CPU kernels."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray
from torch import Tensor

from recsys_core.kernels.loops import steps
from recsys_core.parallel import in_parallel, thread_count

VALUES_PER_THREAD = 131_072  # fewer are done before another thread has woken


class Gradients(NamedTuple):
    """Of a block of a batch, with the table rows that it gathered and their weights."""

    rows: ndarray
    weights: ndarray
    dense: ndarray
    linear: ndarray
    vectors: ndarray


class CompiledOptimizer:
    """Works in the memory of the `plain` Optimizer. `group` is the rows that one example has."""

    def __init__(self, plain: Any, group: int) -> None:
        self.plain, self.group, model = plain, group, plain.model
        table = (model.biases, model.vectors, plain.row_moments, plain.l2_shares)
        self.table = tuple(part.numpy() for part in table)
        self.flat = (plain.dense.numpy(), plain.dense_moments.numpy())
        self.field_of_slot = model.encoding.field_of_slot
        sizes = (plain.row_rate, plain.bias_rate, plain.rate, plain.l2, plain.bias_l2)
        self.rule: Any = (steps.OPTIMIZERS.index(plain.name), *map(float, sizes))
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
        touched, owners, step = self.touched, _owners(len(self.touched)), self.plain.steps + 1

        def work(thread: int) -> None:
            scratch = self._scratch(thread)
            for index, weight, _, d_linear, d_vectors in blocks:
                rows = (index, weight, self.field_of_slot, d_linear, d_vectors)
                touched[thread] = steps.add_up(*rows, scratch, touched[thread], owners, thread)
            if is_last:
                steps.move_touched(
                    self.table, self.rule, step, scratch, touched[thread], batch_rows
                )
            if thread == 0:
                self._add_dense(blocks, is_first, is_last)

        in_parallel(work, range(len(touched)))
        if is_last:
            self.touched, self.plain.steps = [], step

    def _add_dense(self, blocks: Sequence[Gradients], is_first: bool, is_last: bool) -> None:
        if is_first:  # a pass fills its buffers again for a later block
            self.d_dense = blocks[0].dense if is_last else blocks[0].dense.copy()
        for block in blocks[is_first:]:
            self.d_dense += block.dense
        if is_last:
            (values, moments), (kind, _, _, rate, *_) = self.flat, self.rule
            steps.update_dense(values, self.d_dense, moments, kind, rate, self.plain.steps + 1)

    def _scratch(self, thread: int) -> steps.Scratch:
        """Room for every row. Only as much as a batch touches is ever paged in."""
        if thread not in self.scratches:
            rows, width = self.plain.model.vectors.shape
            totals = np.zeros((rows, width), np.float32), np.zeros((rows, 2), np.float32)
            self.scratches[thread] = (self.place, np.zeros(rows, np.int32), *totals)
        return self.scratches[thread]

    def train_fm(self, columns: Sequence[Tensor], batch_size: int) -> Iterator[float]:
        """Many whole steps of a factorization machine, in one call. Yields their summed loss."""
        _, index, weight, targets = columns
        total = steps.train_fm(
            self.table,
            self.flat,
            index.numpy(),
            weight.numpy(),
            self.field_of_slot,
            targets.numpy(),
            batch_size,
            self.group,
            steps.LOSSES.index(self.plain.model.settings.loss),
            self.rule,
            self.plain.steps,
            self._scratch(0),
        )
        self.plain.steps += -(-len(index) // batch_size)
        yield total


@cache
def _owners(threads: int) -> np.ndarray:
    return np.arange(int(steps.OWNED_RUNS)) % threads
