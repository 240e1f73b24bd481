"""Layers that several models share. While training on the CPU, kernels stand in for them."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor, nn

from recsys_core.parallel import in_parallel
from recsys_core.settings import Settings

ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid, "gelu": nn.GELU}
TYPICAL_LENGTH = 2.0
HIDDEN_VALUES_PER_BLOCK = 400_000  # stays in the processor's cache
# The kernels' `CompiledLayers`, during a training step on the CPU. Otherwise all is plain PyTorch.
COMPILED: ContextVar[Any] = ContextVar("compiled_layers", default=None)


def bi_interaction(vectors: Tensor) -> Tensor:
    """[rows, factors]: the sum of v_i * v_j over all pairs of fields i < j.

    Args:
        vectors: [rows, fields, factors].

    >>> rc.bi_interaction(torch.ones(1, 3, 2)).tolist()
    [[3.0, 3.0]]
    """
    if (compiled := COMPILED.get()) and _suits_kernels(vectors, 3) and vectors.shape[1] > 1:
        return compiled.pool(vectors)
    if vectors.shape[1] == 2:
        return torch.mul(*vectors.unbind(1))
    return (vectors.sum(1).square() - vectors.square().sum(1)) / 2


def _suits_kernels(inputs: Tensor, axes: int) -> bool:
    """A lone row has no batch statistics, and nothing to gain."""
    return inputs.dim() == axes and inputs.dtype == torch.float32 and len(inputs) > 1


def typical_vectors(factors: int) -> Tensor:
    """A user's and an item's, for models with no biases to store their vectors as departures from.

    They lie on different axes, so each side has a factor that can act as its bias, and a rare or
    unseen id falls back to the typical vector instead of silencing its partner.
    """
    return TYPICAL_LENGTH * torch.eye(2, factors)


class WeightedProduct(nn.Module):
    """GMF's h . (p * q)."""

    def __init__(self, factors: int) -> None:
        super().__init__()
        self.h = nn.Parameter(torch.ones(factors))
        self.typical = nn.Buffer(typical_vectors(factors))

    def forward(self, vectors: Tensor) -> Tensor:
        compiled = COMPILED.get()  # first, or an export would fix the number of rows
        if compiled and _suits_kernels(vectors, 3) and vectors.shape[1:] == self.typical.shape:
            return compiled.weighted_product(vectors, self.typical, self.h)
        return bi_interaction(vectors + self.typical) @ self.h

    def on_every_pair(self, users: Tensor, items: Tensor) -> Tensor:
        return ((users + self.typical[0]) * self.h) @ (items + self.typical[1]).T


class BatchNorm(nn.BatchNorm1d):
    """Uses its running statistics for a batch of one row, which has no spread of its own."""

    def forward(self, inputs: Tensor) -> Tensor:
        if len(inputs) > 1:
            return super().forward(inputs)
        return nn.functional.batch_norm(
            inputs, self.running_mean, self.running_var, self.weight, self.bias
        )


class Layers(nn.Sequential):
    """A sequence that runs on kernels, if it holds only the kinds of layer that a Tower does."""

    def forward(self, inputs: Tensor) -> Tensor:
        compiled = COMPILED.get()
        if compiled and _suits_kernels(inputs, 2) and (stages := compiled.stages_of(self)):
            return compiled.stages(stages, inputs)
        return super().forward(inputs)


class Tower(Layers):
    """Per hidden layer: linear, batch-norm, activation, dropout. Then a linear output.

    Args:
        inputs, outputs: The widths of what it takes and gives.
        settings: A model's `self.settings`, for the layers between.

    >>> class Deep(rc.EmbeddingModel):
    ...     def build(self):
    ...         self.tower = rc.Tower(2 * self.settings.factors, self.settings)
    """

    def __init__(self, inputs: int, settings: Settings, outputs: int = 1) -> None:
        super().__init__()
        for width in settings.layers:
            self.append(nn.Linear(inputs, width))
            if settings.batch_norm:
                self.append(BatchNorm(width))
            self.append(ACTIVATIONS[settings.activation]())
            if settings.dropout:
                self.append(nn.Dropout(settings.dropout))
            inputs = width
        self.append(nn.Linear(inputs, outputs, bias=False))

    @property
    def linears(self) -> list[nn.Linear]:
        return [layer for layer in self if isinstance(layer, nn.Linear)]

    @torch.no_grad()
    def start_as_sum(self) -> None:
        """Output about the sum of the inputs: half the units carry it, and half its negative.

        f(x) - f(-x) is x for ReLU and GELU, and near a multiple of x for the others.
        """
        reading = self.linears[0].weight.new_ones(self.linears[0].in_features)
        activations = (layer for layer in self if type(layer) in ACTIVATIONS.values())
        for linear, activation in zip(self.linears, activations, strict=False):
            signs = 1 - 2 * (torch.arange(linear.out_features).to(reading) % 2)
            size = (2 / len(signs)) ** 0.5
            linear.weight.mul_(size).addr_(size * signs, reading)
            linear.bias.zero_()
            slope = (activation(size * signs) - activation(-size * signs))[0]
            reading = signs / (slope * torch.where(signs > 0, (signs > 0).sum(), (signs < 0).sum()))
        self.linears[-1].weight.copy_(reading)

    def on_every_sum(self, left: Tensor, right: Tensor) -> Tensor:
        """[left rows, right rows]: the output for each sum of two inputs, flattened.

        The first layer is linear, so it is applied to each side once instead of to every pair.
        """
        first = self.linears[0]
        left, right = first(left.flatten(1))[:, :, None], first.weight @ right.flatten(1).T
        return self._after_first_layer(lambda rows: left[rows] + right, len(left), right.shape[1])

    def on_every_pooled_pair(self, before: nn.Module, left: Tensor, right: Tensor) -> Tensor:
        """[left rows, right rows]: the output for the `bi_interaction` of two sides' fields.

        `before` is affine, and comes between the two. With one side fixed, all up to the first
        activation is then one matrix product.
        """
        factors, first = left.shape[2], self.linears[0]
        points = first(before(torch.eye(factors + 1, factors).to(left)))  # the last is the origin
        slopes = (points[:-1] - points[-1]).T
        own, other = first(before(bi_interaction(left))), slopes @ bi_interaction(right).T
        totals = nn.functional.pad(right.sum(1), (0, 1), value=1).T.contiguous()
        has_own_pairs, left = bool(other.any()), left.sum(1)

        def hidden(rows: slice) -> Tensor:
            found = torch.cat([slopes * left[rows, None], own[rows, :, None]], 2) @ totals
            return found.add_(other) if has_own_pairs else found

        return self._after_first_layer(hidden, len(left), len(right))

    def _after_first_layer(self, first: Callable[[slice], Tensor], rows: int, items: int) -> Tensor:
        """`first` gives [some rows, units, items]. With items last, the loops are long."""
        rest, weight = list(self)[1:], self.linears[0].weight
        step = max(1, HIDDEN_VALUES_PER_BLOCK // (len(weight) * items))
        step *= 1 if weight.is_cpu else 100
        outputs = weight.new_empty(rows, items)

        @torch.no_grad()  # each thread has its own switch
        def fill(top: int) -> None:
            hidden = first(slice(top, top + step))
            for layer in rest:
                if isinstance(layer, nn.Linear):
                    hidden = torch.bmm(layer.weight.expand(len(hidden), -1, -1), hidden)
                    hidden = hidden if layer.bias is None else hidden.add_(layer.bias[:, None])
                else:
                    hidden = hidden.relu_() if type(layer) is nn.ReLU else layer(hidden)
            outputs[top : top + step] = hidden[:, 0]

        in_parallel(fill, range(0, rows, step))
        return outputs
