"""The element-wise halves of the shared layers. Matrix products stay with PyTorch."""

from numpy import float32, ndarray, uint32

from recsys_core.kernels.compiling import inlined, kernel


@inlined
def _lot(seed: int, position: int) -> uint32:
    """A random number that is a hash of its position, so that a loop over positions vectorises."""
    x = uint32(uint32(position) + uint32(seed))
    x = uint32(uint32(x ^ (x >> uint32(16))) * uint32(0x21F0AAAD))
    x = uint32(uint32(x ^ (x >> uint32(15))) * uint32(0x735A2D97))
    return uint32(x ^ (x >> uint32(15)))


@kernel
def drop(values: ndarray, rate: float, seed: int, out: ndarray) -> None:
    """Dropout over flat arrays. The same seed drops the same positions."""
    lowest, gain = uint32(rate * 2**32), float32(1 / (1 - rate))
    for n in range(len(values)):
        out[n] = values[n] * (gain if _lot(seed, n) >= lowest else float32(0))


@kernel
def activate(values: ndarray, bias: ndarray, rate: float, seed: int) -> None:
    """Add the bias, then ReLU, then dropout, in place."""
    lowest, gain = uint32(rate * 2**32), float32(1 / (1 - rate))
    for n in range(len(values)):
        row = values[n]
        for k in range(len(row)):
            value = row[k] + bias[k]
            row[k] = float32(0) if value < 0 else value
    if rate:
        flat = values.reshape(-1)
        for n in range(len(flat)):
            flat[n] *= gain if _lot(seed, n) >= lowest else float32(0)


@kernel
def activate_backward(gradient: ndarray, outputs: ndarray, rate: float, d_bias: ndarray) -> None:
    """An output is positive exactly where ReLU and dropout both let it through."""
    gain = float32(1 / (1 - rate))
    d_bias[:] = 0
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
