"""One trial of DeepCTR-Torch's NFM or WDL. `options` are its own, with factors and batch_size."""

import sys
from unittest.mock import Mock

import numpy as np

from benchmarks.peers.parts import LIKE_FROM
from benchmarks.peers.torch_sides import trained_parameters, use_threads
from benchmarks.peers.trial import Fit, Trial, Watch, serve


def prepare(trial: Trial) -> Fit:
    sys.modules["deepctr_torch.utils"] = Mock()  # on import it would look for updates online
    from deepctr_torch import inputs, models

    use_threads(trial.threads)
    options, parts = dict(trial.options), trial.parts
    factors, batch = options.pop("factors"), options.pop("batch_size")
    sizes = zip(("user", "item"), parts.shape, strict=True)
    fields = [inputs.SparseFeat(name, size, factors) for name, size in sizes]
    users, items, ratings = parts.train.T
    likes = np.float32(ratings >= LIKE_FROM)

    def fit(seed: int, watch: Watch) -> None:
        model = getattr(models, trial.model)(fields, fields, seed=seed, **options)
        model.compile("adam", "binary_crossentropy")
        count = trained_parameters(model, sum(parts.shape), parts.trained_ids)
        while True:
            model.fit({"user": users, "item": items}, likes, batch, verbose=0)
            watch.after_epoch(count, lambda u, i: model.predict({"user": u, "item": i}, len(u)))

    return fit


if __name__ == "__main__":
    serve(prepare)
