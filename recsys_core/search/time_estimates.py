"""A rough idea of how long plans will take, scaled by what this machine has already done."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from recsys_core.data.dataset import Summary
from recsys_core.evaluation.ranking_evaluator import FEWEST_LIVE_USERS, LIVE_SHARE, MOST_LIVE_USERS
from recsys_core.registry.defaults import size_of
from recsys_core.registry.models import model_class
from recsys_core.settings import Settings
from recsys_core.store.runs import Plan
from recsys_core.store.store import Store
from recsys_core.tasks.ranking import SAMPLED_NEGATIVES

FEWEST_TIMED = 2
LEAST_SECONDS = 0.1
HELD_OUT_SHARE = 0.1


class Guess(NamedTuple):
    """Seconds of one usual core."""

    to_validate: float = 0
    to_refit: float = 0
    to_test: float = 0


def estimate_seconds(
    store: Store, plans: Sequence[Plan], data: Summary, workers: int
) -> float | None:
    """None until each of the models has been timed on this data, task and split."""
    wanted, pace = {(plan.model, plan.protocol_key) for plan in plans}, defaultdict(list)
    for run in store.runs(store.runs_on(data.key)[-200:]):
        is_alike = (run.plan.model, run.plan.protocol_key) in wanted
        if is_alike and run.finished and not (run.plan.is_imported or run.plan.refit_of):
            ratio = run.worker_seconds / guess_seconds(run.plan, data)
            pace[run.plan.model, run.plan.protocol_key].append(ratio)
    if not plans or any(len(pace[kind]) < FEWEST_TIMED for kind in wanted):
        return None
    each = [guess_seconds(p, data) * fmean(pace[p.model, p.protocol_key]) for p in plans]
    return max([sum(each) / workers, *each])


def guess_seconds(plan: Plan, data: Summary) -> float:
    return sum(guess(plan, data))


def guess(plan: Plan, data: Summary) -> Guess:
    size, task = size_of(data, Settings.of(plan.settings)), plan.protocol.task
    if task.merges_repeats(data.value_kind):
        size = size._replace(rows=size.rows - data.repeated_rows)
    cost, looks, every_list = model_class(plan.model).time_to_train(size, plan.settings), 0.0, 0.0
    if task.ranks:
        users = -size.users * math.expm1(-HELD_OUT_SHARE * size.rows_per_user)  # with such a row
        each = cost.per_list * (min(SAMPLED_NEGATIVES / size.items, 1) if task.sampled else 1)
        sample = min(users, max(FEWEST_LIVE_USERS, min(LIVE_SHARE * users, MOST_LIVE_USERS)))
        looks, every_list = cost.looks * sample * each, users * each
    refit = cost.fit if plan.protocol.refit else 0
    return Guess(LEAST_SECONDS + cost.fit + looks + every_list, refit, every_list)
