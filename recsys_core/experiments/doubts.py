"""Which runs are too good to be true, and why."""

from recsys_core.data.dataset import Summary
from recsys_core.evaluation.imported_scores import TOO_GOOD
from recsys_core.store.runs import Run
from recsys_core.text.finding import Finding
from recsys_core.text.verdict import Doubt


def telltale_features_of(run: Run, data: Summary) -> list[str]:
    return sorted(set(run.plan.settings.get("features", ())) & set(data.telltale_features))


def doubt_about(run: Run, data: Summary) -> Finding | None:
    if names := telltale_features_of(run, data):
        return Doubt.LEAKS(names=names)
    # Released stores hold this warning as text alone, so its first words must never change.
    if any(warning.startswith(TOO_GOOD) for warning in run.result.get("warnings", ())):
        return Doubt.SAW_ANSWERS()
    return None
