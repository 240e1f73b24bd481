"""One trial of DeepCTR-Torch's NFM or WDL."""

import sys
import time
from unittest.mock import Mock

import numpy as np

from benchmarks.peers.trial import LIKE_FROM, Trial


def run(trial: Trial) -> None:
    sys.modules["deepctr_torch.utils"] = Mock()  # on import it would look for updates online
    from deepctr_torch import inputs, models

    options, sizes = trial.options, {"user": trial.user_count, "item": trial.item_count}
    fields = [inputs.SparseFeat(name, size, options["factors"]) for name, size in sizes.items()]
    layers = {"dnn_hidden_units": options["layers"], "dnn_dropout": options["dropout"]}
    model = getattr(models, trial.model)(fields, fields, seed=trial.seed, **layers)
    model.compile("adam", "binary_crossentropy")

    def scorer(users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return model.predict({"user": users, "item": items}, len(users))

    users, items, ratings = trial.train.T
    likes, seconds = np.float32(ratings >= LIKE_FROM), 0.0
    while True:
        started = time.perf_counter()
        model.fit({"user": users, "item": items}, likes, options["batch_size"], verbose=0)
        seconds += time.perf_counter() - started
        if trial.is_over_after(seconds, scorer) or trial.is_past_its_best:
            break


if __name__ == "__main__":
    ordered = Trial.from_stdin()
    run(ordered)
    ordered.report()
