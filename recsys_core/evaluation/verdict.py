"""Which model is best, and how sure that is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from recsys_core.evaluation.standings import ScoredRun, Standing, rank
from recsys_core.evaluation.verdict_text import VerdictText, unusable_baseline
from recsys_core.splits.protocol import Protocol


@dataclass(frozen=True)
class Verdict:
    """`best` is the id of the run that leads on validation; `text` says how far to trust it.

    A run that is too good to be true is never `best`.
    """

    best: str | None
    tied_with: list[str]
    text: str
    standings: list[Standing] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {"best": self.best, "tied_with": self.tied_with, "text": self.text}

    def __str__(self) -> str:
        return self.text


def judge(
    scored_runs: Sequence[ScoredRun],
    baseline: ScoredRun | None,
    protocol: Protocol,
    other_rules: Sequence[ScoredRun] = (),
    average: ScoredRun | None = None,
) -> Verdict:
    """Validation chooses the leader and test judges it. The baseline may be a contender too."""
    if not scored_runs:
        return Verdict(None, [], "No run has finished yet.", [])
    remarks = []
    if baseline and baseline.doubt:  # every honest run would look worse than it
        remarks.append(unusable_baseline(baseline))
        baseline, other_rules = None, ()
    to_beat = [*other_rules, average] if average else other_rules
    standings = rank(scored_runs, baseline, protocol.task, to_beat)
    users = len(scored_runs[0].influence[protocol.task.metric])
    tied = [run for standing in standings if standing.tied_with_leader for run in standing.ids]
    trusted = [standing for standing in standings if not standing.doubt]
    doubted = [standing for standing in standings if standing.doubt]
    found = VerdictText(trusted, doubted, baseline, protocol, users, len(other_rules))
    text = " ".join([found.text(), *remarks])
    best = standings[0].ids[0] if standings[0].can_lead else None
    return Verdict(best, tied, text, standings)
