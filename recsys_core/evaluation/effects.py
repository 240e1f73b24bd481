"""Whether a change of settings clearly helped or hurt, judged on validation rows alone."""

from typing import NamedTuple

from recsys_core.evaluation.intervals import Interval, Measurement
from recsys_core.evaluation.standings import FEWEST_USERS
from recsys_core.tasks import Task
from recsys_core.tasks.metrics import direction


class Effect(NamedTuple):
    before: float
    now: float
    difference: Interval  # now less before, paired by user
    gain: int  # 1 if clearly better, -1 if clearly worse, else 0


def effect(before: Measurement, now: Measurement, task: Task, comparisons: int = 1) -> Effect:
    """Clear means beyond both the luck of which users were held out, and that of the seed."""
    difference = (now - before).interval(comparisons)
    is_large = abs(difference.value) > task.seed_noise * abs(before.value)
    is_clear = is_large and len(now.influence) >= FEWEST_USERS
    gain = direction(task.metric) * difference.sign * is_clear
    return Effect(before.value, now.value, difference, gain)
