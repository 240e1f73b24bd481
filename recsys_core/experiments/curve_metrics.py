"""What the charts can show for a leaderboard, and the levels to beat on them."""

from functools import lru_cache
from math import isclose

from recsys_core.evaluation.figures import LOSS_VERSION
from recsys_core.experiments.leaderboard import Leaderboard, curve_of
from recsys_core.splits.protocol import Protocol
from recsys_core.store.datasets import DatasetStore
from recsys_core.store.runs import Plan, Run
from recsys_core.store.store import Curve, Store

SAMPLED = "The curves use a sample of the validation rows, so the other figures differ a little."


def offered_metrics(board: Leaderboard) -> list[str]:
    """The default comes first. Those that an older run did not record come last."""
    offered, _ = _of_split(board.store.datasets, board.data.key, board.protocol)
    curves = (curve for entry in board.entries for curve in entry.curves)
    lasts = [curve[-1] for curve in curves if curve and board.metric in curve[-1]]
    return sorted(offered, key=lambda name: any(name not in point for point in lasts))


def references(board: Leaderboard, metric: str) -> dict[str, float]:
    """By name, whatever has a score but no curve: a rule, imported predictions, the baseline."""
    _, guesses = _of_split(board.store.datasets, board.data.key, board.protocol)
    found = dict([guesses[metric]] if metric in guesses else [])
    for entry in board.entries:
        if entry.runs[0].plan.is_imported and metric in (scores := entry.runs[0].result["valid"]):
            found[entry.label] = scores[metric]
    if (baseline := board.baseline) and all(run.id != baseline.id for run in board.runs):
        point = _best_point(board.store, baseline)
        if point.get(metric) is not None:
            found[f"Baseline: {baseline.label}"] = point[metric]
    return found


def with_common_loss(plan: Plan, curve: Curve) -> Curve:
    """Less the validation losses that were stored when each model measured its own.

    Those of a model that trained on its task's usual loss, row by row, are the common one.
    """
    task = plan.protocol.task
    is_usual = plan.settings.get("loss", task.losses[0]) == task.losses[0]
    if is_usual and not task.ranks and not plan.has_own_loss:
        return curve
    return [p if p.get("loss_version") == LOSS_VERSION else p | {"valid_loss": None} for p in curve]


def sample_note(board: Leaderboard) -> str:
    return SAMPLED if uses_a_sample(board) else ""


def uses_a_sample(board: Leaderboard) -> bool:
    runs = (run for run in (board.baseline, *board.runs) if run)
    return any(
        not isclose(point[board.metric], run.result["valid"][board.metric], abs_tol=1e-6)
        for run in runs
        if (point := _best_point(board.store, run))
    )


def _best_point(store: Store, run: Run) -> dict[str, float]:
    points = with_common_loss(run.plan, curve_of(store, run)) if run.finished else []
    return next((point for point in points if point["epoch"] == run.result["best_epoch"]), {})


@lru_cache(maxsize=16)
def _of_split(
    datasets: DatasetStore, dataset: str, protocol: Protocol
) -> tuple[list[str], dict[str, tuple[str, float]]]:
    split, task = datasets.split(dataset, protocol), protocol.task
    train, valid = split.train.ratings, split.valid.ratings
    value = task.worth_metrics[:1] if datasets.summary(dataset).has_prices else []
    return [*task.curve_metrics(train), *value], task.guesses(train, valid)
