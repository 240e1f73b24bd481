"""A rough idea of how long plans will take, scaled by what this machine has already done."""

import itertools
from collections.abc import Sequence
from statistics import median

from recsys_core.data.dataset import Summary
from recsys_core.store.runs import Plan
from recsys_core.store.store import Store

USUAL_EPOCHS = 15
SECONDS_PER_ROW = 1e-7
SECONDS_PER_FACTOR = 3e-9
SECONDS_PER_WEIGHT = 2e-10
SECONDS_PER_STEP = 3e-4


def estimate_seconds(store: Store, plans: Sequence[Plan], data: Summary, workers: int) -> float:
    recent = store.runs(store.runs_on(data.key)[-200:])
    past = [
        run for run in recent if run.finished and not (run.plan.is_imported or run.plan.refit_of)
    ]
    pace = [(run.plan.model, run.worker_seconds / guess_seconds(run.plan, data)) for run in past]

    def seconds(plan: Plan) -> float:
        alike = [ratio for model, ratio in pace if model == plan.model]
        return guess_seconds(plan, data) * median(alike or [ratio for _, ratio in pace] or [1.0])

    each = [seconds(plan) for plan in plans]
    return max([sum(each) / workers, *each])


def guess_seconds(plan: Plan, data: Summary) -> float:
    settings = plan.settings
    rows = 0.8 * data.rows * (1 + settings.get("negatives", 0))
    widths = [(2 + len(settings.get("features", ()))) * settings.get("factors", 1)]
    widths += settings.get("layers", ())
    per_row = SECONDS_PER_ROW + SECONDS_PER_FACTOR * widths[0]
    if "layers" in settings:
        per_row += SECONDS_PER_WEIGHT * sum(a * b for a, b in itertools.pairwise(widths))
        per_row += SECONDS_PER_STEP / settings.get("batch_size", rows)
    return 0.1 + rows * per_row * min(settings.get("epochs", 1), USUAL_EPOCHS)
