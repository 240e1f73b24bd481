"""The element-wise halves of the shared layers. Matrix products stay with PyTorch."""

import numpy as np
from numpy import float32, float64, int32, ndarray, uint32

from recsys_core.kernels.loops.jit import inlined, kernel

ACTIVATIONS = (None, "relu", "sigmoid", "tanh", "gelu")
IDENTITY, RELU, SIGMOID, TANH, GELU = range(5)
KEEP_SLOPES = (TANH, GELU)  # the others' can be told from their outputs
ZERO, HALF, ONE, TWO = float32(0), float32(0.5), float32(1), float32(2)
VALUES_PER_PASS = 2048  # they stay in the nearest cache from one loop to the next
LOWEST_EXPONENT, MASKED = float32(-50), float32(1e4)


@inlined
def _lot(seed: int, position: int) -> uint32:
    """A random number that is a hash of its position, so that a loop over positions vectorises."""
    x = uint32(uint32(position) + uint32(seed))
    x = uint32(uint32(x ^ (x >> uint32(16))) * uint32(0x21F0AAAD))
    x = uint32(uint32(x ^ (x >> uint32(15))) * uint32(0x735A2D97))
    return uint32(x ^ (x >> uint32(15)))


@inlined
def _exp(x: float32) -> float32:
    """For x <= 0, to about seven digits. The C library's is a call, which does not vectorise."""
    x = LOWEST_EXPONENT if x < LOWEST_EXPONENT else x
    power = np.rint(x * float32(1.44269504))
    r = x - power * float32(0.69314718)
    series = float32(1 / 120) + r * float32(1 / 720)
    series = float32(1 / 6) + r * (float32(1 / 24) + r * series)
    series = ONE + r * (ONE + r * (HALF + r * series))
    return series * int32((int32(power) + int32(127)) << int32(23)).view(float32)


@inlined
def _sigmoid(x: float32) -> float32:
    small = _exp(-abs(x))
    return (ONE if x > 0 else small) / (ONE + small)


@inlined
def _gelu(x: float32) -> tuple[float32, float32]:
    """And its slope. The normal tail is from Abramowitz and Stegun, 26.2.17."""
    density = float32(0.39894228) * _exp(-HALF * x * x)
    t = ONE / (ONE + float32(0.2316419) * abs(x))
    series = float32(1.781477937) + t * (float32(-1.821255978) + t * float32(1.330274429))
    tail = density * t * (float32(0.31938153) + t * (float32(-0.356563782) + t * series))
    below = ONE - tail if x > 0 else tail
    return x * below, below + x * density


@kernel
def _activate(kind: int, values: ndarray, slopes: ndarray) -> None:
    if kind == RELU:
        for n in range(len(values)):
            values[n] = ZERO if values[n] < 0 else values[n]
    elif kind == SIGMOID:
        for n in range(len(values)):
            values[n] = _sigmoid(values[n])
    elif kind == TANH:
        for n in range(len(values)):
            y = TWO * _sigmoid(TWO * values[n]) - ONE
            values[n], slopes[n] = y, ONE - y * y
    elif kind == GELU:
        for n in range(len(values)):
            values[n], slopes[n] = _gelu(values[n])


@kernel
def _drop(rate: float, seed: int, values: ndarray) -> None:
    """The same seed drops the same positions. One lot serves two, one in each half."""
    lowest, gain, half = uint32(round(rate * 2**16)), float32(1 / (1 - rate)), len(values) // 2
    left, right = values[:half], values[half:]
    for n in range(half):
        lot = _lot(seed, n)
        left[n] *= gain if uint32(lot >> uint32(16)) >= lowest else ZERO
        right[n] *= gain if uint32(lot & uint32(0xFFFF)) >= lowest else ZERO
    if len(right) > half:
        right[half] *= gain if _lot(seed, half) >> uint32(16) >= lowest else ZERO


@kernel
def activate(
    source: ndarray | None,
    scale: ndarray,
    shift: ndarray,
    kind: int,
    rate: float,
    seed: ndarray,
    position: int,
    outputs: ndarray,
    slopes: ndarray,
) -> None:
    """dropout(activation(scale * source + shift)). With no source, `outputs` holds it."""
    rows, width = outputs.shape
    values, flat_slopes = outputs.ravel(), slopes.ravel()
    step = max(1, VALUES_PER_PASS // width)
    for first in range(0, rows, step):
        last = min(first + step, rows)
        for n in range(np.uint64(first), np.uint64(last)):
            for k in range(width):
                value = outputs[n, k] if source is None else source[n, k]
                outputs[n, k] = scale[k] * value + shift[k]
        own = slice(first * width, last * width)
        _activate(kind, values[own], flat_slopes[own])
        if rate:
            _drop(rate, seed[0] + position + first * width, values[own])


@kernel
def activate_backward(
    source: ndarray | None,
    kind: int,
    rate: float,
    seed: ndarray,
    position: int,
    outputs: ndarray,
    slopes: ndarray,
    gradient: ndarray,
    sums: ndarray,
) -> None:
    """From the outputs' gradient, in `source` or in place. `sums[0]` gets the result's total."""
    (rows, width), total = outputs.shape, sums[0]
    step = max(1, VALUES_PER_PASS // width)
    gain, kept = float32(1 / (1 - rate)), float32(1 - rate)
    sums.fill(0)
    for first in range(0, rows, step):
        last = min(first + step, rows)
        own = slice(first * width, last * width)
        values, after = gradient.ravel()[own], outputs.ravel()[own]
        if source is not None:
            given = source.ravel()[own]
            for n in range(len(values)):
                values[n] = given[n]
        if kind == RELU:  # an output is positive exactly where ReLU and dropout let it through
            for n in range(len(values)):
                values[n] *= gain if after[n] > 0 else ZERO
        elif kind == SIGMOID:
            for n in range(len(values)):
                values[n] *= after[n] * (ONE - kept * after[n])
        else:
            factors = slopes.ravel()[own]
            for n in range(len(factors)):
                values[n] *= factors[n]
            if rate:
                _drop(rate, seed[0] + position + first * width, values)
        for n in range(np.uint64(first), np.uint64(last)):
            for k in range(width):
                total[k] += gradient[n, k]


@kernel
def add_to_first(parts: ndarray) -> None:
    first = parts[0]
    for n in range(1, len(parts)):
        part = parts[n]
        for k in range(len(first)):
            first[k] += part[k]


@kernel
def column_sums(values: ndarray, sums: ndarray) -> None:
    """Of the values and of their squares, in enough digits to take one from the other."""
    totals, squares = sums[0], sums[1]
    sums.fill(0)
    for n in range(len(values)):
        for k in range(len(totals)):
            value = float64(values[n, k])
            totals[k] += value
            squares[k] += value * value


@kernel
def normalise(
    sums: ndarray,
    rows: int,
    bias: ndarray,
    norm: tuple[ndarray, ...],
    batches: ndarray,
    eps: float,
    momentum: float,
    out: ndarray,
) -> None:
    """Batch normalisation as a mean, an inverse spread, a scale and a shift for each column.

    `sums` are each block's, of the inputs without their `bias`. The running statistics move.
    """
    weight, beta, running_mean, running_var = norm
    batches[0] += 1
    for k in range(len(weight)):
        mean = square = 0.0
        for block in range(len(sums)):
            mean += sums[block, 0, k] / rows
            square += sums[block, 1, k] / rows
        variance = max(square - mean * mean, 0.0)
        inverse = 1 / np.sqrt(variance + eps)
        out[0, k], out[1, k], out[2, k] = mean, inverse, weight[k] * inverse
        out[3, k] = beta[k] - mean * out[2, k]
        running_mean[k] += momentum * (mean + bias[k] - running_mean[k])
        running_var[k] += momentum * (variance * rows / (rows - 1) - running_var[k])


@kernel
def norm_weight_gradient(
    gradient: ndarray, inputs: ndarray, statistics: ndarray, d_weight: ndarray
) -> None:
    mean, inverse = statistics[0], statistics[1]
    d_weight.fill(0)
    for n in range(len(gradient)):
        for k in range(len(d_weight)):
            d_weight[k] += gradient[n, k] * (inputs[n, k] - mean[k]) * inverse[k]


@kernel
def normalise_backward(
    gradient: ndarray, inputs: ndarray, statistics: ndarray, sums: ndarray, rows: int
) -> None:
    """In place. `sums` are the whole batch's gradients of the norm's bias and weight."""
    mean, inverse, scale = statistics[0], statistics[1], statistics[2]
    share = float32(1 / rows)
    for n in range(len(gradient)):
        for k in range(len(mean)):
            normalised = (inputs[n, k] - mean[k]) * inverse[k]
            shared = share * (sums[0, k] + sums[1, k] * normalised)
            gradient[n, k] = scale[k] * (gradient[n, k] - shared)


@kernel
def pool(vectors: ndarray, pairs: ndarray) -> None:
    """The sum of the products of each row's fields in pairs."""
    rows, fields, width = vectors.shape
    total = np.empty(width, float32)
    for n in range(rows):
        for k in range(width):
            total[k] = vectors[n, 0, k] + vectors[n, 1, k]
            pairs[n, k] = vectors[n, 0, k] * vectors[n, 1, k]
        for field in range(2, fields):
            for k in range(width):
                pairs[n, k] += total[k] * vectors[n, field, k]
                total[k] += vectors[n, field, k]


@kernel
def pool_backward(vectors: ndarray, gradient: ndarray, out: ndarray) -> None:
    rows, fields, width = vectors.shape
    total = np.empty(width, float32)
    for n in range(rows):
        for k in range(width):
            total[k] = vectors[n, 0, k] + vectors[n, 1, k]
        for field in range(2, fields):
            for k in range(width):
                total[k] += vectors[n, field, k]
        for field in range(fields):
            for k in range(width):
                out[n, field, k] = gradient[n, k] * (total[k] - vectors[n, field, k])


@kernel
def weigh_product(typical: ndarray, h: ndarray, vectors: ndarray, out: ndarray) -> None:
    for n in range(len(vectors)):
        total = ZERO
        for k in range(len(h)):
            total += h[k] * (vectors[n, 0, k] + typical[0, k]) * (vectors[n, 1, k] + typical[1, k])
        out[n] = total


@kernel
def weigh_product_backward(
    typical: ndarray,
    h: ndarray,
    vectors: ndarray,
    slopes: ndarray,
    d_vectors: ndarray,
    d_h: ndarray,
) -> None:
    d_h.fill(0)
    for n in range(len(vectors)):
        slope = slopes[n]
        for k in range(len(h)):
            user, item = vectors[n, 0, k] + typical[0, k], vectors[n, 1, k] + typical[1, k]
            d_h[k] += slope * user * item
            d_vectors[n, 0, k] = slope * h[k] * item
        for k in range(len(h)):
            d_vectors[n, 1, k] = slope * h[k] * (vectors[n, 0, k] + typical[0, k])


@kernel
def softmax(
    logits: ndarray, log_frequency: ndarray, items: ndarray, liked: ndarray, losses: ndarray
) -> None:
    """Row n must pick column n. Each row's loss, and in place of the logits their gradient."""
    correction = np.empty(len(items), float32)
    for m in range(len(items)):
        correction[m] = log_frequency[items[m]]
    for n in range(len(logits)):
        row, masked = logits[n], liked[n]
        masked[n], highest = False, int32(-(2**31))
        for m in range(len(row)):
            value = row[m] - correction[m] - (MASKED if masked[m] else ZERO)
            row[m], highest = value, max(highest, _in_order(float32(value).view(int32)))
        top = int32(_in_order(highest)).view(float32)
        own, total = row[n] - top, ZERO
        for m in range(len(row)):
            row[m] = _exp(row[m] - top)
            total += row[m]
        losses[n] = np.log(total) - own
        for m in range(len(row)):
            row[m] /= total
        row[n] -= ONE


@inlined
def _in_order(bits: int32) -> int32:
    """To and from whole numbers that sort as the floats do, whose maximum vectorises."""
    return int32(bits ^ ((bits >> int32(31)) & int32(0x7FFFFFFF)))
