"""One trial of Cornac's MF. It cannot pause, so each number of epochs is a fit of its own."""

import time
from functools import partial

import numpy as np
from cornac.data import Dataset
from cornac.models import MF

from benchmarks.peers.trial import Trial


def predict(model: MF, data: Dataset, users: np.ndarray, items: np.ndarray) -> np.ndarray:
    user_codes = [data.uid_map.get(user, data.num_users) for user in users.tolist()]
    item_codes = [data.iid_map.get(item, data.num_items) for item in items.tolist()]
    return np.array(list(map(model.rate, user_codes, item_codes)))


def run(trial: Trial) -> None:
    data = Dataset.from_uir(trial.train.tolist(), seed=trial.seed)
    seed = trial.seed if trial.threads == 1 else None  # given a seed, it keeps to one thread
    for epochs in range(2, trial.epochs + 1, 2):
        model = MF(max_iter=epochs, num_threads=trial.threads, seed=seed, **trial.options)
        started = time.perf_counter()
        model.fit(data)
        seconds = time.perf_counter() - started
        if trial.is_over_after(seconds, partial(predict, model, data)) or trial.is_past_its_best:
            break


if __name__ == "__main__":
    ordered = Trial.from_stdin()
    run(ordered)
    ordered.report()
