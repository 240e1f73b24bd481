"""A matrix inverse in many short steps and no extra memory, so that a long one can report."""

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
