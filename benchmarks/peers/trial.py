"""How every side is timed, ours too: the order, the stopwatch and the report. NumPy only."""

import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from benchmarks.peers.parts import Parts
from benchmarks.peers.validation import Catalogue, Pairs, judge

FEWEST_TIMED_SECONDS = 1.5  # or a fast side's rate would rest on a moment of the machine's load


class Finished(Exception):
    """Ends a run, even from within a library's callback."""


class Watch:
    """The clock of one run. It counts building and training, and stands still for validation."""

    def __init__(
        self, is_over: Callable[["Watch"], bool], judge: Callable[..., float] | None
    ) -> None:
        self.is_over, self.judge = is_over, judge
        self.seconds: list[float] = []
        self.values: list[float] = []
        self.parameters = self.rows = 0
        self.restart()

    def restart(self) -> None:
        self.spent, self.resumed = 0.0, time.perf_counter()

    def after_epoch(
        self,
        parameters: int,
        pairs: Pairs | None = None,
        catalogue: Catalogue | None = None,
        rows: int = 0,
    ) -> None:
        """Raises `Finished` after the last. `rows` is for an epoch that is cut short."""
        self.spent += time.perf_counter() - self.resumed
        self.seconds.append(self.spent)
        self.parameters, self.rows = parameters, rows
        if self.judge:
            self.values.append(self.judge(pairs, catalogue))
        if self.is_over(self):
            raise Finished
        self.resumed = time.perf_counter()


# Builds a new model from a seed, and trains it until the watch says that it is finished.
Fit = Callable[[int, Watch], None]


@dataclass
class Trial:
    """What one process measures: "rate", "start" or "goal"."""

    split_dir: str
    launched: float
    threads: int
    measure: str
    model: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    repeats: int = 3
    metric: str = ""
    goal: float = 0.0
    # A run that is short of its goal ends at any of these.
    most_epochs: int = 60
    most_seconds: float = 90.0
    patience: int = 4

    def __post_init__(self) -> None:
        self.parts = Parts(self.split_dir)

    def report(self, fit: Fit) -> dict[str, Any]:
        return {"rate": self._rate, "start": self._start, "goal": self._goal}[self.measure](fit)

    def _rate(self, fit: Fit) -> dict[str, Any]:
        """From the median epoch after the first."""

        def is_over(watch: Watch) -> bool:
            timed = watch.seconds[-1] - watch.seconds[0]
            return len(watch.seconds) > self.repeats and timed >= FEWEST_TIMED_SECONDS

        watch = _run(fit, 0, is_over)
        rate = (watch.rows or len(self.parts.train)) / np.median(np.diff(watch.seconds))
        return {"parameters": watch.parameters, "rows_per_second": float(rate)}

    def _start(self, fit: Fit) -> dict[str, Any]:
        """To the end of a first epoch: from the launch, and then for a second model."""
        _run(fit, 0)
        cold, warm = time.time() - self.launched, _run(fit, 1)
        return {"parameters": warm.parameters, "cold": cold, "warm": warm.seconds[0]}

    def _goal(self, fit: Fit) -> dict[str, Any]:
        """A run that falls short is reported at its best epoch."""
        _run(fit, 0)  # pays for compilation and first calls
        runs = []
        for seed in range(self.repeats):
            watch = _run(fit, seed, self._is_settled, lambda *s: judge(self.metric, self.parts, *s))
            margins = self._margins(watch)
            best = int(margins.argmax())
            run = {"seconds": watch.seconds[best], "value": watch.values[best]}
            runs.append(run | {"reached": bool(margins[best] >= 0), "curve": watch.values})
        return {"parameters": watch.parameters, "runs": runs}

    def _margins(self, watch: Watch) -> np.ndarray:
        margins = (np.array(watch.values) - self.goal) * (-1 if self.metric == "rmse" else 1)
        return np.nan_to_num(margins, nan=-np.inf)

    def _is_settled(self, watch: Watch) -> bool:
        margins = self._margins(watch)
        is_stale = len(margins) - 1 - margins.argmax() >= self.patience
        is_spent = len(margins) >= self.most_epochs or watch.spent >= self.most_seconds
        return bool(margins[-1] >= 0 or is_stale or is_spent)


def _run(
    fit: Fit,
    seed: int,
    is_over: Callable[[Watch], bool] = lambda _: True,
    judge: Callable[..., float] | None = None,
) -> Watch:
    watch = Watch(is_over, judge)
    with suppress(Finished):
        fit(seed, watch)
    return watch


def serve(prepare: Callable[[Trial], Fit]) -> None:
    """Take an order on standard input, and print the report as the last line."""
    trial = Trial(**json.load(sys.stdin))
    print("\n" + json.dumps(trial.report(prepare(trial))))
