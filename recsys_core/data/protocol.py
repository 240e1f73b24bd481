"""What is predicted, and on which split. Only runs under one protocol are ever compared."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from recsys_core.data.dataset import Summary
from recsys_core.errors import InputError
from recsys_core.settings import Spec, parse_settings, setting, specs_of
from recsys_core.tasks import TASKS, TASKS_BY_VALUE_KIND, Task

SPLITS = {
    "random": "random 80/10/10 split",
    "per-user": "80/10/10 split within each user",
    "leave-last-out": "each user's last two interactions held out",
    "time": "split at a moment in time",
    "given": "given validation and test files",
}
SEEDED_SPLITS = ("random", "per-user")
WHY_NOT = {
    "binary": "its values are only yes and no",
    "counts": "its values are counts, not ratings",
    "none": "it has no ratings, or they are all the same",
}
# Raise this when the same options would hold out other rows. Older runs keep their stored split.
SPLIT_VERSION = 1


@dataclass(frozen=True)
class Protocol:
    task: Task
    # fmt: off
    split: str = setting(
        "random", "Split", "How rows are divided into training, validation and test.", "choice",
        choices=tuple(SPLITS))
    split_seed: int = setting(
        0, "Split seed", "Fixes which rows a random split holds out.", "whole", 0, 2**31 - 1)
    cutoff: str | None = setting(
        None, "Cut-off", "For the time split: rows from this date (2024-03-01) on are held out. "
        "By default the last fifth is.", "text")
    # fmt: on
    split_version: int = SPLIT_VERSION

    @classmethod
    def from_options(cls, data: Summary, options: Mapping[str, Any]) -> Self:
        """Check the options against the data. Those that cannot matter are left out."""
        chosen = parse_settings(options, PROTOCOL_SPECS)
        tasks = [task.key for task in TASKS_BY_VALUE_KIND[data.value_kind]]
        splits = possible_splits(data)
        key, split = chosen.get("task", tasks[0]), chosen.get("split", splits[0])
        if key not in tasks:
            why = WHY_NOT[data.value_kind]
            raise InputError(f"The {key} task does not suit this data: {why}.", "task", tasks)
        if split not in splits:
            why = "validation and test files" if split == "given" else "a time column"
            why = "data without its own test file" if data.has_given_split else why
            raise InputError(f"The {split} split needs {why}.", "split", splits)
        cutoff = _cutoff(chosen["cutoff"], split) if chosen.get("cutoff") else None
        task = TASKS[key](**{name: chosen[name] for name in TASKS[key].options if name in chosen})
        seed = chosen.get("split_seed", 0) if split in SEEDED_SPLITS else 0
        return cls(task.for_data(data), split, seed, cutoff)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        task = TASKS[stored["task"]](**{name: stored[name] for name in specs_of(Task)})
        split = {name: stored[name] for name in specs_of(cls)}
        return cls(task, **split, split_version=stored.get("split_version", 1))

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | vars(self.task) | {"task": self.task.key}

    @property
    def options(self) -> dict[str, Any]:
        """The fewest that give this protocol again."""
        usual = Protocol(type(self.task)(), "given" if self.split == "given" else "random")
        own, usual_options = self.to_dict(), usual.to_dict() | {"task": None}
        return {name: own[name] for name in PROTOCOL_SPECS if own[name] != usual_options[name]}

    def uses(self, option: str) -> bool:
        if option == "split_seed":
            return self.split in SEEDED_SPLITS
        return option in self.task.options or option not in specs_of(Task)

    @property
    def description(self) -> str:
        """The words that stand beside every result."""
        split = SPLITS.get(self.split, "every row used for training")
        if self.cutoff:
            split += f" ({self.cutoff})"
        if self.split_seed:
            split += f" (seed {self.split_seed})"
        return ", ".join(filter(None, [split, self.task.description]))


TASK_HELP = "Predict the rating, predict a like, or rank the catalogue."
PROTOCOL_SPECS = {"task": Spec("Task", TASK_HELP, "choice", choices=tuple(TASKS))}
PROTOCOL_SPECS |= specs_of(Task) | specs_of(Protocol)


def possible_splits(data: Summary) -> list[str]:
    if data.has_given_split:
        return ["given"]
    return [*SEEDED_SPLITS, *(["leave-last-out", "time"] if data.has_time else [])]


def _cutoff(value: str, split: str) -> str:
    if split != "time":
        raise InputError("A cut-off date belongs to the time split.", "split", ["time"])
    moment = pd.to_datetime(value, format="ISO8601", utc=True, errors="coerce")
    if pd.isna(moment):
        raise InputError(f"cutoff must be a date written as 2024-03-01; got {value!r}.")
    if not 1900 <= moment.year < 2200:
        raise InputError(f"cutoff must lie in the years 1900 to 2199; got {value!r}.")
    return moment.strftime("%Y-%m-%d %H:%M:%S").removesuffix(" 00:00:00")
