"""One trial of myFM's Gibbs sampler. An epoch is one sweep."""

from functools import partial
from typing import Any

import numpy as np
from myfm import MyFMRegressor
from scipy import sparse

from benchmarks.peers.trial import Fit, Trial, Watch, serve

BURN_IN_SHARE = 0.15


def design(shape: tuple[int, int], rows: np.ndarray) -> sparse.csr_matrix:
    users, items = (sparse.eye(n, format="csr") for n in shape)
    return sparse.hstack([users[rows[:, 0]], items[rows[:, 1]]], format="csr")


def prepare(trial: Trial) -> Fit:
    parts = trial.parts
    train, valid = (design(parts.shape, rows) for rows in (parts.train, parts.valid))
    ratings, trained_ids = parts.train[:, 2].astype(float), parts.trained_ids

    def fit(seed: int, watch: Watch) -> None:
        samples: list[np.ndarray] = []

        def posterior_mean(sample: Any, users: np.ndarray, items: np.ndarray) -> np.ndarray:
            """The judge asks once after each sweep, for the validation rows."""
            samples.append(sample.predict_score(valid, []))
            return np.mean(samples[int(BURN_IN_SHARE * len(samples)) :], axis=0)

        def after_sweep(_: int, sample: Any, *others: Any) -> tuple[bool, None]:
            count = trained_ids * (sample.V.shape[1] + 1) + 1
            watch.after_epoch(count, partial(posterior_mean, sample))
            return False, None

        MyFMRegressor(random_seed=seed, **trial.options).fit(
            train,
            ratings,
            n_iter=trial.most_epochs,
            group_shapes=list(parts.shape),
            callback=after_sweep,
        )

    return fit


if __name__ == "__main__":
    serve(prepare)
