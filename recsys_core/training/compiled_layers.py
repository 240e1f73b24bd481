"""The shared layers of models/layers.py on compiled CPU kernels, with backward passes by hand."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from recsys_core.kernels import layers as kernels
from recsys_core.models.layers import Dropout, Tower, compiled_layers


class CompiledLayers:
    """Stands in for the layers of one model while it takes a training step."""

    def __init__(self, model: nn.Module) -> None:
        towers = [module for module in model.modules() if isinstance(module, Tower)]
        self.plans = {tower: _plan(tower) for tower in towers}

    def __enter__(self) -> None:
        self._before = compiled_layers.set(self)

    def __exit__(self, *_: object) -> None:
        compiled_layers.reset(self._before)

    def bi_interaction(self, vectors: Tensor) -> Tensor:
        return _Pooling.apply(vectors)

    def dropout(self, inputs: Tensor, rate: float) -> Tensor:
        return _Dropout.apply(inputs, rate)

    def tower(self, tower: Tower, inputs: Tensor) -> Tensor | None:
        plan = self.plans.get(tower)
        return _ReluTower.apply(inputs, *plan) if plan and inputs.dim() == 2 else None


def _plan(tower: Tower) -> tuple[Any, ...] | None:
    """The dropout rate, then the parameters, if the tower is what `_ReluTower` computes."""
    rates = {layer.p for layer in tower if isinstance(layer, Dropout)}
    hidden = [nn.Linear, nn.ReLU, *[Dropout] * len(rates)]
    depth = len(tower.linears) - 1
    if [type(layer) for layer in tower] != [*hidden * depth, nn.Linear]:
        return None
    parameters = [p for layer in tower.linears for p in (layer.weight, layer.bias)]
    if [p is None for p in parameters] != [False] * (2 * depth + 1) + [True]:
        return None
    return (float(max(rates, default=0)), *parameters[:-1])


def _seed() -> int:
    return int(torch.randint(2**32, ()))


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().contiguous().numpy()


class _Pooling(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, vectors: Tensor) -> Tensor:
        ctx.vectors = _array(vectors)
        ctx.total, pairs = np.empty_like(ctx.vectors[:, 0]), np.empty_like(ctx.vectors[:, 0])
        kernels.pool(ctx.vectors, ctx.total, pairs)
        return torch.from_numpy(pairs)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        d_vectors = np.empty_like(ctx.vectors)
        kernels.pool_backward(ctx.vectors, ctx.total, _array(gradient), d_vectors)
        return torch.from_numpy(d_vectors)


class _Dropout(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, rate: float) -> Tensor:
        ctx.rate, ctx.seed = float(rate), _seed()
        return _Dropout.backward(ctx, inputs)[0]

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        out = np.empty(gradient.shape, np.float32)
        kernels.drop(_array(gradient).ravel(), ctx.rate, ctx.seed, out.ravel())
        return torch.from_numpy(out), None


class _ReluTower(torch.autograd.Function):
    """`parameters` are each hidden layer's weight and bias, then the output's weight."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, rate: float, *parameters: Tensor) -> Tensor:
        ctx.rate, ctx.weights, ctx.inputs = rate, parameters[::2], [inputs]
        seed = _seed() if rate else 0
        for weight, bias in zip(ctx.weights, parameters[1::2], strict=False):
            inputs = nn.functional.linear(inputs, weight)
            kernels.activate(inputs.numpy(), bias.numpy(), rate, seed)
            seed += inputs.numel()
            ctx.inputs.append(inputs)
        return nn.functional.linear(inputs, ctx.weights[-1])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        found = []
        for depth in reversed(range(len(ctx.weights))):
            inputs = ctx.inputs[depth]
            found.append(torch.mm(gradient.t(), inputs))
            gradient = torch.mm(gradient, ctx.weights[depth])
            if depth:
                d_bias = np.empty(inputs.shape[1], np.float32)
                kernels.activate_backward(gradient.numpy(), inputs.numpy(), ctx.rate, d_bias)
                found.append(torch.from_numpy(d_bias))
        return gradient, None, *reversed(found)
