"""The training rows as implicit and irspack take them."""

import numpy as np
from scipy import sparse

from benchmarks.peers.parts import Parts


def training_matrix(parts: Parts) -> sparse.csr_matrix:
    users, items = parts.train[:, :2].T
    return sparse.csr_matrix((np.ones(len(users), np.float32), (users, items)), parts.shape)
