"""The leading singular vectors of a sparse matrix."""

import numpy as np
from scipy import sparse

SPARE_DIRECTIONS = 10
PASSES = 3


def leading_directions(x: sparse.csr_array, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to `count` right singular vectors, as float32 columns, and their singular values.

    By subspace iteration (Halko et al. 2011), from a fixed start so that nothing needs a seed.
    """
    width, across = min(count + SPARE_DIRECTIONS, *x.shape), x.T.tocsr()
    basis = np.random.default_rng(0).standard_normal((x.shape[1], width), np.float32)
    for _ in range(PASSES):
        basis = np.linalg.qr(across @ (x @ basis))[0]
    squares, turn = np.linalg.eigh((basis.T @ (across @ (x @ basis))).astype(float))
    best = np.arange(width)[::-1][:count]
    return basis @ turn[:, best].astype(np.float32), squares[best].clip(0).astype(np.float32) ** 0.5
