"""One trial of myFM's Gibbs sampler. An epoch is one sweep."""

import time
from typing import Any

import numpy as np
from myfm import MyFMRegressor
from scipy import sparse

from benchmarks.peers.trial import Trial

BURN_IN_SHARE = 0.15


def design(trial: Trial, rows: np.ndarray) -> sparse.csr_matrix:
    users, items = (sparse.eye(n, format="csr") for n in (trial.user_count, trial.item_count))
    return sparse.hstack([users[rows[:, 0]], items[rows[:, 1]]], format="csr")


def run(trial: Trial) -> None:
    train, test = design(trial, trial.train), design(trial, trial.test)
    samples: list[np.ndarray] = []
    seconds, resumed = 0.0, time.perf_counter()

    def posterior_mean(users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return np.mean(samples[int(BURN_IN_SHARE * len(samples)) :], axis=0)

    def after_sweep(_: int, sample: Any, *others: Any) -> tuple[bool, None]:
        nonlocal seconds, resumed
        seconds += time.perf_counter() - resumed
        samples.append(sample.predict_score(test, []))
        over = trial.is_over_after(seconds, posterior_mean)
        resumed = time.perf_counter()
        return over, None

    MyFMRegressor(random_seed=trial.seed, **trial.options).fit(
        train,
        trial.train[:, 2].astype(float),
        n_iter=trial.epochs,
        group_shapes=[trial.user_count, trial.item_count],
        callback=after_sweep,
    )


if __name__ == "__main__":
    ordered = Trial.from_stdin()
    run(ordered)
    ordered.report()
