"""Which model is best, and how sure that is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from recsys_core.data.problem import Problem
from recsys_core.evaluation.intervals import Interval
from recsys_core.evaluation.metrics import metric_names
from recsys_core.evaluation.standings import Contender, Standing, rank
from recsys_core.evaluation.wording import Narrator

__all__ = ["Contender", "Interval", "Standing", "Verdict", "judge"]


@dataclass(frozen=True)
class Verdict:
    """`best` is the id of the run that leads on validation; `text` says how far to trust it."""

    best: str | None
    tied_with: list[str]
    text: str
    standings: list[Standing] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {"best": self.best, "tied_with": self.tied_with, "text": self.text}

    def __str__(self) -> str:
        return self.text


def judge(contenders: Sequence[Contender], baseline: Contender | None, problem: Problem) -> Verdict:
    """Validation chooses the leader and test judges it. The baseline may be a contender too."""
    if not contenders:
        return Verdict(None, [], "No run has finished yet.", [])
    metrics = metric_names(problem)
    standings = rank(contenders, baseline, metrics)
    users = len(contenders[0].influence[metrics[0]])
    tied = [run for standing in standings if standing.tied_with_leader for run in standing.ids]
    text = Narrator(standings, baseline, problem, users).text()
    return Verdict(standings[0].ids[0], tied, text, standings)
