"""Intervals that say how far a figure would move with other test users, and with other seeds.

Resampling users moves a metric by the sum of the drawn users' influences. The variance of that
sum has a closed form, so nothing needs to be drawn.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from recsys_core.metrics import direction
from recsys_core.tasks import Task

ERROR_RATE = 0.05
FEWEST_USERS = 10  # with fewer, no difference is called clear
DOUBT = 2  # the least that keeps coverage near 95% with two seeds, in simulation
ROUNDING = 1e-12  # equal models can differ by this much


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def sign(self) -> int:
        """1 if it lies wholly above zero, -1 if wholly below, else 0."""
        return int(self.low > 0) - int(self.high < 0)


class Variance(NamedTuple):
    value: float
    degrees: float  # of freedom: how well the variance itself is known


@dataclass(frozen=True, eq=False)
class Measurement:
    """One configuration's test metric: the mean over its seeds."""

    value: float
    influence: np.ndarray  # per group of users
    between_seeds: tuple[Variance, ...] = ()
    seeds: int = 1

    @classmethod
    def of_seeds(cls, values: Sequence[float], influences: Sequence[np.ndarray]) -> "Measurement":
        seeds = len(values)
        if seeds == 1:
            return cls(float(values[0]), np.asarray(influences[0], float))
        spread = Variance(float(np.var(values, ddof=1)) / seeds, seeds - 1)
        return cls(float(np.mean(values)), np.mean(influences, 0, dtype=float), (spread,), seeds)

    def __sub__(self, other: "Measurement") -> "Measurement":
        """Paired: what a user does to both figures cancels."""
        spreads = self.between_seeds + other.between_seeds
        return Measurement(self.value - other.value, self.influence - other.influence, spreads)

    def interval(self, comparisons: int = 1) -> Interval:
        """With Bonferroni's correction, so that all `comparisons` hold together 95% of the time."""
        margin = math.inf
        if len(self.influence) > 1:
            variance = _total([_between_users(self.influence), *self.between_seeds])
            quantile = stdtrit(variance.degrees, 1 - ERROR_RATE / 2 / max(comparisons, 1))
            margin = float(quantile) * math.sqrt(variance.value) + ROUNDING
        return Interval(self.value, self.value - margin, self.value + margin)


def _between_users(influence: np.ndarray) -> Variance:
    groups, squares = len(influence), influence**2
    total = float(squares.sum())
    if not total:
        return Variance(0.0, groups - 1)
    # When a few busy users hold most of the variance, it is known less well than their number says.
    kurtosis = groups * float((squares / total) @ (squares / total))
    degrees = min(groups - 1, 2 * groups / max(kurtosis - 1, 1))
    return Variance(total * groups / (groups - 1), degrees)


def _total(parts: list[Variance]) -> Variance:
    """Welch and Satterthwaite's approximation."""
    total = sum(part.value for part in parts)
    if not total:
        return parts[0]
    # Two seeds that agree by luck would pass for certainty, so a poorly known part weighs more.
    weights = [part.value * (1 + DOUBT / part.degrees**2) for part in parts]
    unsure = sum(w**2 / part.degrees for w, part in zip(weights, parts, strict=True))
    return Variance(total, sum(weights) ** 2 / unsure)


class Effect(NamedTuple):
    before: float
    now: float
    difference: Interval  # now less before, paired by user
    gain: int  # 1 if clearly better, -1 if clearly worse, else 0


def effect(
    before: Measurement,
    now: Measurement,
    task: Task,
    comparisons: int = 1,
    metric: str | None = None,
) -> Effect:
    """Clear means beyond both the luck of which users were held out, and that of the seed."""
    difference = (now - before).interval(comparisons)
    # The floor is for one seed against one. A mean of several has less luck in it.
    floor = task.seed_noise * abs(before.value) * math.sqrt((1 / before.seeds + 1 / now.seeds) / 2)
    is_clear = abs(difference.value) > floor and len(now.influence) >= FEWEST_USERS
    gain = direction(metric or task.metric) * difference.sign if is_clear else 0
    return Effect(before.value, now.value, difference, gain)


def gain_on(own: Measurement, other: Measurement, task: Task, comparisons: int, metric: str) -> int:
    """For runs of which neither came before. The lower sets the floor, so both sides agree."""
    if own.value < other.value:
        return -effect(own, other, task, comparisons, metric).gain
    return effect(other, own, task, comparisons, metric).gain
