"""What training yields. Each holds plain values and arrays, so it can cross processes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from recsys_core.splits.encoding import Encoding
from recsys_core.tasks.task import Scale

if TYPE_CHECKING:
    from torch import Tensor

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Point:
    """A point on the curves. Epochs are counted on through the pre-training phases."""

    values: dict[str, Any]  # phase, epoch, seconds, train_loss, valid_loss and each metric
    progress: float  # of the longest the run could take
    seconds_left: float  # at most


@dataclass(frozen=True)
class Refitting:
    """A sign of life from the second fit, which draws no curve."""

    progress: float
    seconds_left: float


@dataclass(frozen=True)
class Scoring:
    """A sign of life while every held-out row is scored."""

    seconds_left: float


@dataclass
class Position:
    """How far training has come."""

    phase: int = 0
    epoch_in_phase: int = 0
    epoch: int = 0
    seconds: float = 0.0
    best_epoch: int = 0
    best_value: float | None = None
    chosen_epochs: Sequence[int] = ()  # of each phase that has ended
    warnings: Sequence[Any] = ()  # as findings are stored
    chosen: dict[str, str] = field(default_factory=dict)  # by a model itself, on validation


@dataclass(frozen=True)
class Checkpoint:
    """Enough to go on to the very result an unbroken run would reach. Save it before resuming."""

    position: Position
    arrays: Arrays


@dataclass(frozen=True)
class Validated:
    """The end of a job that is only to be validated. From the checkpoint, only the test is left."""

    checkpoint: Checkpoint
    result: dict[str, Any]  # valid, train_seconds, and seconds_to_finish


@dataclass(frozen=True)
class Outcome:
    result: dict[str, Any]  # best_epoch, train_seconds, valid, test, parameters, warnings
    influence: Arrays  # by test metric, and by validation metric after `VALID`
    test_outcomes: np.ndarray
    weights: Arrays = field(repr=False)
    encoding: Encoding = field(repr=False)
    scale: Scale


def as_arrays(tensors: Mapping[str, "Tensor"]) -> Arrays:
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}


Record = Point | Refitting | Scoring | Checkpoint | Validated | Outcome
