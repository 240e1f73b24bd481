"""The plan for training a finished run's configuration again, on every row."""

from dataclasses import replace
from itertools import groupby

from recsys_core.contract.versions import version_of
from recsys_core.errors import InputError
from recsys_core.registry.models import MODELS
from recsys_core.splits.dislikes import with_dislikes
from recsys_core.splits.protocol import EVERY_ROW, Protocol
from recsys_core.store.runs import ENGINE_VERSION, Plan, Run
from recsys_core.store.store import Curve, Store
from recsys_core.tasks.metrics import direction


def refit_plan(store: Store, run: Run) -> Plan:
    """For a run that has a model. A refit's own plan is given back."""
    plan = run.plan
    if plan.refit_of:
        return plan
    if (plan.version, plan.engine) != (version_of(MODELS[plan.model]), ENGINE_VERSION):
        raise InputError(
            f"{run.label} earned its figures with other code than a refit would use. Train it "
            "again first, or use the model that was tested, which --no-refit gives."
        )
    if not (epochs := chosen_epochs(store.curve(run.id), plan.protocol.task.metric)):
        raise InputError(
            f"Run {run.id} has been deleted. Restore it from the bin, or train it again."
        )
    task = plan.protocol.task
    if plan.protocol.is_outdated:  # its release did not look for dislikes
        task = with_dislikes(task, store.datasets.summary(plan.dataset))
    return replace(
        plan,
        protocol=Protocol(task, EVERY_ROW),
        label=f"{run.label}, refitted",
        is_baseline=False,
        refit_of=run.id,
        refit_epochs=epochs,
        refit_choices=run.result.get("chosen", {}),
    )


def chosen_epochs(curve: Curve, metric: str) -> list[int]:
    """The best of each phase on validation, and of equals the first, as training chose them."""
    ends = (point for point in curve if point["epoch"] == int(point["epoch"]))
    phases = groupby(ends, key=lambda point: point["phase"])
    scores = ([direction(metric) * point[metric] for point in points] for _, points in phases)
    return [1 + each.index(max(each)) for each in scores]
