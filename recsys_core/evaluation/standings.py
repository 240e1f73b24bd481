"""Finished runs in order of validation score, with their test intervals and differences."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from recsys_core.evaluation.intervals import Interval, Measurement
from recsys_core.tasks.metrics import describe, direction

FEWEST_USERS = 10  # with fewer, no difference is called clear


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


@dataclass(frozen=True)
class Standing:
    """A configuration, averaged over its seeds. Differences are of the first metric, on test."""

    ids: list[str]  # best on validation first
    label: str
    valid: dict[str, float]
    test: dict[str, Interval]
    from_leader: Interval | None  # this minus the leader; None for the leader, or with none
    from_baseline: Interval | None  # None for the baseline, and when there is none
    tied_with_leader: bool  # False for the leader itself
    beats_baseline: bool
    train_seconds: float | None
    parameters: int | None

    @property
    def can_lead(self) -> bool:
        """Choosing by test figures would leave nothing to judge the choice by."""
        return bool(self.valid)


def rank(
    scored_runs: Sequence[ScoredRun],
    baseline: ScoredRun | None,
    metrics: Sequence[str],
    other_rules: Sequence[ScoredRun] = (),
) -> list[Standing]:
    """To beat the baseline, a run has to beat the other simple rules too.

    Or it could win merely because validation chose the wrong rule.
    """
    metric = metrics[0]
    rules = [_measure([rule], metric) for rule in other_rules]
    groups = _seeds_by_label(scored_runs, metric)
    measured = [_measure(seeds, metric) for seeds in groups]
    leader, reference = measured[0] if groups[0][0].valid else None, None
    if baseline:
        own = (n for n, seeds in enumerate(groups) if _holds(seeds, baseline))
        place = next(own, None)
        reference = _measure([baseline], metric) if place is None else measured[place]
    challengers = sum(each is not reference for each in measured)
    enough_users = len(measured[0].influence) >= FEWEST_USERS

    def gap(one: Measurement, other: Measurement | None, comparisons: int) -> Interval | None:
        return None if other is None or other is one else (one - other).interval(comparisons)

    def lead(difference: Interval) -> int:
        return direction(metric) * difference.sign * enough_users

    standings = []
    for seeds, own_figure in zip(groups, measured, strict=True):
        from_leader = gap(own_figure, leader, len(groups) - 1)
        from_baseline = gap(own_figure, reference, challengers)
        beats_rules = all(lead((own_figure - rule).interval(challengers)) > 0 for rule in rules)
        # Seeds that were trained by different releases may not have the same metrics.
        names = [name for name in metrics if all(name in seed.test for seed in seeds)]
        validated = [name for name in seeds[0].valid if all(name in seed.valid for seed in seeds)]
        seconds = [seed.train_seconds for seed in seeds if seed.train_seconds is not None]
        standings.append(
            Standing(
                ids=[seed.id for seed in seeds],
                label=seeds[0].label,
                valid={name: fmean(seed.valid[name] for seed in seeds) for name in validated},
                test={name: _possible(_measure(seeds, name).interval(), name) for name in names},
                from_leader=from_leader,
                from_baseline=from_baseline,
                tied_with_leader=from_leader is not None and lead(from_leader) == 0,
                beats_baseline=from_baseline is not None
                and lead(from_baseline) > 0
                and beats_rules,
                train_seconds=fmean(seconds) if seconds else None,
                parameters=seeds[0].parameters,
            )
        )
    return standings


def _seeds_by_label(scored_runs: Sequence[ScoredRun], metric: str) -> list[list[ScoredRun]]:
    """Best first, both within a configuration and among them. Ties keep the order given."""

    def shortfall(*runs: ScoredRun) -> tuple[bool, float]:
        mean = -direction(metric) * fmean(run.valid.get(metric, math.nan) for run in runs)
        return not runs[0].valid, math.inf if math.isnan(mean) else mean

    groups: dict[str, list[ScoredRun]] = {}
    for scored_run in scored_runs:
        groups.setdefault(scored_run.label, []).append(scored_run)
    in_order = [sorted(seeds, key=shortfall) for seeds in groups.values()]
    return sorted(in_order, key=lambda seeds: shortfall(*seeds))


def _holds(seeds: list[ScoredRun], run: ScoredRun) -> bool:
    return any(seed.id == run.id for seed in seeds)


def _measure(seeds: Sequence[ScoredRun], metric: str) -> Measurement:
    values = [seed.test[metric] for seed in seeds]
    return Measurement.of_seeds(values, [seed.influence[metric] for seed in seeds])


def _possible(interval: Interval, metric: str) -> Interval:
    """No metric is negative, and those for which higher is better have a top."""
    if math.isinf(interval.high):  # one user gives no interval
        return interval
    most = describe(metric).most if describe(metric).higher_is_better else math.inf
    return Interval(interval.value, max(interval.low, 0.0), min(interval.high, most))
