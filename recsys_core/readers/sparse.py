"""A SciPy sparse matrix to one interaction per row, without ever making it dense."""

from typing import TypeAlias

import numpy as np
import pyarrow as pa
from scipy import sparse

from recsys_core.cells import limits
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError

SparseMatrix: TypeAlias = sparse.sparray | sparse.spmatrix


def from_sparse(matrix: SparseMatrix, options: ReadOptions, notes: Notes) -> pa.Table:
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError("A sparse matrix must hold numbers: users as rows, items as columns.")
    if options.layout not in (None, "matrix"):
        raise InputError("A sparse matrix has users as rows.", "layout", ["matrix"])
    limits.check_shape("The matrix", matrix.nnz)
    cells = sparse.coo_array(matrix, dtype=np.float64, copy=True)
    stored = cells.nnz
    cells.sum_duplicates()  # which also sorts them, so every format gives the same rows
    if repeats := stored - cells.nnz:
        notes.warn(f"{repeats:,} entries of the matrix repeat a cell, and are added to it.")
    if zeros := cells.nnz - np.count_nonzero(cells.data):
        notes.warn("The zeros that the sparse matrix stores are read as not rated.")
        notes.drop("zero in the matrix", zeros, [])
        cells.eliminate_zeros()
    if not cells.nnz:
        raise InputError("The matrix holds no ratings.")
    return pa.table({"user": cells.row, "item": cells.col, "rating": cells.data})
