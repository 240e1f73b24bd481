"""What the peers' scripts share: the order, the data, the metrics and the report. NumPy only."""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

LIKE_FROM = 4
PATIENCE = 4
# Scores for equally long arrays of user and item ids.
Scorer = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass
class Trial:
    """Train until the test `metric` reaches `goal`, or for `epochs` if there is no metric."""

    split_dir: str
    launched: float
    threads: int
    seed: int = 0
    model: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    epochs: int = 60
    metric: str | None = None
    goal: float = 0.0

    def __post_init__(self) -> None:
        self.parts = {name: self._read(name) for name in ("train", "valid", "test")}
        self.train, self.test = self.parts["train"], self.parts["test"]
        highest = np.concatenate(list(self.parts.values())).max(0)
        self.user_count, self.item_count = int(highest[0]) + 1, int(highest[1]) + 1
        self.seconds: list[float] = []
        self.values: list[float] = []
        self.first_epoch_at = 0.0

    @classmethod
    def from_stdin(cls) -> "Trial":
        return cls(**json.load(sys.stdin))

    def _read(self, part: str) -> np.ndarray:
        """User, item and rating, which are whole numbers in MovieLens-100K."""
        path = Path(self.split_dir) / f"{part}.csv"
        return np.loadtxt(path, int, delimiter=",", skiprows=1, usecols=range(3))

    def is_over_after(self, seconds: float, scorer: Scorer) -> bool:
        """Note the training time so far and the quality it has bought."""
        self.first_epoch_at = self.first_epoch_at or time.time()
        self.seconds.append(seconds)
        if self.metric:
            self.values.append(self._measure(scorer))
            if self._margins()[-1] >= 0:
                return True
        return len(self.seconds) >= self.epochs

    @property
    def is_past_its_best(self) -> bool:
        return bool(self.values) and len(self.values) - 1 - self._margins().argmax() >= PATIENCE

    def _margins(self) -> np.ndarray:
        return (np.array(self.values) - self.goal) * (-1 if self.metric == "rmse" else 1)

    def report(self) -> None:
        """A peer that never reaches the goal is charged only the time to its best figure."""
        found: dict[str, Any] = {"start_seconds": self.first_epoch_at - self.launched}
        if self.metric:
            best = int(self._margins().argmax())
            found |= {"seconds": self.seconds[best], "value": self.values[best]}
            found |= {"epochs": best + 1, "reached": bool(self._margins()[best] >= 0)}
        elif len(self.seconds) > 1:
            found["rows_per_second"] = len(self.train) / np.median(np.diff(self.seconds))
        print("\n" + json.dumps(found))

    def _measure(self, scorer: Scorer) -> float:
        if self.metric == "ndcg@10":
            return self._ndcg(scorer)
        users, items, ratings = self.test.T
        scores = np.asarray(scorer(users, items), float).ravel()
        if self.metric == "rmse":
            return float(np.sqrt(np.mean(np.square(scores.clip(1, 5) - ratings))))
        _, level, sizes = np.unique(scores, return_inverse=True, return_counts=True)
        ranks, liked = (sizes.cumsum() - (sizes - 1) / 2)[level], ratings >= LIKE_FROM
        return float((ranks[liked].mean() - (liked.sum() + 1) / 2) / (~liked).sum())

    def _ndcg(self, scorer: Scorer) -> float:
        catalogue = np.unique(self.train[:, 1])
        earlier = np.concatenate([self.train, self.parts["valid"]])
        discounts, figures = 1 / np.log2(np.arange(10) + 2), []
        for user in np.unique(self.test[:, 0]):
            candidates = np.setdiff1d(catalogue, earlier[earlier[:, 0] == user, 1])
            wanted = self.test[self.test[:, 0] == user, 1]
            scores = scorer(np.full(len(candidates), user), candidates)
            listed = candidates[np.argsort(-scores)[:10]]
            figures.append(
                discounts[np.isin(listed, wanted)].sum() / discounts[: len(wanted)].sum()
            )
        return float(np.mean(figures))
