"""The small interface between the loop and a way of fitting a model."""

import weakref
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from recsys_core.contract.model import Model
from recsys_core.contract.training_data import TrainingContext
from recsys_core.splits.split import Rows
from recsys_core.text.finding import Finding
from recsys_core.training.losses import summed_loss


class Learner:
    improves_within_epoch = False  # whether the model is worth scoring before an epoch ends
    resumes = True  # whether `state` is enough to go on from
    exhausted = False  # set once there is nothing more to train
    # A constant guess scores about 1 on the model's scale, or up to 7 with softmax.
    diverged_loss = 50.0

    def __init__(self, model: Model, context: TrainingContext) -> None:
        self.model, self.context, self.loss_unit = model, context, context.scale.loss_unit
        self.warnings: list[Finding] = []

    def epoch(self, number: int) -> Iterator[float]:
        """Train for one epoch, often yielding the share of it that is done."""
        raise NotImplementedError

    def train_loss(self) -> float | None:
        """The mean over this epoch so far, on the model's own scale."""
        return None

    def mean_loss(self, rows: Rows, logits: np.ndarray) -> float:
        targets = self.context.scale.targets(torch.from_numpy(rows.ratings))
        total = summed_loss(self.model.settings.loss, torch.from_numpy(logits), targets, 1)
        return float(total) / len(rows)

    def state(self) -> dict[str, Tensor]:
        """The live tensors, beside the model's, that a checkpoint must save and refill."""
        return {}


class OwnLearner:
    """Among a model's bases if the learner of its kind does not suit it."""

    def learner(self, context: TrainingContext) -> Learner:
        raise NotImplementedError


def weakly(method: Any) -> Callable[..., Any]:
    """Hand a method to an object's own part without making a cycle.

    A cycle keeps a run's tensors and the open files of its split until a full garbage collection,
    which with PyTorch loaded may be dozens of runs away.
    """
    return partial(method.__func__, weakref.proxy(method.__self__))
