"""Recall@20 of every test user, by a matrix product and `argpartition` on implicit's vectors."""

import json
import sys
import time

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks.peers.parts import read_part

K, USERS_PER_BLOCK = 20, 500


def report(split_dir: str, threads: int, **_: object) -> dict[str, float]:
    parts = [read_part(split_dir, part)[:, :2] for part in ("train", "valid", "test")]
    shape = np.concatenate(parts).max(0) + 1
    train, valid, test = (
        sparse.csr_matrix((np.ones(len(rows), np.float32), rows.T), shape) for rows in parts
    )
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(64, 40, 60, iterations=2, num_threads=threads)
        model.fit(train, show_progress=False)
    started, found = time.perf_counter(), []
    seen, users = train + valid, test.getnnz(1).nonzero()[0]
    for start in range(0, len(users), USERS_PER_BLOCK):
        own = users[start : start + USERS_PER_BLOCK]
        costs = -model.user_factors[own] @ model.item_factors.T
        costs[seen[own].nonzero()] = np.inf
        top = costs.argpartition(K, axis=1)[:, :K]
        found.append(test[own[:, None], top].sum(1).A1 / test[own].getnnz(1))
    recall = float(np.concatenate(found).mean())
    return {"seconds": time.perf_counter() - started, "users": len(users), "recall": recall}


if __name__ == "__main__":
    print("\n" + json.dumps(report(**json.load(sys.stdin))))
