"""A training step on the CPU: gather rows, update them, and FM's whole epoch made of the two.

They share a file because numba's cache does not notice a change in another one.
"""

import numpy as np
from numpy import float32, ndarray, uint64

from recsys_core.kernels.loops.jit import inlined, kernel, prefetch

OPTIMIZERS = ("adam", "adagrad", "sgd")
LOSSES = ("squared", "cross-entropy", "bpr")
ADAM, ADAGRAD, SGD = range(3)
SQUARED, CROSS_ENTROPY, BPR = range(3)
FM_ROWS_PER_BLOCK = 64  # their vectors stay in the cache
ROWS_OWNED_TOGETHER, OWNED_RUNS = uint64(16), uint64(256)  # a cache line of biases has one owner
CACHE_LINE_BYTES, ROWS_AHEAD, CACHED_VALUES = 64, 4, 50_000

# biases [rows], vectors [rows, width], moments [rows, 2 * (width + 1)], and L2 shares [rows]
Table = tuple[ndarray, ndarray, ndarray, ndarray]
# optimiser; learning rates of vectors, biases and other weights; L2 on vectors and on biases
Rule = tuple[int, float, float, float, float, float]
# place [table rows], all -1 between steps; rows, totals and sums, one entry per slot of a batch
Scratch = tuple[ndarray, ndarray, ndarray, ndarray]


@inlined
def _fetch_row(table: ndarray, row: int) -> None:
    """In a table larger than the cache, waiting for rows would take most of the time."""
    start = np.int64(table.ctypes.data) + np.int64(row) * table.strides[0]
    for address in range(start, start + table.strides[0], CACHE_LINE_BYTES):
        prefetch(address)


@inlined
def _step_sizes(optimizer: int, rate: float, step: int) -> tuple[float32, float32]:
    """The learning rate and epsilon, with Adam's bias corrections folded in."""
    if optimizer != ADAM:
        return float32(rate), float32(1e-8)
    root = np.sqrt(1 - 0.999**step)
    return float32(rate * root / (1 - 0.9**step)), float32(1e-8 * root)


@inlined
def _move(
    optimizer: int, gradient: float32, first: float32, second: float32, rate: float32, eps: float32
) -> tuple[float32, float32, float32]:
    """One weight's step, and its two new moments."""
    if optimizer == ADAM:
        first = float32(0.9) * first + float32(0.1) * gradient
        second = float32(0.999) * second + float32(0.001) * gradient * gradient
        return rate * first / (np.sqrt(second) + eps), first, second
    if optimizer == ADAGRAD:
        second += gradient * gradient
        return rate * gradient / (np.sqrt(second) + eps), first, second
    return rate * gradient, first, second


@kernel
def update_dense(
    values: ndarray, gradient: ndarray, moments: ndarray, optimizer: int, rate: float, step: int
) -> None:
    size, eps = _step_sizes(optimizer, rate, step)
    first, second = moments[0], moments[1]
    for n in range(len(values)):
        move, first[n], second[n] = _move(optimizer, gradient[n], first[n], second[n], size, eps)
        values[n] -= move


@kernel
def gather(
    table: Table,
    field_of_slot: ndarray,
    index: ndarray,
    weight: ndarray,
    linear: ndarray,
    out: ndarray,
) -> None:
    biases, vectors = table[:2]
    for n in range(len(index)):
        if vectors.size > CACHED_VALUES and n + ROWS_AHEAD < len(index):
            _fetch_row(vectors, index[n + ROWS_AHEAD, 0])
            _fetch_row(vectors, index[n + ROWS_AHEAD, 1])
        linear[n] = 0
        for slot in range(index.shape[1]):
            row, x, field = uint64(index[n, slot]), weight[n, slot], uint64(field_of_slot[slot])
            linear[n] += x * biases[row]
            if slot == 0 or field_of_slot[slot - 1] != field_of_slot[slot]:
                for k in range(vectors.shape[1]):
                    out[n, field, k] = x * vectors[row, k]
            elif x != 0:
                for k in range(vectors.shape[1]):
                    out[n, field, k] += x * vectors[row, k]


@kernel
def add_up(
    index: ndarray,
    weight: ndarray,
    field_of_slot: ndarray,
    d_linear: ndarray,
    d_vectors: ndarray,
    scratch: Scratch,
    touched: int,
    owners: ndarray,
    thread: int,
) -> int:
    """Add these examples' gradients to their rows' totals. Returns how many rows now have one.

    A thread takes only the rows that it owns, so each total is summed in one order.
    """
    place, rows, totals, sums = scratch
    width = totals.shape[1]
    for n in range(len(index)):
        for slot in range(index.shape[1]):
            row, x, field = uint64(index[n, slot]), weight[n, slot], uint64(field_of_slot[slot])
            if x == 0 or owners[row // ROWS_OWNED_TOGETHER % OWNED_RUNS] != thread:
                continue
            if place[row] < 0:
                place[row], rows[touched] = touched, row
                touched += 1
            at = uint64(place[row])
            sums[at, 0] += x * d_linear[n]
            sums[at, 1] += x * x
            for k in range(width):
                totals[at, k] += x * d_vectors[n, field, k]
    return touched


@kernel
def move_touched(
    table: Table, rule: Rule, step: int, scratch: Scratch, touched: int, batch_rows: int
) -> None:
    """Move each touched row once, by its total gradient and penalty, and clear the scratch."""
    biases, vectors, moments, shares = table
    place, rows, totals, sums = scratch
    optimizer, rate, bias_rate, _, l2, bias_l2 = rule
    size, eps = _step_sizes(optimizer, rate, step)
    bias_size, _ = _step_sizes(optimizer, bias_rate, step)
    pull, bias_pull = float32(2 * l2 / batch_rows), float32(2 * bias_l2 / batch_rows)
    width = uint64(vectors.shape[1])
    for at in range(touched):
        if vectors.size > CACHED_VALUES and at + ROWS_AHEAD < touched:
            _fetch_row(vectors, rows[at + ROWS_AHEAD])
            _fetch_row(moments, rows[at + ROWS_AHEAD])
        row = uint64(rows[at])
        uses = sums[at, 1] * shares[row]
        for k in range(width):
            gradient = totals[at, k] + pull * uses * vectors[row, k]
            move, moments[row, k], moments[row, width + k] = _move(
                optimizer, gradient, moments[row, k], moments[row, width + k], size, eps
            )
            vectors[row, k] -= move
            totals[at, k] = 0
        gradient = sums[at, 0] + bias_pull * uses * biases[row]
        move, moments[row, -2], moments[row, -1] = _move(
            optimizer, gradient, moments[row, -2], moments[row, -1], bias_size, eps
        )
        biases[row] -= move
        place[row], sums[at, 0], sums[at, 1] = -1, 0, 0


@inlined
def _cross_entropy(logit: float32, target: float32) -> tuple[float32, float32]:
    small = np.exp(-abs(logit))
    chance = (float32(1) if logit > 0 else small) / (float32(1) + small)
    return max(logit, float32(0)) - logit * target + np.log(float32(1) + small), chance - target


@kernel
def loss_and_gradient(
    logits: ndarray, targets: ndarray, loss: int, batch_rows: int, gradient: ndarray
) -> float:
    """The summed loss, and the gradient of its mean over a batch that holds these rows."""
    total, positive, share = 0.0, 0, float32(1 / batch_rows)
    for n in range(len(logits)):
        value, slope = float32(0), float32(0)
        if loss == SQUARED:
            error = logits[n] - targets[n]
            value, slope = error * error, float32(2) * error
        elif loss == CROSS_ENTROPY and targets[n] >= 0:
            value, slope = _cross_entropy(logits[n], targets[n])
        elif loss == BPR and targets[n] == 1:
            positive = n
        elif loss == BPR and targets[n] == 0:
            value, slope = _cross_entropy(logits[n] - logits[positive], float32(0))
            gradient[positive] -= slope * share
        total += float(value)
        gradient[n] = slope * share
    return total


@kernel
def train_fm(
    table: Table,
    offset: tuple[ndarray, ndarray],
    index: ndarray,
    weight: ndarray,
    field_of_slot: ndarray,
    targets: ndarray,
    batch_size: int,
    group: int,
    loss: int,
    rule: Rule,
    steps_done: int,
    scratch: Scratch,
) -> float:
    """Train batch by batch, and return the summed loss. `offset` is w_0 and its moments."""
    width, fields = table[1].shape[1], field_of_slot[-1] + 1
    block_rows = max(1, FM_ROWS_PER_BLOCK // group) * group  # BPR needs whole groups
    logits, slopes = np.empty(block_rows, float32), np.empty(block_rows, float32)
    vectors, others = np.empty((block_rows, fields, width), float32), np.empty(width, float32)
    owners, thread = np.zeros(np.int64(OWNED_RUNS), np.int64), np.int64(0)
    total, step, d_offset = 0.0, steps_done, np.empty(1, float32)
    for batch in range(0, len(index), batch_size):
        rows, step = min(batch_size, len(index) - batch), step + 1
        touched, d_offset[0] = np.int64(0), 0
        for start in range(batch, batch + rows, block_rows):
            end = min(start + block_rows, batch + rows)
            own_index, own_weight = index[start:end], weight[start:end]
            gather(table, field_of_slot, own_index, own_weight, logits, vectors)
            for n in range(end - start):
                logits[n] += offset[0][0] + _pairs_then_partners(vectors, n, others)
            total += loss_and_gradient(
                logits[: end - start], targets[start:end], loss, rows, slopes
            )
            for n in range(end - start):
                slope = slopes[n]
                d_offset[0] += slope
                for field in range(fields):
                    for k in range(width):
                        vectors[n, field, k] *= slope
            touched = add_up(
                own_index,
                own_weight,
                field_of_slot,
                slopes,
                vectors,
                scratch,
                touched,
                owners,
                thread,
            )
        move_touched(table, rule, step, scratch, touched, rows)
        update_dense(offset[0], d_offset, offset[1], rule[0], rule[3], step)
    return total


@inlined
def _pairs_then_partners(vectors: ndarray, n: int, total: ndarray) -> float32:
    """Row n's sum over pairs. Each field is replaced by its gradient: the sum of the others."""
    fields, width = vectors.shape[1:]
    pairs = float32(0)
    for k in range(width):
        total[k] = vectors[n, 0, k]
    for field in range(1, fields):
        for k in range(width):
            pairs += total[k] * vectors[n, field, k]
            total[k] += vectors[n, field, k]
    for field in range(fields):
        for k in range(width):
            vectors[n, field, k] = total[k] - vectors[n, field, k]
    return pairs
