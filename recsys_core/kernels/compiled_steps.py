"""Training steps on the CPU. Two trial passes show whether the rest can be replayed."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor, from_numpy, nn

from recsys_core.contract.embedding_model import EmbeddingModel, Fields
from recsys_core.contract.layers import COMPILED
from recsys_core.kernels.compiled_layers import CompiledLayers
from recsys_core.kernels.compiled_optimizer import CompiledOptimizer, Gradients
from recsys_core.kernels.loops import steps
from recsys_core.kernels.replay import Recording, as_array, empty
from recsys_core.parallel import MOST_BLOCKS, in_parallel, row_blocks, thread_count

SummedLoss = Callable[[Fields, Tensor, Tensor], Tensor]  # of a batch's fields, keys and targets
Columns = Sequence[ndarray]  # keys, table rows, their weights, targets
TRIAL_GROUPS = 4
GOLDEN_RATIO = 0x9E3779B1  # its multiples keep the passes' dropout seeds far apart


class Pass:
    """Forward and back over a number of rows, on buffers of its own."""

    def __init__(self, rows: Columns) -> None:
        self.recording = Recording()
        self.seed, self.share = np.zeros(1, np.int64), np.zeros((), np.float32)
        self.columns = [np.empty_like(each) for each in rows]
        self.loss: ndarray
        self.gradients: Gradients

    def fill(self, rows: Columns, batch_rows: int, seed: int) -> "Pass":
        for buffer, values in zip(self.columns, rows, strict=True):
            buffer[:] = values
        self.seed[0], self.share[()] = seed * GOLDEN_RATIO % 2**32, 1 / batch_rows
        return self


class Shortcuts(NamedTuple):
    """What may be done to a model's steps without changing what they compute."""

    replay: bool
    split: bool  # a batch into blocks, each with a pass of its own


class CompiledSteps:
    def __init__(self, optimizer: CompiledOptimizer, summed_loss: SummedLoss) -> None:
        self.optimizer, self.model = optimizer, optimizer.plain.model
        self.summed_loss, self.group = summed_loss, optimizer.group
        # A kernel stands in for a method only where no subclass has changed that method.
        self.gathers = type(self.model).gather is EmbeddingModel.gather
        self.may: Shortcuts | None = None if self.model.replays else Shortcuts(False, False)
        self.passes: dict[int, list[Pass]] = defaultdict(list)  # by rows
        self.seeds = hash((self.model.settings.seed, 1)) % 2**32

    def train(self, columns: Sequence[Tensor], batch_size: int) -> Iterator[float]:
        """Many steps. Yields the summed loss of each."""
        arrays = [column.numpy() for column in columns]
        self.may = may = self.may or self._try_out(arrays)
        for start in range(0, len(arrays[0]), batch_size):
            batch = [each[start : start + batch_size] for each in arrays]
            # An epoch's short last batch is not worth a second whole batch's buffers.
            is_kept = may.split or len(batch[0]) == batch_size
            yield self._step(batch, may._replace(replay=may.replay and is_kept))

    def _step(self, batch: Columns, may: Shortcuts) -> float:
        """Gradients are added up in the blocks' order, however many threads compute them."""
        rows, total = len(batch[0]), 0.0
        # Threads wait less for each other with two blocks each. A lone block stays in the cache.
        at_once = 2 * thread_count() if thread_count() > 1 else 1
        blocks = row_blocks(rows, group=self.group) if may.split else (slice(0, rows),)
        for first in range(0, len(blocks), at_once):
            passes: list[Pass] = []
            recorded = []
            for n, block in enumerate(blocks[first : first + at_once], first):
                own, kept = [each[block] for each in batch], self.passes[block.stop - block.start]
                free = next((each for each in kept if each not in passes), None)
                seed = self.seeds + self.optimizer.plain.steps * MOST_BLOCKS + n
                passes.append((free or Pass(own)).fill(own, rows, seed))
                if free:
                    recorded.append(free.recording)
                else:
                    self._compute(passes[-1], may.replay)
                    if may.replay and passes[-1].recording.replayable:
                        kept.append(passes[-1])
            in_parallel(Recording.replay, recorded)
            is_last = first + at_once >= len(blocks)
            self.optimizer.add([each.gradients for each in passes], rows, is_last)
            for each in passes:
                total += float(each.loss)
        return total

    def _try_out(self, rows: Columns) -> Shortcuts:
        """Two small passes that leave no trace. They must make the same calls.

        In the second, one row is NaN. If that spreads, as through batch normalisation, the rows
        depend on each other.
        """
        count = min(TRIAL_GROUPS * self.group, len(rows[0]))
        head, tail = [each[:count] for each in rows], [each[-count:] for each in rows]
        first, second = Pass(head).fill(head, count, 0), Pass(tail).fill(tail, count, 0)
        with _state_kept(self.model):
            before = _python_state(self.model)
            self._compute(first, True)
            if not first.recording.replayable or before != _python_state(self.model):
                return Shortcuts(False, False)
            marked = count // self.group // 2
            if is_pure := not first.recording.has_side_effects:
                second.columns[2][marked * self.group] = np.nan
            self._compute(second, True)
        if first.recording.outline != second.recording.outline:
            return Shortcuts(False, False)
        d_fields = (each.reshape(count // self.group, -1) for each in second.gradients[-2:])
        spread = np.delete(np.isnan(np.hstack(list(d_fields))).any(1), marked).any()
        return Shortcuts(True, is_pure and not spread)

    def _compute(self, own: Pass, records: bool) -> None:
        recording, outside = own.recording, COMPILED.set(CompiledLayers(own.recording, own.seed))
        keys, index, weight, targets, share = map(from_numpy, (*own.columns, own.share))
        recording.count_as_made(keys, index, weight, targets, share)
        try:
            with recording if records else nullcontext():
                fields = self._gather(recording, index, weight)
                fields.linear.requires_grad_()
                fields.vectors.requires_grad_()
                loss = self.summed_loss(fields, keys, targets)
                own.loss = as_array(loss)
                *d_parameters, d_linear, d_vectors = map(
                    as_array, self.optimizer.plain.gradients(fields, loss, share)
                )
        finally:
            COMPILED.reset(outside)
        d_dense = empty(len(self.optimizer.plain.dense))
        if d_parameters:
            recording.run(np.concatenate, [each.ravel() for each in d_parameters], 0, d_dense)
        own.gradients = Gradients(index.numpy(), weight.numpy(), d_dense, d_linear, d_vectors)

    def _gather(self, recording: Recording, index: Tensor, weight: Tensor) -> Fields:
        if not self.gathers:
            return self.model.gather(index, weight)
        optimizer, rows = self.optimizer, len(index)
        linear, vectors = empty(rows), empty(rows, *optimizer.shape)
        kernel = partial(steps.gather, optimizer.table, optimizer.field_of_slot)
        recording.run_on_rows(kernel, index.numpy(), weight.numpy(), linear, vectors)
        return Fields(from_numpy(linear), from_numpy(vectors), index, weight)


@contextmanager
def _state_kept(model: nn.Module) -> Iterator[None]:
    """PyTorch's generator, and every buffer but the table, which a pass only reads."""
    saved = [
        (module, name, buffer, buffer.clone())
        for module in model.modules()
        for name, buffer in module.named_buffers(recurse=False)
        if buffer is not model.vectors
    ]
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        for module, name, buffer, values in saved:
            setattr(module, name, buffer.copy_(values))


def _python_state(model: nn.Module) -> object:
    """A pass that changes any of this does something that a replay would leave out."""
    attributes = [
        (name, value if isinstance(value, int | float) else id(value), _length(value))
        for module in model.modules()
        for name, value in [*vars(module).items(), *module.named_buffers(recurse=False)]
    ]
    numpy_state = [np.array(each).tolist() for each in np.random.get_state()]
    return attributes, random.getstate(), numpy_state


def _length(value: object) -> int:
    return len(value) if isinstance(value, list | dict | set) else 0
