"""Products of sparse matrices, which are most of the work of a neighbour model."""

import numpy as np
from scipy import sparse

from recsys_core.scoring.scorers import row_lengths

FEWEST_TERMS_FOR_KERNEL = 1_000_000  # a smaller job would not earn back the import of numba


def sparse_product(left: sparse.csr_array, right: sparse.csr_array) -> sparse.csr_array:
    """`left @ right`, digit for digit, and in half the time where it is large."""
    terms = np.diff(np.append(0, row_lengths(right, left.indices).cumsum())[left.indptr])
    if terms.sum() < FEWEST_TERMS_FOR_KERNEL:
        return left @ right
    from recsys_core.kernels.loops.sparse_rows import multiply

    shape = left.shape[0], right.shape[1]
    room = terms.clip(max=shape[1]).sum()
    index = sparse.get_index_dtype(maxval=max(room, *shape))
    values, columns = np.empty(room, np.result_type(left.data, right.data)), np.empty(room, index)
    ends = np.zeros(shape[0] + 1, index)
    factors = ((each.data, each.indices, each.indptr) for each in (left, right))
    multiply(*factors, shape[1], (values, columns, ends))
    return sparse.csr_array((values[: ends[-1]], columns[: ends[-1]], ends), shape)
