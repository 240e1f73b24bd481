"""What an evaluator gives."""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import numpy as np

from recsys_core.metrics import Estimate
from recsys_core.metrics.purchases import Totals
from recsys_core.scoring.lists import Entries

T = TypeVar("T")
USER_GROUPS = 1000
# Stored with each point of a curve. In a point without it, `valid_loss` is the model's own loss.
LOSS_VERSION = 2
VALID = "valid/"  # before a metric's name, in a run's stored influences
VALUE_BY_USER = "value by user"  # among them too
PURCHASES = "purchases"  # in a run's result: the test's `Totals`


@dataclass(frozen=True)
class Evaluation:
    values: dict[str, float]
    influence: dict[str, np.ndarray]  # per group of users, in the same groups for every model
    outcomes: np.ndarray  # per row: the prediction, or the chance of being in the top k
    flat: bool = False  # every score was the same
    loss: float | None = None  # if it was asked for. The same measure for every model of a task
    curve_values: dict[str, float] = field(default_factory=dict)  # drawn, but never judged by
    lists: Entries | None = None  # of a curve's point, which leaves some figures out
    list_lengths: np.ndarray | None = None  # per query, where lists are judged
    totals: Totals | None = None  # of the purchases that the lists were judged by
    value_by_user: np.ndarray | None = None  # of those that they anticipated
    looks: dict[str, Any] = field(default_factory=dict)  # of the test lists, as a result holds it

    @classmethod
    def of(cls, estimates: dict[str, Estimate], groups: np.ndarray, **more: Any) -> Self:
        present = np.bincount(groups) > 0
        values = {name: e.value for name, e in estimates.items()}
        sums = {name: np.bincount(groups, e.influence)[present] for name, e in estimates.items()}
        return cls(values, sums, **more)

    def to_stored(self) -> dict[str, Any]:
        """The figures alone, as JSON can hold them."""
        influence = {name: each.tolist() for name, each in self.influence.items()}
        return {"values": self.values, "influence": influence}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        influence = {name: np.array(each) for name, each in stored["influence"].items()}
        return cls(stored["values"], influence, np.zeros(0))


Steps = Generator[float, None, Evaluation]  # yields the share that is done


def stored_figures(
    valid: Evaluation | None, test: Evaluation
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """What a run's result and its influences hold of these, whether it was trained or imported."""
    result: dict[str, Any] = {"valid": valid.values if valid else {}, "test": test.values}
    on_valid = valid.influence if valid else {}
    influence = test.influence | {VALID + name: each for name, each in on_valid.items()}
    if test.totals:
        result[PURCHASES] = test.totals._asdict()
    if test.value_by_user is not None:
        influence[VALUE_BY_USER] = test.value_by_user
    return result | test.looks, influence


def user_groups(users: np.ndarray) -> np.ndarray:
    """One group per user, or several users to a group where there are very many."""
    return (np.bincount(users) > 0).cumsum()[users] % USER_GROUPS


def finished(steps: Generator[float, None, T]) -> T:
    """What the steps end with, for a caller that shows no progress."""
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value
