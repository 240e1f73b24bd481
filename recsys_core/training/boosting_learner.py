"""Gradient boosting by LightGBM, a few rounds to an epoch."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from recsys_core.errors import InputError
from recsys_core.training.learner import Learner, TrainingContext

ROUNDS_PER_EPOCH = 10


def import_lightgbm() -> Any:
    try:
        import lightgbm
    except ImportError:
        raise InputError(
            "LightGBM needs an optional package. Install it with: pip install lightgbm"
        ) from None
    except OSError as error:
        raise InputError(
            "LightGBM is installed but cannot be loaded. It needs the OpenMP library: on macOS "
            f"run brew install libomp, and on Debian apt install libgomp1. The cause: {error}"
        ) from None
    return lightgbm


class BoostingLearner(Learner):
    """Each epoch is a new booster that starts from the scores so far, so only those are saved.

    The model has `fit_columns`, `booster_options` and `add_trees`.
    """

    model: Any

    def __init__(self, model: Any, context: TrainingContext) -> None:
        super().__init__(model, context)
        self.lightgbm, self.rows = import_lightgbm(), context.split.train
        model.offset.fill_(context.scale.neutral_logit(self.rows.ratings))
        self.logits = model.offset.repeat(len(self.rows))
        self.dataset: Any = None

    def epoch(self, number: int) -> Iterator[float]:
        scale, done = self.context.scale, 0.0
        options = self.model.booster_options() | {
            "objective": "cross_entropy" if scale.squashed else "regression",
            "seed": int(torch.randint(2**30, ())),
        }
        if self.dataset is None:  # also on resuming, when it comes out the same again
            targets, done = scale.targets(self.rows.ratings), 0.5
            self.columns = yield from self.model.fit_columns(self.rows.keys, targets)
            binning = options | {"seed": self.model.settings.seed}
            self.dataset = self.lightgbm.Dataset(self.columns, targets, params=binning).construct()
        self.dataset.set_init_score(self.logits.numpy())
        booster = self.lightgbm.Booster(options, self.dataset)
        for n in range(ROUNDS_PER_EPOCH):
            yield done + (1 - done) * n / ROUNDS_PER_EPOCH
            booster.update()
        self.logits += torch.from_numpy(self.model.add_trees(booster, self.columns))

    def train_loss(self) -> float:
        return self.mean_loss(self.rows, self.logits.float().numpy())

    def state(self) -> dict[str, Tensor]:
        return {"logits": self.logits}
