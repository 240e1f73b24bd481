"""One trial of ours. `options` are the task and our settings; the rest are at their defaults."""

import itertools
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.peers.trial import Fit, Trial, Watch, serve
from benchmarks.quality import job_and_split, load_split
from recsys_core.contract.model import Model
from recsys_core.contract.training_data import TrainingContext
from recsys_core.models.bayes_fm import BayesianFM
from recsys_core.parallel import keep_pytorch_to_one_thread, set_threads
from recsys_core.scoring.scorers import keys_of, score
from recsys_core.splits.encoding import encode
from recsys_core.splits.split import ITEM, USER
from recsys_core.training.job import learner_for


def parameter_count(model: Model) -> int:
    """A Bayesian FM stores the mean of its samples in a wider table. This counts one sample."""
    if isinstance(model, BayesianFM):
        return (model.encoding.table_rows - 1) * (model.settings.factors + 1) + 1
    return model.parameter_count()


def prepare(trial: Trial) -> Fit:
    keep_pytorch_to_one_thread()
    set_threads(trial.threads)
    data = load_split(trial.split_dir)
    job, split = job_and_split(data, model=trial.model, **trial.options)
    if len(job.phases) > 1:
        raise ValueError("A trial times one phase, so set pretrain to False.")
    settings, scale = job.settings, job.task.scale(job.settings.loss, split.train.ratings)

    @cache
    def codes(side: int) -> np.ndarray:
        """Our code for each of the files' ids."""
        ids = (split.catalogue.user_ids, split.catalogue.item_ids)[side]
        known = pd.Index(np.asarray(ids).astype(int))
        return known.get_indexer(np.arange(trial.parts.shape[side])).astype(np.int32)

    def fit(seed: int, watch: Watch) -> None:
        """The steps of `recsys_core.training.loop`, with the watch in place of its validation."""
        seeded = replace(job, settings=replace(settings, seed=seed))
        seeded.seed(0, 0)
        encoding = encode(split, settings.bucket_size, settings.features)
        model = job.model(encoding, seeded.settings, job.task, split.history)
        learner = learner_for(model, TrainingContext(split, scale, "cpu", compiled=True))

        def pairs(users: np.ndarray, items: np.ndarray) -> np.ndarray:
            keys = np.column_stack([codes(USER)[users], codes(ITEM)[items]])
            return scale.predictions(score(model, keys))

        def catalogue(users: np.ndarray) -> np.ndarray:
            queries = keys_of(model, USER, codes(USER)[users]).numpy()
            return model.scorer().every_score(queries).take(codes(ITEM), axis=1)

        for epoch in itertools.count(1):
            seeded.seed(0, epoch)
            for _ in learner.epoch(epoch):
                pass
            watch.after_epoch(parameter_count(model), pairs, catalogue)

    return fit


if __name__ == "__main__":
    serve(prepare)
