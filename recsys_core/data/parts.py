"""The parts of a split as tables in the user's own ids, for training a model elsewhere."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from recsys_core.data.dataset import Dataset
from recsys_core.data.loading import load
from recsys_core.data.protocol import PROTOCOL_SPECS, Protocol
from recsys_core.data.reading.sources import Source
from recsys_core.data.splits import PART_NAMES, assign_rows
from recsys_core.settings import parse_settings


@dataclass(frozen=True, eq=False, repr=False)
class Parts:
    """Each has user and item, and any of rating, time, the context columns and like."""

    train: pd.DataFrame
    valid: pd.DataFrame
    test: pd.DataFrame

    def __repr__(self) -> str:
        rows = f"{len(self.train):,} training, {len(self.valid):,} validation"
        return f"<Parts: {rows} and {len(self.test):,} test rows>"


def split(data: Dataset | Source, **options: Any) -> Parts:
    """The rows that `compare` trains, validates and tests on: `.train`, `.valid` and `.test`.

    `options` are the protocol's, such as task="ranking" or split="time". Give `compare` the same
    ones when you bring your scores back as `predictions`.
    """
    dataset = data if isinstance(data, Dataset) else load(data)
    protocol = Protocol.from_options(dataset.summary, options)
    for warning in unused_options(protocol, options):
        warnings.warn(warning, stacklevel=2)
    return parts_of(dataset, protocol)


def unused_options(
    protocol: Protocol, options: Mapping[str, Any], spell: Callable[[str], str] = str
) -> list[str]:
    unused = (name for name in parse_settings(options, PROTOCOL_SPECS) if not protocol.uses(name))
    return [f"{spell(name)} has no effect on this task and split." for name in unused]


def parts_of(data: Dataset, protocol: Protocol) -> Parts:
    task, (coded, part) = protocol.task, assign_rows(data, protocol)
    frames = []
    for number, name in enumerate(PART_NAMES):
        frame = replace(data, coded=coded[part == number].reset_index(drop=True)).to_frame()
        if task.has_classes:
            ratings = frame["rating"].to_numpy()
            task.check_part(ratings, name, protocol.description)
            frame["like"] = task.targets(ratings).astype(int)
        frames.append(frame)
    return Parts(*frames)
