"""Whole CPU steps for the most used networks, without autograd.

At small batches autograd's bookkeeping costs more than the matrix products. Here the shared
layers' kernels are chained by hand over buffers that are allocated once and stay in the cache.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor

from recsys_core.training.compiled_optimizer import CompiledOptimizer
from recsys_core.training.kernels import layers, steps

ROWS_PER_BLOCK = 1024


class Units(NamedTuple):
    """A layer's outputs and their gradient, as arrays for kernels and tensors for products."""

    array: np.ndarray
    d_array: np.ndarray
    tensor: Tensor
    d_tensor: Tensor
    d_transposed: Tensor

    @classmethod
    def of(cls, rows: int, width: int) -> "Units":
        values, gradient = torch.zeros(rows, width), torch.zeros(rows, width)
        return cls(values.numpy(), gradient.numpy(), values, gradient, gradient.T)


class Block:
    """The buffers for this many rows. `units` go from the tower's inputs to its output."""

    def __init__(self, rows: int, shape: tuple[int, int], widths: list[int]) -> None:
        self.units = [Units.of(rows, width) for width in widths]
        self.logits, self.slopes = np.zeros(rows, np.float32), self.units[-1].d_array.ravel()
        self.outputs = self.units[-1].array.ravel()
        self.vectors, self.d_vectors = np.zeros((2, rows, *shape), np.float32)
        self.totals = np.zeros((rows, shape[1]), np.float32)


class TowerSteps:
    """offset + linear + tower(the vectors side by side). Subclasses feed the tower otherwise."""

    def __init__(self, optimizer: CompiledOptimizer, group: int) -> None:
        self.optimizer, self.model = optimizer, cast(Any, optimizer.model)
        tower = self.model.tower
        self.rate, self.seed = float(self.model.settings.dropout), 0
        self.has_linear = self.model.has_biases
        self.loss = steps.LOSSES.index(self.model.settings.loss)
        self.block_rows = max(1, ROWS_PER_BLOCK // group) * group  # BPR needs whole groups
        self.blocks: dict[int, Block] = {}
        self.gradient = torch.zeros_like(optimizer.dense)
        pieces = self.gradient.split([parameter.numel() for parameter in optimizer.parameters])
        self.d = {p: d.view_as(p) for p, d in zip(optimizer.parameters, pieces, strict=True)}
        weights, biases = ([getattr(n, part) for n in tower.linears] for part in ("weight", "bias"))
        self.weights = [(w.detach(), w.detach().T, self.d[w]) for w in weights]
        self.biases = [(b.detach().numpy(), self.d[b].numpy()) for b in biases[:-1]]
        self.widths = [weights[0].shape[1], *map(len, weights)]
        self.d_all, self.d_offset = self.gradient.numpy(), self.d[self.model.offset].numpy()

    def train(self, index: Tensor, weight: Tensor, targets: Tensor, batch_size: int) -> float:
        """Many whole steps. Returns the summed loss."""
        columns, total = (index.numpy(), weight.numpy(), targets.numpy()), 0.0
        for start in range(0, len(index), batch_size):
            total += self._step(*(column[start : start + batch_size] for column in columns))
        return total

    def _step(self, index: np.ndarray, weight: np.ndarray, targets: np.ndarray) -> float:
        optimizer, total, touched, rows = self.optimizer, 0.0, 0, len(index)
        self.seed = int(torch.randint(2**32, ())) if self.rate else 0
        self.d_all.fill(0)
        for start in range(0, rows, self.block_rows):
            own = slice(start, start + self.block_rows)
            slots = (index[own], weight[own], optimizer.field_of_slot)
            block = self._block(len(slots[0]))
            steps.gather(optimizer.table, *slots, block.logits, block.vectors)
            if not self.has_linear:
                block.logits.fill(0)
            self.before_tower(block)
            self._tower(block.units)
            block.logits += block.outputs + optimizer.flat[0][0]
            total += steps.loss_and_gradient(
                block.logits, targets[own], self.loss, rows, block.slopes
            )
            self.d_offset += block.slopes.sum()
            self._tower_backward(block.units)
            self.after_tower(block)
            d_linear = block.slopes if self.has_linear else np.zeros_like(block.slopes)
            touched = steps.add_up(*slots, d_linear, block.d_vectors, optimizer.scratch, touched)
        optimizer.steps += 1
        optimizer.move_dense(self.gradient)
        optimizer.move_touched(touched, rows)
        return total

    def _block(self, rows: int) -> Block:
        if rows not in self.blocks:
            self.blocks[rows] = self.new_block(rows)
        return self.blocks[rows]

    def _tower(self, units: list[Units]) -> None:
        for n, (_, transposed, _) in enumerate(self.weights):
            torch.mm(units[n].tensor, transposed, out=units[n + 1].tensor)
            if n < len(self.biases):
                layers.activate(units[n + 1].array, self.biases[n][0], self.rate, self.seed)
                self.seed += units[n + 1].array.size

    def _tower_backward(self, units: list[Units]) -> None:
        for n in reversed(range(len(self.weights))):
            (weight, _, d_weight), below, above = self.weights[n], units[n], units[n + 1]
            d_weight.addmm_(above.d_transposed, below.tensor)
            torch.mm(above.d_tensor, weight, out=below.d_tensor)
            if n:
                d_bias = self.biases[n - 1][1]
                layers.activate_backward(below.d_array, below.array, self.rate, d_bias)

    def new_block(self, rows: int) -> Block:
        block = Block(rows, self.optimizer.shape, self.widths)
        if type(self) is TowerSteps:  # the vectors are the tower's inputs, with nothing to copy
            inputs, shape = block.units[0], block.vectors.shape
            block.vectors, block.d_vectors = (part.reshape(shape) for part in inputs[:2])
        return block

    def before_tower(self, block: Block) -> None:
        """Fill the tower's inputs from the vectors."""

    def after_tower(self, block: Block) -> None:
        """Fill the vectors' gradient from that of the tower's inputs."""


class PooledTowerSteps(TowerSteps):
    def before_tower(self, block: Block) -> None:
        pooled, self.pooling_seed = block.units[0].array, self.seed
        layers.pool(block.vectors, block.totals, pooled)
        layers.drop(pooled, self.rate, self.pooling_seed)
        self.seed += pooled.size

    def after_tower(self, block: Block) -> None:
        d_pooled = block.units[0].d_array
        layers.drop(d_pooled, self.rate, self.pooling_seed)
        layers.pool_backward(block.vectors, block.totals, d_pooled, block.d_vectors)


class ProductAndTowerSteps(TowerSteps):
    def __init__(self, optimizer: CompiledOptimizer, group: int) -> None:
        super().__init__(optimizer, group)
        product = self.model.product
        self.product = (product.typical.numpy(), product.h.detach().numpy())
        self.d_h = self.d[product.h].numpy()

    def before_tower(self, block: Block) -> None:
        layers.halves(block.vectors, *self.product, block.logits, block.units[0].array)

    def after_tower(self, block: Block) -> None:
        gradients = (block.slopes, block.units[0].d_array, block.d_vectors, self.d_h)
        layers.halves_backward(block.vectors, *self.product, *gradients)


STEPS = {
    "tower": TowerSteps,
    "pooled tower": PooledTowerSteps,
    "product and tower": ProductAndTowerSteps,
}


def whole_steps(optimizer: CompiledOptimizer, group: int) -> Callable[..., float] | None:
    """The step that the model names. None where it would not compute this very network."""
    model, settings = optimizer.model, optimizer.model.settings
    if not model.offers("compiled_step") or model.compiled_step is None:
        return None
    if not all(parameter.requires_grad for parameter in model.parameters()):
        return None
    if model.compiled_step == "fm":
        return partial(optimizer.train_fm, group=group)
    if model.tower is None or settings.activation != "relu" or settings.batch_norm:
        return None
    return STEPS[model.compiled_step](optimizer, group).train
