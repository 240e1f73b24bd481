"""The shared layers on the CPU's kernels, each as one node of autograd's graph."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy import ndarray
from torch import Tensor, from_numpy
from torch.autograd import Function

from recsys_core.kernels.compiled_stage import Stage, StagePass, add_up_blocks, stages_of
from recsys_core.kernels.loops import layers, sampling, steps
from recsys_core.kernels.replay import Call, Recording, as_array, empty, product
from recsys_core.parallel import row_blocks
from recsys_core.splits.split import ITEM, USER

Backward = Callable[[ndarray], Iterable[Tensor]]  # from the outputs' gradient to each input's


class _Node(Function):
    """Puts what kernels have computed from the `inputs` into the graph."""

    @staticmethod
    def forward(context: Any, values: ndarray, backward: Backward, *inputs: Tensor) -> Tensor:
        context.to_inputs = backward
        context.save_for_backward(*inputs)
        return from_numpy(values)

    @staticmethod
    def backward(context: Any, *d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        context.saved_tensors  # noqa: B018  # raises if they have been changed in place
        return None, None, *context.to_inputs(as_array(d_outputs[0]))


class _StagesNode(_Node):
    """An activation's slope is read from its outputs, so those must not change either."""

    @staticmethod
    def forward(context: Any, values: ndarray, backward: Backward, *inputs: Tensor) -> Tensor:
        outputs = _Node.forward(context, values, backward)
        context.save_for_backward(inputs[0], outputs)
        return outputs


class CompiledLayers:
    """For one pass. A replay reads its dropout's seed afresh."""

    stages_of = staticmethod(stages_of)

    def __init__(self, recording: Recording, seed: ndarray) -> None:
        self.recording, self.seed, self.dropouts = recording, seed, 0

    def stages(self, stages: list[Stage], inputs: Tensor) -> Tensor:
        values, passes = as_array(inputs), []
        for stage in stages:
            passes.append(StagePass(self.recording, stage, values, (self.seed, self.dropouts)))
            values = passes[-1].outputs
            self.dropouts += values.size

        def backward(gradient: ndarray) -> list[Tensor]:
            for each in reversed(passes):  # autograd may still need the gradient that it gave
                gradient = each.backward(gradient, may_overwrite=each is not passes[-1])
            return [from_numpy(gradient), *(d for p in passes for d in p.parameter_gradients())]

        weights = (p for each in stages for layer in each[:2] if layer for p in layer.parameters())
        return _StagesNode.apply(values, backward, inputs, *weights)

    def pool(self, inputs: Tensor) -> Tensor:
        vectors, pooled = as_array(inputs), empty(len(inputs), inputs.shape[2])
        self.recording.run_on_rows(layers.pool, vectors, pooled)

        def backward(gradient: ndarray) -> list[Tensor]:
            out = empty(*vectors.shape)
            self.recording.run_on_rows(layers.pool_backward, vectors, gradient, out)
            return [from_numpy(out)]

        return _Node.apply(pooled, backward, inputs)

    def weighted_product(self, inputs: Tensor, typical: Tensor, h: Tensor) -> Tensor:
        vectors, *weights = map(as_array, (inputs, typical, h))
        products, blocks = empty(len(vectors)), row_blocks(len(vectors))
        self.recording.run_on_rows(partial(layers.weigh_product, *weights), vectors, products)

        def backward(slopes: ndarray) -> list[Tensor]:
            out, d_h = empty(*vectors.shape), empty(len(blocks), len(h))
            kernel = partial(layers.weigh_product_backward, *weights)
            self.recording.run_in_blocks(
                blocks, lambda n, b: [partial(kernel, vectors[b], slopes[b], out[b], d_h[n])]
            )
            return [from_numpy(out), add_up_blocks(self.recording, d_h)]

        return _Node.apply(products, backward, inputs, h)

    def summed_loss(self, name: str, logits: Tensor, targets: Tensor) -> Tensor:
        total, slopes = empty(), empty(len(logits))
        given = as_array(logits), as_array(targets), steps.LOSSES.index(name)
        self.recording.run(lambda: total.fill(steps.loss_and_gradient(*given, 1, slopes)))
        return _Node.apply(total, partial(self._scaled, [slopes]), logits)

    def softmax(
        self, arrays: tuple[ndarray, ...], blocks: tuple[slice, ...], *given: Tensor
    ) -> Tensor:
        """`given` are the users' vectors, the items' and the keys.

        The gradients are worked out with the loss, while a block's logits are in the cache.
        """
        users, items, keys = map(as_array, given)
        (frequency, starts, seen), losses = arrays, empty(len(keys))
        history = (starts, seen, len(frequency))
        d_users, d_items = empty(*users.shape), empty(*items.shape)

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

        self.recording.run_in_blocks(blocks, calls)
        total = as_array(from_numpy(losses).sum())
        return _Node.apply(total, partial(self._scaled, [d_users, d_items]), *given[:2])

    def _scaled(self, slopes: list[ndarray], gradient: ndarray) -> Iterable[Tensor]:
        """The way back from a loss, whose slopes came with it."""
        for each in slopes:
            out = empty(*each.shape)
            self.recording.run(np.multiply, each, gradient, out)
            yield from_numpy(out)
