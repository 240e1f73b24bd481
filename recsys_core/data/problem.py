"""What is to be predicted, and on which split. Only runs on one Problem are ever compared."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from recsys_core.data.dataset import Summary
from recsys_core.errors import InputError
from recsys_core.settings import Spec, described, parse_settings, specs_of

TASKS = {"rating": "Predict ratings", "like": "Predict likes", "ranking": "Rank items"}
SPLITS = {
    "random": "random 80/10/10 split",
    "per-user": "80/10/10 split within each user",
    "leave-last-out": "each user's last two interactions held out",
    "time": "split at a moment in time",
    "given": "given validation and test files",
}
TASKS_BY_VALUE_KIND = {
    "stars": ("rating", "like", "ranking"),
    "binary": ("like", "ranking"),
    "counts": ("ranking", "like"),
    "none": ("ranking",),
}
WHY_NOT = {
    "binary": "its values are only yes and no",
    "counts": "its values are counts, not ratings",
    "none": "it has no ratings, or they are all the same",
}
SAMPLED_NEGATIVES = 99
# Raise this when the same options would hold out other rows. Older runs keep their stored split.
SPLIT_VERSION = 1


# fmt: off
@dataclass(frozen=True)
class Problem:
    task: str = described(
        "rating", "Task", "Predict the rating, predict a like, or rank the catalogue.", "choice",
        choices=tuple(TASKS))
    threshold: float | None = described(
        None, "Like threshold", "A value this high or higher counts as a like.", "number",
        -1e12, 1e12)
    split: str = described(
        "random", "Split", "How rows are divided into training, validation and test.", "choice",
        choices=tuple(SPLITS))
    split_seed: int = described(
        0, "Split seed", "Fixes which rows a random split holds out.", "whole", 0, 2**31 - 1)
    cutoff: str | None = described(
        None, "Cut-off", "For the time split: rows from this date (2024-03-01) on are held out. "
        "By default the last fifth is.", "text")
    k: int = described(10, "List length", "How many top items are judged.", "whole", 1, 1000)
    sampled: bool = described(
        False, "Sampled ranking", "Rank each held-out item against 99 drawn items instead of the "
        "whole catalogue, as the NCF paper does. It flatters every model.", "switch")
    # fmt: on
    split_version: int = 1

    @property
    def unused_options(self) -> list[str]:
        used = {
            "threshold": self.task == "like",
            "split_seed": self.split in ("random", "per-user"),
            "k": self.task == "ranking",
            "sampled": self.task == "ranking",
        }
        return [name for name, is_used in used.items() if not is_used]

    @property
    def protocol(self) -> str:
        """The words that stand beside every result."""
        parts = [SPLITS.get(self.split, "every row used for training")]
        if self.cutoff:
            parts[0] += f" ({self.cutoff})"
        if self.split_seed:
            parts[0] += f" (seed {self.split_seed})"
        if self.task == "like":
            parts.append(f"a like is {self.threshold:g} or more")
        if self.task == "ranking":
            sampled = f"sampled: one item against {SAMPLED_NEGATIVES}"
            parts.append(sampled if self.sampled else "whole catalogue ranked")
        return ", ".join(parts)


PROBLEM_SPECS: dict[str, Spec] = specs_of(Problem)


def possible_splits(data: Summary) -> list[str]:
    if data.has_given_split:
        return ["given"]
    return ["random", "per-user", *(["leave-last-out", "time"] if data.has_time else [])]


def pose(data: Summary, options: Mapping[str, Any]) -> Problem:
    """Check the options against the data. Those that cannot matter are left out."""
    chosen = parse_settings(options, PROBLEM_SPECS)
    tasks, splits = TASKS_BY_VALUE_KIND[data.value_kind], possible_splits(data)
    task, split = chosen.get("task", tasks[0]), chosen.get("split", splits[0])
    if task not in tasks:
        why = WHY_NOT[data.value_kind]
        raise InputError(f"The {task} task does not suit this data: {why}.", "task", tasks)
    if split not in splits:
        why = "validation and test files" if split == "given" else "a time column"
        why = "data without its own test file" if data.has_given_split else why
        raise InputError(f"The {split} split needs {why}.", "split", splits)
    kept: dict[str, Any] = {"task": task, "split": split, "split_version": SPLIT_VERSION}
    if split in ("random", "per-user"):
        kept["split_seed"] = chosen.get("split_seed", 0)
    if chosen.get("cutoff"):
        kept["cutoff"] = _cutoff(chosen["cutoff"], split)
    if task == "ranking":
        kept |= {name: chosen[name] for name in ("k", "sampled") if name in chosen}
    if task == "like":
        kept["threshold"] = chosen.get("threshold", data.like_threshold)
        low, high = data.rating_range
        if not low < kept["threshold"] <= high:
            raise InputError(
                f"threshold must be above {low:g} and at most {high:g}, or every row falls in "
                f"one class; got {kept['threshold']:g}."
            )
    return Problem(**kept)


def _cutoff(value: str, split: str) -> str:
    if split != "time":
        raise InputError("A cut-off date belongs to the time split.", "split", ["time"])
    moment = pd.to_datetime(value, format="ISO8601", utc=True, errors="coerce")
    if pd.isna(moment):
        raise InputError(f"cutoff must be a date written as 2024-03-01; got {value!r}.")
    if not 1900 <= moment.year < 2200:
        raise InputError(f"cutoff must lie in the years 1900 to 2199; got {value!r}.")
    return moment.strftime("%Y-%m-%d %H:%M:%S").removesuffix(" 00:00:00")
