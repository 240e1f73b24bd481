"""The small interface between the loop and a way of fitting a model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from recsys_core.evaluation.figures import Evaluation
from recsys_core.splits.split import Rows, Split
from recsys_core.tasks.scale import Scale
from recsys_core.training.losses import summed_loss

if TYPE_CHECKING:
    from recsys_core.contract.model import Model


@dataclass(frozen=True)
class TrainingContext:
    split: Split
    scale: Scale
    device: str
    compiled: bool  # whether numba's kernels may stand in for plain PyTorch
    pretrained: Sequence["Model"] = ()
    validate: Callable[["Model"], float] | None = None  # higher is better. None in a refit
    chosen: dict[str, str] = field(default_factory=dict)  # by `TrainingData.choose`


class Learner:
    improves_within_epoch = False  # whether the model is worth scoring before an epoch ends
    resumes = True  # whether `state` is enough to go on from
    exhausted = False  # set once there is nothing more to train
    # A constant guess scores about 1 on the model's scale, or up to 7 with softmax.
    diverged_loss = 50.0

    def __init__(self, model: "Model", context: TrainingContext) -> None:
        self.model, self.context, self.loss_unit = model, context, context.scale.loss_unit
        self.warnings: list[str] = []

    def epoch(self, number: int) -> Iterator[float]:
        """Train for one epoch, often yielding the share of it that is done."""
        raise NotImplementedError

    def train_loss(self) -> float | None:
        """The mean over this epoch so far, on the model's own scale."""
        return None

    def valid_loss(self, evaluation: Evaluation) -> float | None:
        return self.mean_loss(*evaluation.scored_rows) if evaluation.scored_rows else None

    def mean_loss(self, rows: Rows, logits: np.ndarray) -> float:
        targets = self.context.scale.targets(torch.from_numpy(rows.ratings))
        total = summed_loss(self.model.settings.loss, torch.from_numpy(logits), targets, 1)
        return float(total) / len(rows)

    def state(self) -> dict[str, Tensor]:
        """The live tensors, beside the model's, that a checkpoint must save and refill."""
        return {}
