"""Half an epoch of implicit alternating least squares."""

import numpy as np
from numpy import float32, ndarray

from recsys_core.kernels.loops.jit import kernel, prefetch

CACHE_LINE_BYTES, PAIRS_AHEAD = 64, 8


@kernel
def solve_rows(
    vectors: ndarray,
    fixed: ndarray,
    gram: ndarray,
    pairs: tuple[ndarray, ndarray, ndarray],
    penalties: ndarray,
    steps: int,
    out: ndarray,
) -> None:
    """Move each of `vectors` towards its least-squares value, by conjugate gradients.

    `fixed' fixed` must be diagonal, with `gram` on the diagonal. The pairs that were not observed
    then cost one product for each factor, and give the preconditioner. `pairs` lists the observed
    ones: starts, rows of `fixed`, confidences beyond 1. `out[0]` gets the weighted error.
    """
    starts, others, extras = pairs
    size, last, error = vectors.shape[1], len(others) - 1, 0.0
    diagonal, residual = np.empty(size, float32), np.empty(size, float32)
    direction, product = np.empty(size, float32), np.empty(size, float32)
    for row in range(len(vectors)):
        vector, before = vectors[row], float32(np.inf)
        for k in range(size):
            diagonal[k], direction[k] = gram[k] + penalties[row], 0
            residual[k] = -diagonal[k] * vector[k]
        for n in range(starts[row], starts[row + 1]):
            # The rows of `fixed` are all over memory, and waiting for them would take the longest.
            ahead = (
                np.int64(fixed.ctypes.data) + fixed.strides[0] * others[min(n + PAIRS_AHEAD, last)]
            )
            for address in range(ahead, ahead + fixed.strides[0], CACHE_LINE_BYTES):
                prefetch(address)
            other = fixed[others[n]]
            _add(residual, other, float32(1) + extras[n] * (float32(1) - _dot(other, vector)))
        for _ in range(steps):
            for k in range(size):
                product[k] = residual[k] / diagonal[k]
            left = _dot(residual, product)
            if left < 1e-20:
                break
            for k in range(size):
                direction[k] = product[k] + left / before * direction[k]
                product[k] = diagonal[k] * direction[k]
            for n in range(starts[row], starts[row + 1]):
                other = fixed[others[n]]
                _add(product, other, extras[n] * _dot(other, direction))
            length, before = left / _dot(direction, product), left
            _add(vector, direction, length)
            _add(residual, product, -length)
        for k in range(size):
            error += gram[k] * vector[k] * vector[k]
        for n in range(starts[row], starts[row + 1]):
            score = _dot(fixed[others[n]], vector)
            error += (1 + extras[n]) * (1 - score) * (1 - score) - score * score
    out[0] = error


@kernel
def _dot(one: ndarray, other: ndarray) -> float32:
    total = float32(0)
    for k in range(len(one)):
        total += one[k] * other[k]
    return total


@kernel
def _add(total: ndarray, values: ndarray, times: float32) -> None:
    for k in range(len(total)):
        total[k] += times * values[k]
