"""What a model costs to serve: the time for one answer, and the size of its file.

It is measured when someone asks, and never stored: a time belongs to a machine and a moment.
"""

import platform
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import median
from typing import Any

import pandas as pd
import torch

from recsys_core.errors import ArenaError
from recsys_core.experiments.leaderboard import Entry, Leaderboard
from recsys_core.experiments.sample_users import LIST_LENGTH, draw_users
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.files import readable_size
from recsys_core.machine import cores
from recsys_core.serving.recommender import Recommender
from recsys_core.splits.split import Split
from recsys_core.store.runs import Run
from recsys_core.store.store import Store
from recsys_core.temporary import TemporaryFolder
from recsys_core.text.phrases import counted

WARM_UP_CALLS, FEWEST_CALLS, MOST_CALLS = 2, 5, 25
SECONDS_PER_MODEL = 0.5  # after which a slow model is spared further calls
SECONDS_TO_WAIT = 2.0  # for training to end
DISTURBED = "Training was under way, so the time may be too high. Measure again when it has ended."


@dataclass(frozen=True)
class Cost:
    run: str
    milliseconds: float | None = None
    file_bytes: int | None = None
    threads: int | None = None
    disturbed: bool = False  # by training
    missing: str = ""  # why there are no figures

    @property
    def time_text(self) -> str:
        if self.milliseconds is None:
            return "–"
        text = f"{self.milliseconds:,.{1 if self.milliseconds < 10 else 0}f} ms"
        return f"{text}*" if self.disturbed else text

    @property
    def size_text(self) -> str:
        return "–" if self.file_bytes is None else readable_size(self.file_bytes)

    @property
    def note(self) -> str:
        return self.missing or (DISTURBED if self.disturbed else "")


@dataclass(frozen=True)
class ServingCosts:
    """Of a leaderboard's lines, by their keys. It may lack some, or hold lines that have gone."""

    board: Leaderboard
    measured: dict[str, Cost]

    @classmethod
    def measure(cls, board: Leaderboard) -> "ServingCosts":
        """Each finished line's best seed, one after another."""
        deadline = time.monotonic() + SECONDS_TO_WAIT
        while _is_training(board.store) and time.monotonic() < deadline:
            time.sleep(0.05)
        best = ((line, line.best_seed(standing)) for line, standing in board.ranked() if standing)
        return cls(board, {line.key: _measure(board.store, run) for line, run in best})

    def of(self, entry: Entry) -> Cost:
        return self.measured.get(entry.key) or Cost(entry.ids[0], missing="Not measured.")

    @property
    def is_whole(self) -> bool:
        return all(entry.key in self.measured for entry in self.board.entries if entry.finished)

    @property
    def headers(self) -> list[str]:
        return [self.board.protocol.task.words.answer[0], "Model file"]

    @property
    def warnings(self) -> list[str]:
        is_disturbed = any(self.of(entry).disturbed for entry in self.board.entries)
        return [DISTURBED] if is_disturbed else []

    @property
    def method(self) -> str:
        """What was measured, and where."""
        threads = max((self.of(entry).threads or 0 for entry in self.board.entries), default=0)
        if not threads:
            return "None of these runs has a serving cost."
        words = self.board.protocol.task.words
        _, answer, asked = words.answer
        return (
            f"{self.headers[0]}: the median time to {answer} in Python, over up to {MOST_CALLS} "
            f"{asked}, with the model loaded and warm. Measured on the CPU of a "
            f"{platform.system()} {platform.machine()} machine with {counted(cores(), 'core')}, "
            f"with PyTorch on {counted(threads, 'thread')}. "
            f"{self.headers[1]}: the exported file, which holds {words.exported}."
        )

    @property
    def notes(self) -> list[str]:
        return [self.method, *(f"* {warning}" for warning in self.warnings)]

    def records(self) -> list[dict[str, Any]]:
        """In the leaderboard's order."""
        costs = ((entry, self.of(entry)) for entry, _ in self.board.ranked())
        return [
            {"id": cost.run, "model": entry.model, "label": entry.label}
            | {n: getattr(cost, n) for n in ("milliseconds", "file_bytes", "threads", "note")}
            for entry, cost in costs
        ]


def _measure(store: Store, run: Run) -> Cost:
    try:
        model = recommender_of(store, run)
        calls = _calls(model, store.datasets.split(run.plan.dataset, run.plan.protocol))
        disturbed = _is_training(store)
        with warnings.catch_warnings(action="ignore"):  # of lists that nobody will see
            milliseconds = 1000 * _median_seconds(calls)
        disturbed |= _is_training(store)
        with TemporaryFolder() as folder:
            model.save(path := folder / run.file_name)
            size = path.stat().st_size
    except ArenaError as error:
        return Cost(run.id, missing=str(error))
    return Cost(run.id, milliseconds, size, torch.get_num_threads(), disturbed)


def _calls(model: Recommender, split: Split) -> list[Callable[[], object]]:
    """The same for every model of a leaderboard."""
    catalogue = split.catalogue
    if users := draw_users(split, MOST_CALLS, seed=0):
        return [partial(model.recommend, user, LIST_LENGTH) for user in users]
    keys = pd.DataFrame(split.train.keys).sample(MOST_CALLS, replace=True, random_state=0)
    codes = ((field, keys[catalogue.key_column(field)]) for field in catalogue.features)
    rows = pd.DataFrame({field.column: [field.values[n] for n in own] for field, own in codes})
    return [partial(model.predict, rows.iloc[[n]]) for n in range(len(rows))]


def _median_seconds(calls: Sequence[Callable[[], object]]) -> float:
    for call in calls[-WARM_UP_CALLS:]:
        call()
    seconds: list[float] = []
    for call in calls:
        began = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - began)
        if len(seconds) >= FEWEST_CALLS and sum(seconds) > SECONDS_PER_MODEL:
            break
    return median(seconds)


def _is_training(store: Store) -> bool:
    """In any process, and also what is trained ahead of a knob's move, which no list shows."""
    store.recover()
    return store.running_count() > 0
