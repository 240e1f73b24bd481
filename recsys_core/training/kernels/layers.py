"""The element-wise halves of the shared layers. Matrix products stay with PyTorch."""

from numpy import float32, ndarray, uint32, uint64

from recsys_core.training.kernels.jit import inlined, kernel


@inlined
def _lot(seed: int, position: int) -> uint32:
    """A random number that is a hash of its position, so that a loop over positions vectorises."""
    x = uint32(uint32(position) + uint32(seed))
    x = uint32(uint32(x ^ (x >> uint32(16))) * uint32(0x21F0AAAD))
    x = uint32(uint32(x ^ (x >> uint32(15))) * uint32(0x735A2D97))
    return uint32(x ^ (x >> uint32(15)))


@kernel
def drop(values: ndarray, rate: float, seed: int) -> None:
    """Dropout in place. The same seed drops the same positions."""
    if rate:
        flat, lowest, gain = values.reshape(-1), uint32(rate * 2**32), float32(1 / (1 - rate))
        for n in range(len(flat)):
            flat[n] *= gain if _lot(seed, n) >= lowest else float32(0)


@kernel
def activate(values: ndarray, bias: ndarray, rate: float, seed: int) -> None:
    """Add the bias, then ReLU, then dropout, in place."""
    for n in range(len(values)):
        for k in range(len(bias)):
            value = values[n, k] + bias[k]
            values[n, k] = float32(0) if value < 0 else value
    drop(values, rate, seed)


@kernel
def activate_backward(gradient: ndarray, outputs: ndarray, rate: float, d_bias: ndarray) -> None:
    """An output is positive exactly where ReLU and dropout both let it through.

    The gradient is changed in place, and added to `d_bias`.
    """
    gain = float32(1 / (1 - rate))
    for n in range(len(gradient)):
        for k in range(len(d_bias)):
            slope = gradient[n, k] * (gain if outputs[n, k] > 0 else float32(0))
            gradient[n, k] = slope
            d_bias[k] += slope


@kernel
def pool(vectors: ndarray, total: ndarray, pairs: ndarray) -> None:
    """The sum of each row's fields, and of their products in pairs."""
    rows, fields, width = vectors.shape
    for n in range(rows):
        for k in range(width):
            total[n, k] = vectors[n, 0, k] + vectors[n, 1, k]
            pairs[n, k] = vectors[n, 0, k] * vectors[n, 1, k]
        for field in range(2, fields):
            for k in range(width):
                pairs[n, k] += total[n, k] * vectors[n, field, k]
                total[n, k] += vectors[n, field, k]


@kernel
def pool_backward(vectors: ndarray, total: ndarray, gradient: ndarray, out: ndarray) -> None:
    rows, fields, width = vectors.shape
    for n in range(rows):
        for field in range(fields):
            for k in range(width):
                out[n, field, k] = gradient[n, k] * (total[n, k] - vectors[n, field, k])


@kernel
def halves(
    vectors: ndarray, typical: ndarray, h: ndarray, logits: ndarray, inputs: ndarray
) -> None:
    """NeuMF: add the first halves' weighted product to `logits`, and join the second halves."""
    factors = uint64(len(h))
    for n in range(len(vectors)):
        total = float32(0)
        for k in range(factors):
            total += h[k] * (vectors[n, 0, k] + typical[0, k]) * (vectors[n, 1, k] + typical[1, k])
        logits[n] += total
        for side in range(2):
            for k in range(factors):
                inputs[n, uint64(side) * factors + k] = vectors[n, side, factors + k]


@kernel
def halves_backward(
    vectors: ndarray,
    typical: ndarray,
    h: ndarray,
    slopes: ndarray,
    d_inputs: ndarray,
    d_vectors: ndarray,
    d_h: ndarray,
) -> None:
    factors = uint64(len(h))
    for n in range(len(vectors)):
        slope = slopes[n]
        for k in range(factors):
            d_h[k] += (
                slope * (vectors[n, 0, k] + typical[0, k]) * (vectors[n, 1, k] + typical[1, k])
            )
        for side in range(2):
            for k in range(factors):
                partner = vectors[n, 1 - side, k] + typical[1 - side, k]
                d_vectors[n, side, k] = slope * h[k] * partner
            for k in range(factors):
                d_vectors[n, side, factors + k] = d_inputs[n, uint64(side) * factors + k]
