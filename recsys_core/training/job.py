"""Everything that decides a run's numbers, with each Auto resolved."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import psutil

from recsys_core.data.dataset import Summary
from recsys_core.data.problem import Problem
from recsys_core.errors import InputError
from recsys_core.files import readable_size
from recsys_core.models.base import Model, Size
from recsys_core.models.two_tower import TwoTower
from recsys_core.settings import SPECS, Settings

LOSSES = {
    "rating": ("squared", "cross-entropy"),
    "like": ("cross-entropy",),
    "ranking": ("cross-entropy", "bpr", "softmax"),
}
# Models are tuned with Adam. The other optimisers need steps of another size altogether.
OPTIMIZER_DEFAULTS: dict[str, dict[str, Any]] = {
    "adagrad": {"learning_rate": 0.05},
    "sgd": {"learning_rate": 0.1, "batch_size": 32},
}
STEPS_PER_EPOCH = 80
USABLE_MEMORY_SHARE = 0.7


@dataclass(frozen=True)
class Job:
    model: type[Model]
    settings: Settings
    problem: Problem
    device: str = "cpu"

    @classmethod
    def of(
        cls, model: type[Model], used: Mapping[str, Any], problem: Problem, device: str = "cpu"
    ) -> "Job":
        """From the settings that `resolve` gave, also after a trip through JSON."""
        values: dict[str, Any] = {"loss": LOSSES[problem.task][0]}
        values |= {name: tuple(v) if isinstance(v, list) else v for name, v in used.items()}
        return cls(model, Settings(**values), problem, device)


def resolve(
    model: type[Model], data: Summary, problem: Problem, chosen: Mapping[str, Any]
) -> dict[str, Any]:
    """The value of each setting that the model uses: as chosen, or its default for this data."""
    task = problem.task
    values = {"loss": LOSSES[task][0], **model.defaults, **model.task_defaults.get(task, {})}
    chosen = {name: value for name, value in chosen.items() if name in model.uses}
    if chosen.get("loss", values["loss"]) not in LOSSES[task]:
        raise InputError(
            f"loss must be {' or '.join(LOSSES[task])} for the {task} task; got {chosen['loss']!r}."
        )
    if model.forward is not TwoTower.forward:  # only separate towers score every pair in a batch
        for source in (values, chosen):
            if source.get("loss") == "softmax":
                source["loss"] = LOSSES[task][0]
    if task == "rating" and chosen.get("loss") == "cross-entropy":
        # Its gradients are about a twentieth of squared error's on standard scores.
        values["l2"] = values.get("l2", 0) / 20
    settings = Settings(**values | OPTIMIZER_DEFAULTS.get(chosen.get("optimizer", ""), {}) | chosen)
    draws_negatives = task == "ranking" and settings.loss != "softmax"
    if "batch_size" not in chosen and settings.optimizer != "sgd":
        rows = 0.8 * data.rows * (1 + settings.negatives * draws_negatives)
        largest = 256 if settings.loss == "softmax" else 8192
        size = 2 ** round(math.log2(max(1, rows / STEPS_PER_EPOCH)))
        settings = replace(settings, batch_size=min(max(size, 16), largest))
    if "features" in chosen:
        settings = replace(settings, features=feature_names(data, settings.features))
    used = model.uses - (set() if draws_negatives else {"negatives"})
    return {name: getattr(settings, name) for name in SPECS if name in used}


def feature_names(data: Summary, wanted: tuple[str, ...]) -> tuple[str, ...]:
    """`genres` stands for `item.genres`, and `all` for every feature."""
    found: set[str] = set()
    for name in map(str.casefold, wanted):
        matches = [
            feature
            for feature in data.features
            if name in ("all", feature.casefold(), feature.casefold().partition(".")[2])
        ]
        if not matches and name != "all":
            known = ", ".join(data.features) or "none"
            raise InputError(f"There is no feature called {name!r}. This data has: {known}.")
        found.update(matches)
    return tuple(feature for feature in data.features if feature in found)


def check_memory(model: type[Model], data: Summary, settings: Settings) -> None:
    id_rows = 2 * settings.bucket_size if settings.bucket_size else data.users + data.items
    size = Size(data.users, data.items, data.rows, id_rows, 2 + len(settings.features))
    needed = model.bytes_to_train(size, settings)
    usable = USABLE_MEMORY_SHARE * psutil.virtual_memory().total
    if needed > usable:
        advice = (
            "Use fewer factors, narrower layers, a smaller batch or a smaller bucket size."
            if "factors" in model.uses
            else f"It grows with the square of the {data.items:,} items: set a minimum of "
            "interactions per item when loading, or choose another model."
        )
        raise InputError(
            f"{model.title} would need about {readable_size(needed)} of memory, and "
            f"{readable_size(usable)} is usable here. {advice}"
        )
