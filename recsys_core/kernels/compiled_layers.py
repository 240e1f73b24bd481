"""The shared layers on the CPU's kernels, each as one node of autograd's graph."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy import ndarray
from torch import Tensor, from_numpy
from torch.autograd import Function

from recsys_core.kernels.compiled_stage import (
    Stage,
    StagePass,
    add_up_blocks,
    as_array,
    empty,
    product,
    stages_of,
)
from recsys_core.kernels.loops import layers, sampling, steps
from recsys_core.kernels.replay import Call, Recording
from recsys_core.parallel import row_blocks
from recsys_core.splits.split import ITEM, USER


class CompiledLayers:
    """For one pass. A replay reads its dropout's seed afresh."""

    stages_of = staticmethod(stages_of)

    def __init__(self, recording: Recording, seed: ndarray) -> None:
        self.recording, self.seed, self.dropouts = recording, seed, 0

    def stages(self, stages: list[Stage], inputs: Tensor) -> Tensor:
        weights = (
            p for stage in stages for layer in stage[:2] if layer for p in layer.parameters()
        )
        return _Stages.apply(self, stages, inputs, *weights)

    def pool(self, vectors: Tensor) -> Tensor:
        return _Pool.apply(self.recording, vectors)

    def weighted_product(self, vectors: Tensor, typical: Tensor, h: Tensor) -> Tensor:
        return _WeightedProduct.apply(self.recording, vectors, typical, h)

    def summed_loss(self, name: str, logits: Tensor, targets: Tensor) -> Tensor:
        return _Loss.apply(self.recording, steps.LOSSES.index(name), logits, targets)

    def softmax(
        self, arrays: tuple[ndarray, ...], blocks: tuple[slice, ...], *given: Tensor
    ) -> Tensor:
        """`given` are the users' vectors, the items' and the keys."""
        return _Softmax.apply(self.recording, arrays, blocks, *given)


def on_rows(recording: Recording, kernel: Callable[..., object], *arrays: ndarray) -> None:
    recording.run_in_blocks(
        row_blocks(len(arrays[0])),
        lambda _, block: [partial(kernel, *(each[block] for each in arrays))],
    )


class _Stages(Function):
    @staticmethod
    def forward(
        context: Any, step: CompiledLayers, stages: list[Stage], inputs: Tensor, *_: Tensor
    ) -> Tensor:
        values, context.passes = as_array(inputs), []
        for stage in stages:
            context.passes.append(
                StagePass(step.recording, stage, values, (step.seed, step.dropouts))
            )
            values = context.passes[-1].outputs
            step.dropouts += values.size
        outputs = from_numpy(values)
        context.save_for_backward(inputs, outputs)
        return outputs

    @staticmethod
    def backward(context: Any, *d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        context.saved_tensors  # noqa: B018  # raises if they have been changed in place
        gradient, passes = as_array(d_outputs[0]), context.passes
        for each in reversed(passes):  # autograd may still need the gradient that it gave
            gradient = each.backward(gradient, may_overwrite=each is not passes[-1])
        d_parameters = [d for each in passes for d in each.parameter_gradients()]
        return None, None, from_numpy(gradient), *d_parameters


class _Pool(Function):
    @staticmethod
    def forward(context: Any, recording: Recording, vectors: Tensor) -> Tensor:
        vectors, context.recording = vectors.contiguous(), recording
        context.save_for_backward(vectors)
        pooled = empty(len(vectors), vectors.shape[2])
        on_rows(recording, layers.pool, as_array(vectors), pooled)
        return from_numpy(pooled)

    @staticmethod
    def backward(context: Any, *d_outputs: Tensor) -> tuple[None, Tensor]:
        vectors, gradient = as_array(context.saved_tensors[0]), as_array(d_outputs[0])
        out = empty(*vectors.shape)
        on_rows(context.recording, layers.pool_backward, vectors, gradient, out)
        return None, from_numpy(out)


class _WeightedProduct(Function):
    @staticmethod
    def forward(context: Any, recording: Recording, *inputs: Tensor) -> Tensor:
        context.recording, context.inputs = recording, [as_array(each) for each in inputs]
        vectors, *weights = context.inputs
        out = empty(len(vectors))
        on_rows(recording, partial(layers.weigh_product, *weights), vectors, out)
        return from_numpy(out)

    @staticmethod
    def backward(context: Any, *d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        (vectors, typical, h), slopes = context.inputs, as_array(d_outputs[0])
        out, d_h = empty(*vectors.shape), empty(len(row_blocks(len(vectors))), len(h))
        kernel = partial(layers.weigh_product_backward, typical, h)
        context.recording.run_in_blocks(
            row_blocks(len(vectors)),
            lambda n, b: [partial(kernel, vectors[b], slopes[b], out[b], d_h[n])],
        )
        return None, from_numpy(out), None, add_up_blocks(context.recording, d_h)


class _Loss(Function):
    @staticmethod
    def forward(context: Any, recording: Recording, loss: int, *given: Tensor) -> Tensor:
        (logits, targets), total = map(as_array, given), empty()
        context.recording, context.slopes = recording, (slopes := empty(len(logits)))
        recording.run(lambda: total.fill(steps.loss_and_gradient(logits, targets, loss, 1, slopes)))
        return from_numpy(total)

    @staticmethod
    def backward(context: Any, *d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        out = empty(len(context.slopes))
        context.recording.run(np.multiply, context.slopes, as_array(d_outputs[0]), out)
        return None, None, from_numpy(out), None


class _Softmax(Function):
    """The gradients are worked out with the loss, while a block's logits are in the cache."""

    @staticmethod
    def forward(
        context: Any,
        recording: Recording,
        arrays: tuple[ndarray, ...],
        blocks: tuple[slice, ...],
        *given: Tensor,
    ) -> Tensor:
        users, items, keys = map(as_array, given)
        (frequency, starts, seen), losses = arrays, empty(len(keys))
        history = (starts, seen, len(frequency))
        d_users, d_items = context.slopes = empty(*users.shape), empty(*items.shape)

        def calls(_: int, block: slice) -> list[Call]:
            rows = block.stop - block.start
            logits, liked = empty(rows, rows), np.empty((rows, rows), bool)
            codes = keys[block, USER], keys[block, ITEM]
            return [
                partial(sampling.mark_seen, *history, *codes, liked),
                product(users[block], items[block].T, logits),
                partial(layers.softmax, logits, frequency, codes[1], liked, losses[block]),
                product(logits, items[block], d_users[block]),
                product(logits.T, users[block], d_items[block]),
            ]

        recording.run_in_blocks(blocks, calls)
        return from_numpy(losses).sum()

    @staticmethod
    def backward(context: Any, *d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, None, *(from_numpy(each) * d_outputs[0] for each in context.slopes), None
