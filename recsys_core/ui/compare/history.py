"""This browser's earlier trainings on this data and task."""

from statistics import fmean
from typing import Any
from urllib.parse import urlencode

from recsys_core.charts.markup import render
from recsys_core.knobs.changes import value_text
from recsys_core.store.runs import Run
from recsys_core.store.selections import Training
from recsys_core.ui.components import panel
from recsys_core.ui.session import Session
from recsys_core.ui.setup import LINK_SPECS, Setup

MOST_LISTED = 60


def history(session: Session) -> None:
    trainings = session.selection.history(session.trainings.arena)
    rows = [row for training in trainings[:MOST_LISTED] if (row := _row(session, training))]
    older, metric = len(trainings[MOST_LISTED:]), session.request.protocol.task.metric
    panel(render("history.html", rows=rows, older=older, metric=metric), "history")


def _row(session: Session, training: Training) -> dict[str, Any] | None:
    runs, shown = session.store.runs(training.runs), session.trainings
    if not runs:
        return None
    chosen = Setup(training.setup).values
    chosen.pop("models", None)
    parts = [f"{LINK_SPECS[name].label} {value_text(value)}" for name, value in chosen.items()]
    roles = {"now": shown.now, "before": shown.before}
    by_model = {run.plan.model: [r for r in runs if r.plan.model == run.plan.model] for run in runs}
    return {
        "title": (", ".join(parts) or "Defaults") if training.setup else runs[0].label,
        "role": next((r for r in roles if [p.id for p in roles[r]] == training.runs), ""),
        "results": [(model, _result(seeds)) for model, seeds in by_model.items()],
        "link": urlencode(training.setup),
        "has_model": not runs[0].plan.is_imported,
        "ids": [run.id for run in runs],
        "is_pinned": all(run.id in shown.pinned for run in runs),
    }


def _result(seeds: list[Run]) -> str:
    plan = seeds[0].plan
    metric = plan.protocol.task.metric
    scores = [run.result["valid"][metric] for run in seeds if metric in run.result.get("valid", ())]
    state = "diverged" if seeds[0].diverged else seeds[0].status
    figure = f"{fmean(scores):.4f}" if scores else state
    return f"{plan.label_parts[0]} {figure}"
