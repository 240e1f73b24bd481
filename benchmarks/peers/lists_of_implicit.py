"""Top lists from implicit's `recommend`."""

from typing import Any

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from threadpoolctl import threadpool_limits

from benchmarks.peers.list_trial import Lister, ListTrial, serve
from benchmarks.peers.matrix import training_matrix


def prepare(trial: ListTrial) -> Lister:
    train = training_matrix(trial.parts)
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(
            trial.factors, iterations=1, num_threads=trial.threads, random_state=0
        )
        model.fit(train, show_progress=False)
    threadpool_limits(trial.blas_threads, "blas")

    def recommend(users: Any) -> tuple[np.ndarray, np.ndarray]:
        return model.recommend(users, train[users], N=trial.k, filter_already_liked_items=True)

    return Lister(recommend, users=lambda ids: ids, items=lambda lists: lists[0])


if __name__ == "__main__":
    serve(prepare)
