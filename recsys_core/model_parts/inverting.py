"""A matrix inverse in place and in many short steps, so that a long one can report and stop.

LAPACK's Cholesky inverse also works in place, but it is one call of minutes on a large catalogue,
which neither Ctrl-C nor Stop on Ray can end. In float32 it also refuses the nearly singular
matrices that a small ridge gives. It is at best 1.5 times as fast at 12,000 items.
"""

from collections.abc import Iterator

import torch
from torch import Tensor

PIVOTS_PER_BLOCK = 256


def blocks(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def invert_in_place(matrix: Tensor) -> Iterator[float]:
    """Invert a symmetric positive definite matrix, yielding the share that is done.

    This is the sweep operator by blocks, on the lower triangle. It ends at minus the inverse.
    """
    parts = blocks(len(matrix), PIVOTS_PER_BLOCK)
    for pivot in parts:
        column = torch.cat([matrix[pivot, : pivot.start].T, matrix[pivot.start :, pivot]])
        inverse = torch.linalg.inv(column[pivot].double())
        scaled = (column.double() @ inverse).float()
        for rows in parts:
            matrix[rows, : rows.stop].addmm_(scaled[rows], column[: rows.stop].T, alpha=-1)
            done = (pivot.stop - pivot.start) * (rows.stop / len(matrix)) ** 2
            yield (pivot.start + done) / len(matrix)
        matrix[pivot.start :, pivot] = scaled[pivot.start :]
        matrix[pivot, : pivot.start] = scaled[: pivot.start].T
        matrix[pivot, pivot] = -inverse
    for rows in parts:
        matrix[rows, : rows.stop].neg_()
        matrix[: rows.start, rows] = matrix[rows, : rows.start].T
        yield 1.0
