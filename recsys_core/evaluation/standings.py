"""Finished runs in order of validation score, with their test intervals and differences."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from recsys_core.evaluation.intervals import Interval, Measurement, gain_on
from recsys_core.evaluation.new_items import new_item_metric
from recsys_core.metrics import describe, direction
from recsys_core.tasks import Task
from recsys_core.text.finding import Finding

Gains = dict[str, int]  # by quoted metric: 1 if clearly better on test, -1 if clearly worse, else 0


@dataclass(frozen=True, eq=False)
class ScoredRun:
    """A finished run. Runs with one label are seeds of one configuration."""

    id: str
    label: str
    valid: dict[str, float]  # empty for predictions that have no validation rows
    test: dict[str, float]
    influence: dict[str, np.ndarray]
    train_seconds: float | None  # None for predictions, like the parameters
    parameters: int | None
    is_rule: bool = False  # a simple rule, and so no model
    doubt: Finding | None = None  # why its figures are too good to be true, if they are
    tried_new_items: bool = False  # whether or not it could score them. An older run did not


@dataclass(frozen=True)
class Standing:
    """A configuration, averaged over its seeds. Differences are of the first metric, on test."""

    ids: list[str]  # best on validation first
    label: str
    valid: dict[str, float]
    test: dict[str, Interval]
    from_leader: Interval | None  # this minus the leader; None for the leader, or with none
    from_baseline: Interval | None  # None for the baseline, and when there is none
    differences: dict[str, Interval]  # from the baseline, in each of the final metrics
    gains_on_leader: Gains  # empty where there is no difference, or the run is in doubt
    gains_on_baseline: Gains
    tied_with_leader: bool  # False for the leader itself
    beats_leader: bool
    beats_baseline: bool  # and every other simple rule
    trails_baseline: bool
    train_seconds: float | None
    parameters: int | None
    is_rule: bool
    doubt: Finding | None

    @property
    def can_lead(self) -> bool:
        """Choosing by test figures would leave nothing to judge the choice by."""
        return bool(self.valid) and not self.doubt


def rank(
    scored_runs: Sequence[ScoredRun],
    baseline: ScoredRun | None,
    task: Task,
    other_rules: Sequence[ScoredRun] = (),
) -> list[Standing]:
    """To beat the baseline, a run has to beat the other simple rules too.

    Or it could win merely because validation chose the wrong rule. Runs in doubt come last, and
    change nothing for the others.
    """
    metric, groups = task.metric, _seeds_by_label(scored_runs, task.metric)
    trusted = [seeds for seeds in groups if not _doubt(seeds)]
    leader = trusted[0] if trusted and trusted[0][0].valid else None
    reference = None
    if baseline:
        of_run = {seed.id: seeds for seeds in groups for seed in seeds}
        reference = of_run.get(baseline.id, [baseline])
    rivals, challengers = len(trusted) - 1, sum(seeds is not reference for seeds in trusted)

    standings = []
    for seeds in groups:
        from_leader, on_leader = _compare(seeds, leader, task, rivals)
        from_baseline, on_baseline = _compare(seeds, reference, task, challengers)
        on_rules = (_compare(seeds, [rule], task, challengers)[1] for rule in other_rules)
        beats_all = on_baseline.get(metric) == 1 and all(each[metric] == 1 for each in on_rules)
        # Seeds that were trained by different releases may not have the same metrics.
        names = [*task.metrics, *task.final_metrics, new_item_metric(task)]
        names = [name for name in names if all(name in seed.test for seed in seeds)]
        validated = [name for name in seeds[0].valid if all(name in seed.valid for seed in seeds)]
        seconds = [seed.train_seconds for seed in seeds if seed.train_seconds is not None]
        standings.append(
            Standing(
                ids=[seed.id for seed in seeds],
                label=seeds[0].label,
                valid={name: fmean(seed.valid[name] for seed in seeds) for name in validated},
                test={name: _possible(measurement(seeds, name).interval(), name) for name in names},
                from_leader=from_leader,
                from_baseline=from_baseline,
                differences=_differences(seeds, reference, task.final_metrics),
                gains_on_leader=on_leader,
                gains_on_baseline=on_baseline,
                tied_with_leader=on_leader.get(metric) == 0,
                beats_leader=on_leader.get(metric) == 1,
                beats_baseline=beats_all,
                trails_baseline=on_baseline.get(metric) == -1,
                train_seconds=fmean(seconds) if seconds else None,
                parameters=seeds[0].parameters,
                is_rule=seeds[0].is_rule or seeds is reference,
                doubt=_doubt(seeds),
            )
        )
    return standings


def _compare(
    own: list[ScoredRun], other: list[ScoredRun] | None, task: Task, comparisons: int
) -> tuple[Interval | None, Gains]:
    if other is None or other is own:
        return None, {}
    gap = (measurement(own, task.metric) - measurement(other, task.metric)).interval(comparisons)
    if _doubt(own):
        return gap, {}
    return gap, {
        name: gain_on(measurement(own, name), measurement(other, name), task, comparisons, name)
        for name in task.quoted_metrics
    }


def _differences(
    own: list[ScoredRun], other: list[ScoredRun] | None, metrics: list[str]
) -> dict[str, Interval]:
    """They choose nothing, so they are not widened for the number of runs."""
    if other is None or other is own:
        return {}
    return {
        name: (measurement(own, name) - measurement(other, name)).interval()
        for name in metrics
        if all(name in seed.test for seed in (*own, *other))
    }


def _seeds_by_label(scored_runs: Sequence[ScoredRun], metric: str) -> list[list[ScoredRun]]:
    """Best first, both within a configuration and among them. Ties keep the order given."""

    def shortfall(*runs: ScoredRun) -> tuple[bool, bool, float]:
        mean = -direction(metric) * fmean(run.valid.get(metric, math.nan) for run in runs)
        return bool(_doubt(runs)), not runs[0].valid, math.inf if math.isnan(mean) else mean

    groups: dict[str, list[ScoredRun]] = {}
    for scored_run in scored_runs:
        groups.setdefault(scored_run.label, []).append(scored_run)
    in_order = [sorted(seeds, key=shortfall) for seeds in groups.values()]
    return sorted(in_order, key=lambda seeds: shortfall(*seeds))


def _doubt(seeds: Sequence[ScoredRun]) -> Finding | None:
    return next((seed.doubt for seed in seeds if seed.doubt), None)


def measurement(seeds: Sequence[ScoredRun], metric: str) -> Measurement:
    values = [seed.test[metric] for seed in seeds]
    return Measurement.of_seeds(values, [seed.influence[metric] for seed in seeds])


def _possible(interval: Interval, metric: str) -> Interval:
    """Within the metric's range."""
    if math.isinf(interval.high):  # one user gives no interval
        return interval
    about = describe(metric)
    most = about.most if about.higher_is_better or about.is_share else math.inf
    return Interval(interval.value, max(interval.low, about.least), min(interval.high, most))
