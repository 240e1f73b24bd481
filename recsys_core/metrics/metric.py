"""How a metric is declared. Each gives its value and every row's influence on it, for intervals."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

import numpy as np

Formula = TypeVar("Formula", bound=Callable[..., Any])


class Estimate(NamedTuple):
    value: float
    influence: np.ndarray  # per row, or per user: counting it twice would move the value by this


class Metric(NamedTuple):
    label: str
    help: str
    higher_is_better: bool = True
    is_share: bool = False  # and so reads best as a percentage
    least: float = 0.0
    most: float = 1.0  # of a share, or of one for which higher is better


METRICS: dict[str, tuple[Metric, Callable[..., Estimate | None]]] = {}


def metric(label: str, help: str, **more: Any) -> Callable[[Formula], Formula]:
    """Declares a function as the metric of its name. `more` are the other fields of `Metric`.

    It takes `Predicted` for ratings and likes, or `Lists` for ranking. It returns None where it is
    not defined.
    """

    def declare(formula: Formula) -> Formula:
        METRICS[formula.__name__] = Metric(label, help, **more), formula
        return formula

    return declare


def measure(names: Iterable[str], judged: Any) -> dict[str, Estimate]:
    found = {name: METRICS[name.partition("@")[0]][1](judged) for name in names}
    return {name: estimate for name, estimate in found.items() if estimate}


def describe(name: str) -> Metric:
    family, at, k = name.partition("@")
    about, _ = METRICS[family]
    label = about.label.format(k) if "{}" in about.label else about.label + at + k
    return about._replace(label=label)


def direction(name: str) -> int:
    """Multiply by this to make higher better."""
    return 1 if describe(name).higher_is_better else -1


def mean_of(values: np.ndarray) -> Estimate:
    mean = values.mean(dtype=np.float64)
    return Estimate(float(mean), (values - mean) / len(values))
