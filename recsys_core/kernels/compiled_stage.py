"""Linear, batch normalisation, activation and dropout, forward and back, on blocks of rows."""

from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray
from torch import Tensor, from_numpy, nn

from recsys_core.contract.layers import ACTIVATIONS, BatchNorm
from recsys_core.kernels.loops import layers
from recsys_core.kernels.replay import Call, Recording, as_array, empty, product
from recsys_core.parallel import row_blocks


class Stage(NamedTuple):
    """Layers that follow each other in this order. Any may be missing."""

    linear: nn.Linear | None = None
    norm: nn.BatchNorm1d | None = None
    activation: str | None = None
    dropout: nn.Dropout | None = None


def stages_of(sequence: nn.Sequential) -> list[Stage] | None:
    """None unless it holds only the kinds of layer that a Tower does."""
    names = {kind: name for name, kind in ACTIVATIONS.items()}
    places = {nn.Linear: 0, BatchNorm: 1, **dict.fromkeys(names, 2), nn.Dropout: 3}
    stages: list[list[Any]] = []
    for layer in sequence:
        place = places.get(type(layer))
        if place is None or _is_altered(layer):
            return None
        if not stages or any(stages[-1][place:]):
            stages.append([None] * len(Stage._fields))
        stages[-1][place] = names.get(type(layer), layer)
    return [Stage(*stage) for stage in stages]


def _is_altered(layer: nn.Module) -> bool:
    """By a hook, by `eval`, or by an option that a Tower does not set."""
    if (
        not layer.training
        or layer._forward_hooks
        or layer._forward_pre_hooks
        or layer._backward_hooks
    ):
        return True
    if isinstance(layer, BatchNorm):
        return not (layer.affine and layer.track_running_stats and layer.momentum)
    return getattr(layer, "approximate", "none") != "none" or getattr(layer, "p", 0) == 1


def add_up_blocks(recording: Recording, parts: ndarray) -> Tensor:
    """[blocks, ...] to their sum."""
    if len(parts) > 1:
        recording.run(layers.add_to_first, parts.reshape(len(parts), -1))
    return from_numpy(parts[0])


class StagePass:
    """One batch's way through a stage. Making it computes `outputs`."""

    def __init__(
        self, recording: Recording, stage: Stage, inputs: ndarray, seed: tuple[ndarray, int]
    ) -> None:
        self.recording, self.stage, self.inputs, self.seed = recording, stage, inputs, seed
        linear, self.rows = stage.linear, len(inputs)
        self.blocks = row_blocks(self.rows)
        self.width = width = linear.out_features if linear else inputs.shape[1]
        self.weight = as_array(linear.weight) if linear else None
        self.has_bias = linear is not None and linear.bias is not None
        self.bias = as_array(linear.bias) if linear and self.has_bias else _constant(0, width)
        self.kind = layers.ACTIVATIONS.index(stage.activation)
        self.rate = float(stage.dropout.p) if stage.dropout else 0.0
        self.activates = self.has_bias or any(stage[1:])
        self.outputs = empty(self.rows, width)
        self.slopes = empty(self.rows if self.kind in layers.KEEP_SLOPES else 0, width)
        if stage.norm:
            self._normalise(stage.norm)
        else:
            recording.run_in_blocks(self.blocks, self._forward)

    def _forward(self, _: int, block: slice) -> list[Call]:
        source = self.inputs[block] if self.weight is None else None
        activation = self._activation(block, source, _constant(1, self.width), self.bias)
        return self._product(block, self.outputs) + ([activation] if self.activates else [])

    def _normalise(self, norm: nn.BatchNorm1d) -> None:
        products = self.inputs if self.weight is None else empty(*self.outputs.shape)
        sums, statistics = np.empty((len(self.blocks), 2, self.width)), empty(4, self.width)
        self.products, self.statistics = products, statistics

        def measure(n: int, block: slice) -> list[Call]:
            measuring = partial(layers.column_sums, products[block], sums[n])
            return [*self._product(block, products), measuring]

        self.recording.run_in_blocks(self.blocks, measure)
        *state, batches = (as_array(each) for each in norm.state_dict().values())
        options = (tuple(state), batches.reshape(1), norm.eps, norm.momentum)
        self.recording.run(layers.normalise, sums, self.rows, self.bias, *options, statistics)
        self.recording.run_in_blocks(
            self.blocks,
            lambda _, block: [self._activation(block, products[block], *statistics[2:])],
        )

    def _product(self, block: slice, out: ndarray) -> list[Call]:
        if self.weight is None:
            return []
        return [product(self.inputs[block], self.weight.T, out[block])]

    def _activation(self, block: slice, source: ndarray | None, *scale_and_shift: ndarray) -> Call:
        return partial(layers.activate, source, *scale_and_shift, *self._activated(block))

    def _activated(self, block: slice) -> tuple[object, ...]:
        """What the kernels of both directions are told."""
        seed, position = self.seed
        dropout = (self.rate, seed, position + block.start * self.width)
        return self.kind, *dropout, self.outputs[block], self.slopes[block]

    def backward(self, given: ndarray, may_overwrite: bool) -> ndarray:
        """From the outputs' gradient to that of the inputs."""
        weight, norm, blocks = self.weight, self.stage.norm, self.blocks
        gradient = given if may_overwrite or not self.activates else empty(*given.shape)
        d_inputs = gradient if weight is None else empty(*self.inputs.shape)
        d_shift = self.d_shift = empty(len(blocks), 2, self.width)  # then of a norm's weight
        self.d_weight = empty(len(blocks), *(() if weight is None else weight.shape))

        def through_activation(n: int, block: slice) -> list[Call]:
            own, source = gradient[block], None if gradient is given else given[block]
            slopes = (source, *self._activated(block), own, d_shift[n])
            calls: list[Call] = [partial(layers.activate_backward, *slopes)]
            if norm:
                normalised = (own, self.products[block], self.statistics)
                calls.append(partial(layers.norm_weight_gradient, *normalised, d_shift[n, 1]))
            return calls

        def through_linear(n: int, block: slice) -> list[Call]:
            own, calls = gradient[block], list[Call]()
            if norm:
                normalised = (own, self.products[block], self.statistics)
                calls.append(partial(layers.normalise_backward, *normalised, d_shift[0], self.rows))
            if weight is not None:
                calls.append(product(own.T, self.inputs[block], self.d_weight[n]))
                calls.append(product(own, weight, d_inputs[block]))
            return calls

        if self.activates:
            self.recording.run_in_blocks(blocks, through_activation)
        if norm:
            add_up_blocks(self.recording, d_shift)
        self.recording.run_in_blocks(blocks, through_linear)
        return d_inputs

    def parameter_gradients(self) -> list[Tensor]:
        """After `backward`, in the order of the parameters."""
        linear = [] if self.weight is None else [add_up_blocks(self.recording, self.d_weight)]
        if self.stage.norm:
            # The batch's mean is taken off, and the linear layer's bias with it.
            if self.has_bias:
                linear.append(from_numpy(_constant(0, self.width)))
            return [*linear, *reversed(from_numpy(self.d_shift)[0].unbind())]
        return linear + ([add_up_blocks(self.recording, self.d_shift)[0]] if self.has_bias else [])


@cache
def _constant(value: int, width: int) -> ndarray:
    return np.full(width, value, np.float32)
