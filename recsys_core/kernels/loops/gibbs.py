"""One Gibbs sweep over a factorization machine's table."""

import numpy as np
from numpy import float32, ndarray, uint64

from recsys_core.kernels.loops.jit import kernel


@kernel
def sweep(
    table: ndarray,
    first_row: int,
    end_row: int,
    slots: tuple[ndarray, ndarray, ndarray],
    uses: tuple[ndarray, ndarray, ndarray],
    field_of_row: ndarray,
    priors: tuple[ndarray, ndarray],
    noise_precision: float,
    noise: ndarray,
    overshoot: float,
    residuals: ndarray,
) -> None:
    """Draw each of these rows [bias, vector] as one block, and keep `residuals` current.

    Given the other rows the score is linear in this one, so its posterior is that of a Bayesian
    linear regression on the examples that use it. `uses` lists those: starts, examples, weights.
    The draw is centred `overshoot` of the way past the mean, and `noise` is narrowed to match.
    """
    index, weight, field_of_slot = slots
    starts, examples, amounts = uses
    prior_means, prior_precisions = priors
    size, longest = table.shape[1], 1
    for row in range(first_row, end_row):
        longest = max(longest, starts[row + 1] - starts[row])
    design, errors = np.empty((size, longest), float32), np.empty(longest, float32)
    matrix, change = np.empty((size, size)), np.empty(size)
    others = np.empty(size, float32)
    for row in range(first_row, end_row):
        field, start, count = field_of_row[row], starts[row], starts[row + 1] - starts[row]
        for n in range(count):
            example, x = uint64(examples[start + n]), amounts[start + n]
            design[0, n], errors[n] = x, residuals[example]
            others[:] = 0
            for slot in range(len(field_of_slot)):
                if field_of_slot[slot] != field and weight[example, slot] != 0:
                    other, both = uint64(index[example, slot]), x * weight[example, slot]
                    for k in range(size):
                        others[k] += both * table[other, k]
            for k in range(1, size):
                design[uint64(k), n] = others[uint64(k)]
        for a in range(size):
            for b in range(a + 1):
                product = float32(0)
                for n in range(count):
                    product += design[a, n] * design[b, n]
                matrix[a, b] = noise_precision * product
            product = float32(0)
            for n in range(count):
                product += design[a, n] * errors[n]
            pull = prior_precisions[field, a] * (prior_means[field, a] - table[row, a])
            matrix[a, a] += prior_precisions[field, a]
            change[a] = (1 + overshoot) * (noise_precision * product + pull)
        _draw_normal(matrix, change, noise[row])
        for k in range(size):
            moved = float32(change[k])
            table[row, k] += moved
            for n in range(count):
                errors[n] -= moved * design[k, n]
        for n in range(count):
            residuals[uint64(examples[start + n])] = errors[n]


@kernel
def _draw_normal(precision: ndarray, values: ndarray, noise: ndarray) -> None:
    """values <- a draw from N(precision^-1 values, precision^-1), by Cholesky in place."""
    size = len(values)
    for a in range(size):
        for b in range(a + 1):
            rest = precision[a, b]
            for k in range(b):
                rest -= precision[a, k] * precision[b, k]
            # The diagonal holds reciprocals, which saves the divisions.
            precision[a, b] = rest * precision[b, b] if b < a else 1 / np.sqrt(max(rest, 1e-9))
        for k in range(a):
            values[a] -= precision[a, k] * values[k]
        values[a] *= precision[a, a]
    for a in range(size):
        values[a] += noise[a]
    for a in range(size - 1, -1, -1):
        values[a] *= precision[a, a]
        for k in range(a):
            values[k] -= precision[a, k] * values[a]
