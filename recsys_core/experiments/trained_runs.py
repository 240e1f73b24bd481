"""From a finished run to its model."""

from recsys_core.errors import InputError
from recsys_core.models.lesson_models import LESSON_MODELS
from recsys_core.models.registry import MODELS, not_loaded
from recsys_core.models.versions import version_of
from recsys_core.serving.recommender import Recommender, restore
from recsys_core.store.runs import Run
from recsys_core.store.store import Store


def why_unusable(run: Run) -> str | None:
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
    if not run.finished:
        raise InputError(
            f"Run {run.id} has no model: it is {run.status}. {run.error or ''}".strip()
        )
    if reason := why_unusable(run):
        raise InputError(reason)
    plan = run.plan
    split = store.datasets.split(plan.dataset, plan.protocol)
    return restore(store.weights_path(run.id), plan.model, plan.settings, plan.protocol, split)
