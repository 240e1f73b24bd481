"""Whether one figure is clearly better than another: the rule of the knobs and of the verdict."""

import math
from typing import NamedTuple

from recsys_core.evaluation.intervals import FEWEST_USERS, Interval, Measurement
from recsys_core.tasks import Task
from recsys_core.tasks.metrics import direction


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
