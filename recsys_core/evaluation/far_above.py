"""Whether outside predictions do so much better than all else that they must have seen the answers.

An honest model can get several times the NDCG of popularity, where both are small. So a lead counts
as a share of the gap to a perfect score, and as a ratio only beside a model that is hard to beat.
"""

from collections.abc import Sequence

from recsys_core.evaluation.figures import VALID
from recsys_core.evaluation.intervals import FEWEST_USERS, Measurement
from recsys_core.evaluation.standings import ScoredRun
from recsys_core.metrics import describe, direction
from recsys_core.splits.protocol import Protocol
from recsys_core.text.finding import Finding
from recsys_core.text.verdict import Doubt

# docs/reference/predictions.md has what honest and leaked runs reach.
GAP_BESIDE_RULES, GAP_BESIDE_MODELS, TIMES_A_YARDSTICK = 1 / 2, 1 / 3, 2


def far_above(
    own: ScoredRun, trusted: Sequence[ScoredRun], protocol: Protocol, has_yardstick: bool
) -> Finding | None:
    """`has_yardstick`: one of the task's is among the trusted runs, with its default settings."""
    task, has_model = protocol.task, not all(run.is_rule for run in trusted)
    if task.sampled and not has_model:  # among a few drawn items, any model gets far
        return None
    share = GAP_BESIDE_MODELS if has_model else GAP_BESIDE_RULES
    # A model of sequences can do several times as well at the very next item.
    by_ratio = has_yardstick and protocol.split != "leave-last-out"
    metric, sign = task.metric, direction(task.metric)
    for part in "test", "validation":  # which chooses the leader
        mine = _measured(own, metric, part)
        others = [(found, run) for run in trusted if (found := _measured(run, metric, part))]
        if not mine or not others or len(mine.influence) < FEWEST_USERS:
            continue
        best, run = max(others, key=lambda each: sign * each[0].value)
        # An error is a root, and the share is of its square.
        believable = share * (1 - best.value) if sign > 0 else (1 - (1 - share) ** 0.5) * best.value
        if by_ratio:
            believable = min(believable, (TIMES_A_YARDSTICK - 1) * best.value)
        _, *ends = (mine - best).interval()
        if min(sign * end for end in ends) > believable:
            figures = {"own": mine.value, "theirs": best.value, "run": run.label}
            return Doubt.FAR_ABOVE(part=part, metric=describe(metric).label, **figures)
    return None


def _measured(run: ScoredRun, metric: str, part: str) -> Measurement | None:
    """Runs of the first release kept no influences on validation."""
    values, name = (run.test, metric) if part == "test" else (run.valid, VALID + metric)
    if metric not in values or name not in run.influence:
        return None
    return Measurement.of_seeds([values[metric]], [run.influence[name]])
