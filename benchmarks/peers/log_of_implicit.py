"""implicit on a whole log: item kNN's fit and everyone's top ten, then the same from vectors."""

import csv
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from implicit.nearest_neighbours import CosineRecommender
from scipy import sparse
from threadpoolctl import threadpool_limits


def report(split_dir: str, threads: int, **_: object) -> dict[str, float]:
    with Path(split_dir).open(newline="") as file:
        ids = np.array([row[:2] for row in csv.reader(file)][1:])
    users, items = (np.unique(column, return_inverse=True)[1] for column in ids.T)
    had = sparse.csr_matrix((np.ones(len(users)), (users, items))).sign()
    knn, als = (
        CosineRecommender(200, threads),
        AlternatingLeastSquares(64, iterations=2, num_threads=threads),
    )

    def seconds(work: Callable[[], object], blas_threads: int = 1) -> float:
        with threadpool_limits(blas_threads, "blas"):
            began = time.perf_counter()
            work()
            return time.perf_counter() - began

    everyone = np.arange(had.shape[0])
    found = {"knn fit": seconds(lambda: knn.fit(had, show_progress=False))}
    found["knn lists"] = seconds(lambda: knn.recommend(everyone, had, 10))
    seconds(lambda: als.fit(had, show_progress=False))
    tries = (seconds(lambda: als.recommend(everyone, had, 10), n) for n in {1, threads})
    return found | {"vector lists": min(tries)}


if __name__ == "__main__":
    print("\n" + json.dumps(report(**json.load(sys.stdin))))
