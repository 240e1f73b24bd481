"""One configuration that `auto` tries: how it is doing, and what became of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from recsys_core.evaluation.imported_scores import TOO_GOOD
from recsys_core.experiments.doubts import doubt_about
from recsys_core.store.runs import Plan, Run
from recsys_core.store.store import Store
from recsys_core.tasks.metrics import direction

TREND_EPOCHS = 3
TRENDS_AHEAD = 3  # a run is given this many times its latest gain to catch the leader
MOST_NAMED = 6


class Outcome(Enum):
    WAITING = "waiting"
    RUNNING = "training"
    VALIDATED = "validated"
    DROPPED = "dropped early"
    NO_TIME = "no time"
    UNAVAILABLE = "unavailable"
    FAILED = "failed"


@dataclass(eq=False)
class Attempt:
    plan: Plan | None  # None if the model is unavailable
    label: str
    outcome: Outcome = Outcome.WAITING
    reason: str = ""
    is_rule: bool = False
    origin: "Attempt | None" = None  # the defaults that it is a tuning of
    settings: dict[str, Any] = field(default_factory=dict)  # as the search proposed them
    fair_seconds: float = 0  # for so long it trains however it does
    score: float | None = None  # on all validation rows
    points: list[float] = field(default_factory=list)  # each epoch's score on the curve
    run: Run | None = None
    doubt: str = ""  # why its score is too good to be true, if it is

    @property
    def model(self) -> str:
        return self.plan.model if self.plan else ""

    @property
    def ids(self) -> list[str]:
        return [self.plan.id] if self.plan else []

    @property
    def seconds(self) -> float:
        return self.run.worker_seconds if self.run else 0

    @property
    def seconds_to_finish(self) -> float:
        return self.run.result.get("seconds_to_finish", 0) if self.run else 0

    @property
    def refit_seconds(self) -> float:
        """What a refit would add, if it were to end now."""
        return self.seconds if self.plan and self.plan.protocol.refit else 0

    @property
    def merit(self) -> float:
        """Higher is better. One that is too good to be true has none."""
        return -math.inf if self.score is None or self.doubt else self._sign * self.score

    @property
    def best_point(self) -> float | None:
        return max(self.points, key=lambda point: self._sign * point, default=None)

    @property
    def has_trend(self) -> bool:
        return len(self.points) > 1

    def update(self, store: Store) -> None:
        assert self.plan
        runs, metric = store.runs(self.ids), self.plan.protocol.task.metric
        if not runs:
            self.outcome, self.reason = Outcome.FAILED, "Its run was deleted."
            return
        (self.run,), curve = runs, store.curve(self.plan.id)
        self.points = [point[metric] for point in curve if float(point["epoch"]).is_integer()]
        if "valid" in self.run.result:
            self.outcome, self.score = Outcome.VALIDATED, self.run.result["valid"][metric]
            self.doubt = doubt_about(self.run, store.datasets.summary(self.plan.dataset))
            if self.doubt:
                self.reason = f"{TOO_GOOD}: {self.doubt}."
        elif not self.run.active:
            self.outcome, self.reason = Outcome.FAILED, self.run.error or "Someone stopped it."

    def is_hopeless(self, leader: "Attempt", seconds_left: float) -> bool:
        """Once it has had its share of the time, it must be on course to catch the leader."""
        if not self.run or self.seconds < self.fair_seconds or self.run.progress >= 1:
            return False
        if not self.has_trend:  # too slow, unless it is nearly done
            is_near_end = (self.run.seconds_left or 0) < seconds_left / 4
            return not is_near_end and self.seconds > 2 * self.fair_seconds
        if leader.doubt:
            return False
        merits = [self._sign * point for point in self.points]
        gain = max(merits) - max(merits[: max(1, len(merits) - TREND_EPOCHS)])
        return max(merits) + TRENDS_AHEAD * gain < self._sign * (leader.best_point or 0)

    def record(self, metric: str) -> dict[str, Any]:
        return {
            "label": self.label,
            "outcome": self.outcome.value,
            f"valid_{metric}": self.score,
            "seconds": self.seconds,
            "reason": self.reason,
        }

    @property
    def _sign(self) -> int:
        return direction(self.plan.protocol.task.metric) if self.plan else 1


def summary_of(attempts: Sequence[Attempt], finalists: int) -> str:
    """What was tried, and what was not."""
    tried = [attempt for attempt in attempts if attempt.run and not attempt.is_rule]
    tuned = sum(attempt.origin is not None for attempt in tried)
    dropped = sum(attempt.outcome is Outcome.DROPPED for attempt in tried)
    sentences = [
        f"Tried on validation: {len(tried) - tuned} at their defaults and {tuned} tuned, of which "
        f"{dropped} dropped early. Finalists, which alone are tested: {finalists}."
    ]
    if not finalists and not all(attempt.is_rule for attempt in attempts):
        sentences = ["No model finished, so nothing is known of them."]
        if any(attempt.outcome is Outcome.NO_TIME for attempt in attempts):
            sentences = [
                "No model finished in the time, so nothing is known of them. Give it longer."
            ]
    untuned = [attempt for attempt in attempts if attempt.origin is None]
    if late := [attempt.label for attempt in untuned if attempt.outcome is Outcome.NO_TIME]:
        more = f", and {len(late) - MOST_NAMED} more" * (len(late) > MOST_NAMED)
        sentences.append(f"Skipped for lack of time: {'; '.join(late[:MOST_NAMED])}{more}.")
    sentences += [f"Skipped: {a.reason}" for a in untuned if a.outcome is Outcome.UNAVAILABLE]
    sentences += [f"{a.label} failed: {a.reason}" for a in untuned if a.outcome is Outcome.FAILED]
    return " ".join(sentences)
