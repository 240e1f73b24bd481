"""A rough idea of how long plans will take, scaled by what this machine has already done."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from recsys_core.data.dataset import Summary
from recsys_core.store.runs import Plan
from recsys_core.store.store import Store

FEWEST_TIMED = 2
USUAL_EPOCHS = 15
SECONDS_PER_ROW = 1e-7
SECONDS_PER_FACTOR = 3e-9
SECONDS_PER_WEIGHT = 2e-10
SECONDS_PER_STEP = 3e-4


def estimate_seconds(
    store: Store, plans: Sequence[Plan], data: Summary, workers: int
) -> float | None:
    """None until each of the models has been timed on this data, task and split."""
    wanted, pace = {(plan.model, plan.protocol_key) for plan in plans}, defaultdict(list)
    for run in store.runs(store.runs_on(data.key)[-200:]):
        if run.finished and not (run.plan.is_imported or run.plan.refit_of):
            ratio = run.worker_seconds / guess_seconds(run.plan, data)
            pace[run.plan.model, run.plan.protocol_key].append(ratio)
    if not plans or any(len(pace[kind]) < FEWEST_TIMED for kind in wanted):
        return None
    each = [guess_seconds(p, data) * fmean(pace[p.model, p.protocol_key]) for p in plans]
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
