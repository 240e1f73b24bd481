"""One trial of Cornac's MF. It cannot pause, so each number of epochs is a fit of its own."""

import itertools
from functools import partial

import numpy as np
from cornac.data import Dataset
from cornac.models import MF

from benchmarks.peers.trial import Fit, Trial, Watch, serve


def predict(model: MF, data: Dataset, users: np.ndarray, items: np.ndarray) -> np.ndarray:
    user_codes = [data.uid_map.get(user, data.num_users) for user in users.tolist()]
    item_codes = [data.iid_map.get(item, data.num_items) for item in items.tolist()]
    return np.array(list(map(model.rate, user_codes, item_codes)))


def prepare(trial: Trial) -> Fit:
    data = Dataset.from_uir(trial.parts.train.tolist(), seed=0)

    def fit(seed: int, watch: Watch) -> None:
        chosen = seed if trial.threads == 1 else None  # given a seed, it keeps to one thread
        for epochs in itertools.count(2, 2):
            watch.restart()
            model = MF(max_iter=epochs, num_threads=trial.threads, seed=chosen, **trial.options)
            model.fit(data)
            parts = ("u_factors", "i_factors", "u_biases", "i_biases", "global_mean")
            count = sum(np.size(getattr(model, part)) for part in parts)
            watch.after_epoch(count, partial(predict, model, data))

    return fit


if __name__ == "__main__":
    serve(prepare)
