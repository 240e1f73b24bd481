"""From a finished run to its model, and to its refit on every row."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import groupby

from recsys_core.contract.versions import version_of
from recsys_core.errors import InputError
from recsys_core.metrics import direction
from recsys_core.models.lesson_models import LESSON_MODELS
from recsys_core.registry.models import MODELS, not_loaded
from recsys_core.serving.origin import Origin
from recsys_core.serving.recommender import Recommender, restore
from recsys_core.splits.dislikes import with_dislikes
from recsys_core.splits.protocol import EVERY_ROW, Protocol
from recsys_core.store.runs import ENGINE_VERSION, SAVED_MODEL, Plan, Run
from recsys_core.store.store import Curve, Store
from recsys_core.workers.local import InlineWorker
from recsys_core.workers.pool import Pool
from recsys_core.workers.progress import NotebookBars


def why_unusable(run: Run) -> str | None:
    if SAVED_MODEL in run.plan.changed:
        return f"{run.label} holds the figures of a saved model, and not the model. Use its file."
    if run.plan.is_imported:
        return f"{run.label} holds predictions that were made elsewhere, so it has no model to use."
    if run.plan.model in LESSON_MODELS:
        return f"{run.label} exists for a lesson only, and makes no recommendations."
    if run.plan.model not in MODELS:
        return not_loaded(run.plan.model)
    # A raised version still reads its older weights. Edited code promises nothing.
    versions = {run.plan.version, version_of(MODELS[run.plan.model])}
    if len(versions) > 1 and not "".join(versions).isdecimal():
        return f"{run.label} was trained with other code than {run.plan.model} has now."
    return None


def recommender_of(store: Store, run: Run) -> Recommender:
    _check_usable(run)
    plan = run.plan
    split = store.datasets.split(plan.dataset, plan.protocol)

    def refit() -> Recommender:
        with NotebookBars() as bars:
            train = partial(Pool.complete, show=bars.show)
            return recommender_of(store, refitted(store, run, train))

    data = store.datasets.summary(plan.dataset)
    origin = Origin.of(data, store.datasets.times(data), split.periods)
    return restore(
        *(store.weights_path(run.id), plan.model, plan.settings, plan.protocol, split, refit),
        refit_of=plan.refit_of,
        event_weights=data.event_weights,
        read_as=data.read_as,
        origin=origin,
    )


def refitted(store: Store, run: Run, train: Callable[[Pool, list[Plan]], list[Run]]) -> Run:
    """The run's refit on every row, trained in this process unless the store has it."""
    _check_usable(run)
    store.keep([run.id])  # which the refit points to
    with Pool(store, [InlineWorker(store)]) as pool:
        return train(pool, [refit_plan(store, run)])[0]


def _check_usable(run: Run) -> None:
    if not run.finished:
        raise InputError(
            f"Run {run.id} has no model: it is {run.status}. {run.error or ''}".strip()
        )
    if reason := why_unusable(run):
        raise InputError(reason)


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
