"""The product of two sparse matrices, in one pass where SciPy takes two."""

from functools import partial

import numpy as np
from numpy import ndarray, uint32, uint64

from recsys_core.kernels.loops.jit import kernel

Matrix = tuple[ndarray, ndarray, ndarray]  # the values, columns and row starts of a CSR matrix


@partial(kernel, exact=True)
def multiply(left: Matrix, right: Matrix, width: int, out: Matrix) -> None:
    """Sums and columns come in SciPy's order. `out` needs room for every column that is met."""
    (weights, sources, rows), (terms, targets, starts), (values, columns, ends) = left, right, out
    sums, last_row = np.zeros(width, values.dtype), np.full(width, -1, np.int32)
    met, filled = np.empty(width + 1, np.uint32), uint64(0)
    for row in range(len(rows) - 1):
        count = uint64(0)
        for n in range(rows[row], rows[row + 1]):
            weight, source = weights[n], sources[n]
            for m in range(uint64(starts[source]), uint64(starts[source + 1])):
                column = met[count] = uint32(targets[m])
                count += uint64(last_row[column] != row)  # no branch to mispredict
                last_row[column] = row
                sums[column] += weight * terms[m]
        for column in met[:count][::-1]:
            columns[filled], values[filled] = column, sums[column]
            filled += uint64(sums[column] != 0)
            sums[column] = 0
        ends[row + 1] = filled
