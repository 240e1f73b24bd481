"""What is predicted, and on which split. Only runs under one protocol are ever compared."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import pyarrow as pa

from recsys_core.cells.event_kinds import find_kind
from recsys_core.cells.times import read_times
from recsys_core.data.dataset import Repeats, Summary
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import ReadOptions
from recsys_core.data.schema import USERS_IN_ORDER, FieldType
from recsys_core.errors import InputError
from recsys_core.settings import Spec, parse_settings, setting, specs_of
from recsys_core.splits.dislikes import with_dislikes
from recsys_core.splits.periods import date_text, seconds
from recsys_core.splits.repeats import is_common_before
from recsys_core.tasks import TASKS, TASKS_BY_VALUE_KIND, Task, stored_task
from recsys_core.tasks.ranking import SAMPLED_NEGATIVES
from recsys_core.text.finding import Finding
from recsys_core.text.phrases import counted
from recsys_core.text.runs import OptionNote


class Way(NamedTuple):
    words: str
    needs: tuple[FieldType, ...] = ()


SPLITS = {
    "random": Way("random 80/10/10 split"),
    "per-user": Way("80/10/10 split within each user", (FieldType.ID,)),
    "latest": Way("each user's latest fifth held out", USERS_IN_ORDER),
    "leave-last-out": Way("each user's last two interactions held out", USERS_IN_ORDER),
    "time": Way("split at a moment in time", (FieldType.TIME,)),
    "given": Way("given validation and test files"),
}
# No one chooses these. A lesson scores its own training rows, and a refit scores nothing.
EVERY_ROW_SCORED, EVERY_ROW = "none", "all"
SEEDED_SPLITS = ("random", "per-user")
ORDERED_SPLITS = ("latest", "leave-last-out", "time")
# Which of a user's own items a list leaves out: those that the test did, all, those of the
# training rows, or none.
EXCLUSIONS = ("judged", "seen", "training", "nothing")
CUTOFFS = ("cutoff", "test_cutoff")
WHY_NOT = {
    "binary": "its values are only yes and no",
    "counts": "its values are counts, not ratings",
    "none": "it has no ratings, or they are all the same",
    "label": "a click table has a yes-or-no label, and no users or items",
}
# Raise this when the same options would hold out other rows. Older runs keep their stored split.
SPLIT_VERSION = 1
EARLIER_JUDGING = "judged by an earlier release, with new users on neutral scores"
FIRST_JUDGING = "a user's items left out only in the context of each"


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
    test_cutoff: str | None = setting(
        None, "Test cut-off", "For the time split: rows from this date on are for the test. By "
        "default the later half of those held out is.", "text")
    refit: bool = setting(
        False, "Refit", "Before the test, train again on the training and validation rows "
        "together, for the chosen number of epochs.", "switch")
    # fmt: on
    split_version: int = SPLIT_VERSION
    fold: int = 0  # how many test periods back from the latest
    # 1 wherever releases up to 1.1.0 judged in another way, so that their runs are not reused.
    revision: int = 0

    @classmethod
    def from_options(cls, data: Summary, options: Mapping[str, Any]) -> Self:
        """Check the options against the data. Those that cannot matter are left out."""
        chosen = parse_settings(options, PROTOCOL_SPECS)
        suited = {task.key: task for task in TASKS_BY_VALUE_KIND[data.value_kind]}
        tasks = list(suited)
        key, split = chosen.get("task", tasks[0]), chosen.get("split", _usual_split(data, chosen))
        if key not in tasks:
            why = WHY_NOT[data.value_kind]
            raise InputError(f"The {key} task does not suit this data: {why}.", "task", tasks)
        if lack := _lack(data, split):
            raise InputError(f"The {split} split needs {lack}.", "split", possible_splits(data))
        cutoff, test_cutoff = (_cutoff(name, chosen.get(name), split, data) for name in CUTOFFS)
        if cutoff and test_cutoff and test_cutoff <= cutoff:
            raise InputError(
                f"test_cutoff ({test_cutoff}) must be after cutoff ({cutoff}): the rows between "
                "them are for validation."
            )
        own = {name: chosen[name] for name in TASKS[key].options if name in chosen}
        if "hit_events" in own:
            own["hit_events"] = _hit_events(data, own["hit_events"])
        own["repeat_items"] = _repeat_items(
            data, TASKS[key].ranks, split, cutoff or test_cutoff, own.get("repeat_items")
        )
        seed = chosen.get("split_seed", 0) if split in SEEDED_SPLITS else 0
        refit = chosen.get("refit", split == "time" and data.is_log)
        task = with_dislikes(suited[key](**own).for_data(data), data)
        is_revised = task.ranks or (split == "time" and bool(data.outsized_users))
        is_revised |= split in ORDERED_SPLITS and bool(data.untimed_rows)
        return cls(task, split, seed, cutoff, test_cutoff, refit, revision=int(is_revised))

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Whatever an older release did not store is at its default."""

        def given(owner: Any) -> dict[str, Any]:
            values = {each.name: stored[each.name] for each in fields(owner) if each.name in stored}
            return {name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}

        task = stored_task(stored["task"], **given(Task))
        values: dict[str, Any] = {"split_version": 1, **given(cls), "task": task}
        return cls(**values)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | vars(self.task) | {"task": self.task.key}

    def options(self, data: Summary) -> dict[str, Any]:
        """The task and its threshold, and the fewest others that give this protocol again."""
        own = self.to_dict()
        kept = {name: own[name] for name in PROTOCOL_SPECS if own[name] not in (None, ())}
        with suppress(InputError):  # a lesson's own split cannot be asked for
            whole = self.from_options(data, kept)
            for name in [name for name in kept if name not in ("task", "threshold")][::-1]:
                others = {other: value for other, value in kept.items() if other != name}
                with suppress(InputError):
                    kept = others if self.from_options(data, others) == whole else kept
        return kept

    def uses(self, option: str, data: Summary) -> bool:
        if option in specs_of(Task) and option not in self.task.options:
            return False
        return {
            "split_seed": self.split in SEEDED_SPLITS,
            "threshold": data.value_kind != "none" or bool(data.event_weights),
            "hit_events": bool(data.event_weights),
            "repeat_items": self.task.ranks or data.is_log,
        }.get(option, True)

    def warnings(self, data: Summary, options: Mapping[str, Any]) -> list[Finding]:
        """About the options that this was made from."""
        given = parse_settings(options, PROTOCOL_SPECS)
        found = [OptionNote.NO_EFFECT_ON_SPLIT(option=n) for n in given if not self.uses(n, data)]
        if given.get("repeat_items") == "include" and self.split in SEEDED_SPLITS:
            found.append(OptionNote.RANDOM_REPEATS(option="repeat_items"))
        items = min(data.items, SAMPLED_NEGATIVES + 1) if self.task.sampled else data.items
        if self.task.ranks and self.task.k >= items:
            found.append(OptionNote.LISTS_HOLD_ALL(option="k", k=self.task.k, items=items))
        filters = data.source.keys() & {"min_user_interactions", "min_item_interactions"}
        if filters and self.split == "time":
            found.append(OptionNote.FILTER_SEES_FUTURE(option=min(filters)))
        return found

    @property
    def holds_out(self) -> bool:
        return self.split not in (EVERY_ROW_SCORED, EVERY_ROW)

    @property
    def is_outdated(self) -> bool:
        """An earlier release judged its lists, in a way that this one cannot."""
        return self.task.ranks and self.holds_out and not self.revision

    def reads_up_to_test(self, data: Summary) -> bool:
        """Whether a history on test may hold validation rows, as they are meant to come earlier."""
        is_ordered = self.split not in SEEDED_SPLITS and data.schema.has(FieldType.ORDER)
        return self.task.ranks and self.holds_out and is_ordered and bool(self.revision)

    def baselines(self, data: Summary) -> tuple[str, ...]:
        """The simple rules, of which a model has to beat the best."""
        return self.task.baselines(data.has_time and self.split not in SEEDED_SPLITS)

    @property
    def description(self) -> str:
        """The words that stand beside every result."""
        details = [
            self.cutoff,
            self.test_cutoff and f"test from {self.test_cutoff}",
            self.fold and f"{counted(self.fold, 'test period')} earlier",
            self.split_seed and f"seed {self.split_seed}",
        ]
        split = SPLITS.get(self.split, Way("every row used for training")).words
        if any(details):
            split += f" ({', '.join(map(str, filter(None, details)))})"
        repeats = self.task.repeat_items and f"repeat items {self.task.repeat_items}d"
        refit = "refitted before the test" if self.refit else None
        words = [split, refit, self.task.description, repeats]
        if self.task.ranks and self.task.dislikes:
            words.append("dislikes not listed")
        if self.is_outdated:
            words += [EARLIER_JUDGING, None if repeats else FIRST_JUDGING]
        return ", ".join(filter(None, words))


TASK_HELP = "Predict the rating, predict a like, or rank the catalogue."
PROTOCOL_SPECS = {"task": Spec("Task", TASK_HELP, "choice", choices=tuple(TASKS))}
PROTOCOL_SPECS |= specs_of(Task) | specs_of(Protocol)


def refit_text(run: str) -> str:
    return f"refitted on every row, so it has no test figures of its own: run {run} earned them"


def possible_splits(data: Summary) -> list[str]:
    return [split for split in SPLITS if not _lack(data, split)]


def _lack(data: Summary, split: str) -> str:
    """What the split needs, and the data does not have."""
    if data.has_given_split:
        return "" if split == "given" else "data without its own test file"
    if split == "given":
        return "validation and test files"
    return data.schema.lack(SPLITS[split].needs)


def _usual_split(data: Summary, chosen: Mapping[str, Any]) -> str:
    """A cut-off or a seed asks for the split that has one."""
    splits = possible_splits(data)
    if any(map(chosen.get, CUTOFFS)) and "time" in splits:
        return "time"
    return splits[0] if "split_seed" in chosen else data.usual_split


def _cutoff(name: str, value: str | None, split: str, data: Summary) -> str | None:
    """It may be written as the data's own times are."""
    if not value:
        return None
    if split != "time":
        raise InputError("A cut-off date belongs to the time split.", "split", ["time"])
    moment = math.nan
    with suppress(InputError):
        spelling = ReadOptions(**data.read_as.options)
        moment = read_times(pa.chunked_array([[value]]), name, spelling, Notes())[0]
    if math.isnan(moment):
        raise InputError(
            f"{name} must be a date written as 2024-03-01, or as the data's times are; got "
            f"{value!r}."
        )
    if not seconds("1900") <= moment < seconds("2200"):
        raise InputError(f"{name} must lie in the years 1900 to 2199; got {value!r}.")
    return date_text(math.floor(moment))


def _hit_events(data: Summary, wanted: tuple[str, ...]) -> tuple[str, ...]:
    """Empty for every kind that has a weight."""
    weights = data.event_weights
    if not weights or wanted == ("all",):
        return ()
    chosen = {find_kind(kind, list(weights), "hit_events") for kind in wanted}
    if idle := [kind for kind in chosen if not weights[kind]]:
        raise InputError(f"{idle[0]} has the weight 0, so it cannot be a hit. Give it a weight.")
    is_all = len(chosen) == sum(map(bool, weights.values()))
    return () if is_all else tuple(kind for kind in weights if kind in chosen)


def _repeat_items(
    data: Summary, ranks: bool, split: str, cutoff: str | None, chosen: str | None
) -> str | None:
    """None where it cannot matter."""
    if not ranks and (split in SEEDED_SPLITS or not data.repeated_rows):
        return None
    if split in SEEDED_SPLITS:
        return "exclude"
    repeats = data.repeats.get("positives" if ranks else "rows", Repeats())
    common = repeats.by_split.get(split)
    if cutoff:
        common = is_common_before(repeats.turns, seconds(cutoff))
    return chosen or ("include" if common else "exclude")
