"""One configuration that a search tries: how it is doing, and what became of it."""

import math
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Self

from recsys_core.metrics import direction
from recsys_core.search.time_estimates import Guess
from recsys_core.store.runs import TRIAL, Plan, Run
from recsys_core.store.store import Store
from recsys_core.text.finding import Finding
from recsys_core.text.search import TrialReason


class Outcome(Enum):
    WAITING = "waiting"
    RUNNING = "training"
    VALIDATED = "validated"
    DROPPED = "dropped early"
    NO_TIME = "no time"
    UNAVAILABLE = "unavailable"
    FAILED = "failed"


@dataclass(eq=False)
class Trial:
    id: str = ""  # of its run
    settings: dict[str, Any] = field(default_factory=dict)  # as proposed; empty for the defaults
    outcome: Outcome = Outcome.WAITING
    score: float | None = None  # on all validation rows
    points: list[float] = field(default_factory=list)  # each epoch's score on the curve
    seconds: float = 0
    training_seconds: float = 0  # those of them that a refit would take again
    label: str = ""
    reason: Finding | None = None
    plan: Plan | None = None  # None if it cannot be trained here, or is of an earlier search
    run: Run | None = None
    temporary: int = 0  # as its run is stored
    origin: "Trial | None" = None  # the defaults that it is a tuning of
    guess: Guess = field(default_factory=Guess)  # of its seconds, before it starts
    pace: float = 1  # how many times their guess the trials before it took
    fair_seconds: float = 0  # for so long it trains however it does
    is_final: bool = False  # a finalist's test, which someone is waiting to see

    @classmethod
    def of(cls, plan: Plan, **more: Any) -> Self:
        return cls(plan.id, label=plan.label, plan=plan, **more)

    @property
    def is_rule(self) -> bool:
        return bool(self.plan and self.plan.is_baseline)

    @property
    def is_doubted(self) -> bool:
        return bool(self.reason and self.reason.kind is TrialReason.TOO_GOOD)

    @property
    def expected_seconds(self) -> float:
        return self.pace * self.guess.to_validate

    @property
    def seconds_to_finish(self) -> float:
        return self.run.result.get("seconds_to_finish", 0) if self.run else 0

    @property
    def sign(self) -> int:
        return direction(self.plan.protocol.task.metric) if self.plan else 1

    @property
    def merit(self) -> float:
        """Higher is better. One that is too good to be true has none."""
        return -math.inf if self.score is None or self.is_doubted else self.sign * self.score

    @property
    def best_point(self) -> float | None:
        return max(self.points, key=lambda point: self.sign * point, default=None)

    def update(self, run: Run | None, store: Store) -> None:
        if run is None:
            self.outcome, self.reason = Outcome.FAILED, TrialReason.DELETED()
            return
        metric = run.plan.protocol.task.metric
        if run != self.run:
            curve = store.curve(run.id)
            epochs = [point for point in curve if float(point["epoch"]).is_integer()]
            self.points = [point[metric] for point in epochs]
            best = max(epochs, key=lambda point: self.sign * point[metric], default=None)
            self.training_seconds = (best or curve[-1])["seconds"] if curve else 0
        self.run, self.seconds = run, run.worker_seconds
        if run.finished or (self.temporary == TRIAL and "valid" in run.result):
            self.outcome, self.score = Outcome.VALIDATED, run.result["valid"][metric]
        elif not run.active:
            self.outcome = Outcome.FAILED
            self.reason = TrialReason.ERROR(error=run.error) if run.error else TrialReason.STOPPED()
