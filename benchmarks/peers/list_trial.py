"""How a side's top lists are timed, ours too. NumPy only."""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from benchmarks.peers.parts import Parts

LONE_USERS = 300


class Lister(NamedTuple):
    """Only `recommend` is timed. The other two translate ids to and from it."""

    recommend: Callable[[Any], Any]  # one user, or an array of them
    users: Callable[[np.ndarray], Any]
    items: Callable[[Any], np.ndarray]  # [users, k]


@dataclass
class ListTrial:
    split_dir: str
    launched: float
    threads: int
    factors: int
    k: int
    repeats: int
    blas_threads: int | None = None

    def __post_init__(self) -> None:
        self.parts = Parts(self.split_dir)

    def report(self, lister: Lister) -> dict[str, Any]:
        """Warm: the first call of each kind is not timed."""
        ids = np.unique(self.parts.train[:, 0])
        everyone = lister.users(ids)
        self._check(ids, lister.items(lister.recommend(everyone)))
        whole = [_seconds(lister.recommend, everyone) for _ in range(self.repeats)]
        lone = np.random.default_rng(0).permutation(everyone)[:LONE_USERS].tolist()
        lister.recommend(lone[0])
        each = [_seconds(lister.recommend, user) for user in lone]
        return {"users": len(ids), "everyone": median(whole), "one": median(each)}

    def _check(self, users: np.ndarray, items: np.ndarray) -> None:
        """A side that left some of the work undone would look fast."""
        if items.shape != (len(users), self.k):
            raise AssertionError(f"Expected {len(users)} lists of {self.k}; got {items.shape}.")
        width, train = max(self.parts.shape[1], items.max() + 1), self.parts.train
        if np.isin(users[:, None] * width + items, train[:, 0] * width + train[:, 1]).any():
            raise AssertionError("A list holds an item that its user has in training.")


def _seconds(work: Callable[[Any], Any], given: Any) -> float:
    started = time.perf_counter()
    work(given)
    return time.perf_counter() - started


def serve(prepare: Callable[[ListTrial], Lister]) -> None:
    """Take an order on standard input, and print the report as the last line."""
    trial = ListTrial(**json.load(sys.stdin))
    print("\n" + json.dumps(trial.report(prepare(trial))))
