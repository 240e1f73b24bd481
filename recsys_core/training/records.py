"""What training yields. Each holds plain values and arrays, so it can cross processes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from recsys_core.splits.encoding import Encoding
from recsys_core.tasks.task import Scale

Arrays = dict[str, np.ndarray]
REFIT_PROGRESS = 0.99999  # no point of a curve has it


@dataclass(frozen=True)
class Point:
    """A point on the curves. Epochs are counted on through the pre-training phases."""

    values: dict[str, Any]  # phase, epoch, seconds, both losses, loss_version and each metric
    progress: float  # of the longest the run could take
    seconds_left: float  # at most
    is_glimpse: bool = False  # a first point from a few users, which the next one replaces


@dataclass(frozen=True)
class Pace:
    """A sign of life from work that draws no curve."""

    progress: float  # REFIT_PROGRESS in the refit before the test, and 1 while scoring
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
    best_seconds: float = 0.0  # of training, until the best epoch ended
    valid: dict[str, Any] | None = None  # the figures on all validation rows, once they are known


@dataclass(frozen=True)
class Checkpoint:
    """Enough to go on to the very result an unbroken run would reach. Save it before resuming."""

    position: Position
    arrays: Arrays
    # Valid, train_seconds and seconds_to_finish, if it ends a job that is only to be validated.
    result: dict[str, Any] | None = None


@dataclass(frozen=True)
class Outcome:
    result: dict[str, Any]  # best_epoch, train_seconds, valid, test, parameters, warnings
    influence: Arrays  # by test metric, and by validation metric after `VALID`
    test_outcomes: np.ndarray
    weights: Arrays = field(repr=False)
    encoding: Encoding = field(repr=False)
    scale: Scale


Record = Point | Pace | Checkpoint | Outcome
