"""Which runs are too good to be true, and why."""

from recsys_core.data.dataset import Summary
from recsys_core.evaluation.imported_scores import TOO_GOOD
from recsys_core.store.runs import Run
from recsys_core.text.phrases import with_and


def telltale_features_of(run: Run, data: Summary) -> list[str]:
    return sorted(set(run.plan.settings.get("features", ())) & set(data.telltale_features))


def doubt_about(run: Run, data: Summary) -> str:
    """The reason, as a clause. Empty for a run that can be trusted."""
    if names := telltale_features_of(run, data):
        if names[1:]:
            return f"the features {with_and(names)} give the answer away"
        return f"the feature {names[0]} gives the answer away"
    # Released stores hold this warning as text alone, so its first words must never change.
    if any(warning.startswith(TOO_GOOD) for warning in run.result.get("warnings", ())):
        return "the predictions seem to have been made from the held-out rows"
    return ""
