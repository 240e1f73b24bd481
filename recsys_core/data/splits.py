"""Divide a data set into training, validation and test rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Catalogue, Dataset
from recsys_core.data.history import History
from recsys_core.data.protocol import Protocol
from recsys_core.errors import InputError

PARTS = ("train", "valid", "test")
PART_NAMES = ("training", "validation", "test")
TRAIN, VALID, TEST = range(3)
USER, ITEM = 0, 1
UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Rows:
    keys: np.ndarray  # int32 [rows, 2 + context columns]: user, item and context codes
    ratings: np.ndarray  # float32 [rows]; ones where the data has none

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def items(self) -> np.ndarray:
        return self.keys[:, ITEM]

    def take(self, positions: np.ndarray) -> "Rows":
        return Rows(self.keys[positions], self.ratings[positions])


@dataclass(frozen=True, eq=False)
class Split:
    catalogue: Catalogue
    train: Rows
    valid: Rows
    test: Rows

    @cached_property
    def user_counts(self) -> np.ndarray:
        """Training rows of each user."""
        return np.bincount(self.train.keys[:, USER], minlength=len(self.catalogue.user_ids))

    @cached_property
    def item_counts(self) -> np.ndarray:
        return np.bincount(self.train.keys[:, ITEM], minlength=len(self.catalogue.item_ids))

    @cached_property
    def history(self) -> History:
        """The items that each user has in training."""
        keys = self.train.keys
        return History.of(keys[:, USER], keys[:, ITEM], len(self.user_counts), self.item_counts > 0)

    def unseen(self, rows: Rows) -> np.ndarray:
        """Which rows have a user or an item with no training row."""
        users, items = rows.keys[:, USER], rows.keys[:, ITEM]
        return (self.user_counts[users] == 0) | (self.item_counts[items] == 0)


def split_dataset(data: Dataset, protocol: Protocol) -> Split:
    coded, part = assign_rows(data, protocol)
    columns = [coded[name].to_numpy() for name in data.catalogue.key_columns]
    ratings = coded["rating"].to_numpy() if "rating" in coded else np.ones(len(coded), np.float32)

    def rows_at(chosen: np.ndarray) -> Rows:
        positions = chosen.nonzero()[0]
        keys = np.empty((len(positions), len(columns)), np.int32)
        for n, column in enumerate(columns):
            keys[:, n] = column.take(positions)
        return Rows(keys, ratings.take(positions))

    if protocol.split == "none":
        everything = rows_at(part == TRAIN)
        return Split(data.catalogue, everything, everything, everything)
    return Split(data.catalogue, *(rows_at(part == p) for p in range(len(PARTS))))


def assign_rows(data: Dataset, protocol: Protocol) -> tuple[pd.DataFrame, np.ndarray]:
    """The rows that the task uses, and the part of each."""
    coded = data.coded
    if protocol.task.keeps_positives_only(data.summary.value_kind):
        coded = coded[coded["rating"] > 0]
    if protocol.split == "none":
        return coded, np.full(len(coded), TRAIN, np.int8)
    part = _assign_parts(coded, protocol)
    for number, name in enumerate(PART_NAMES):
        if number not in part:
            raise InputError(
                f"There are no {name} rows with this protocol ({protocol.description}): the data "
                f"has {len(coded):,} rows. Use more data or another split."
            )
    return coded, part


def check_split(split: Split, protocol: Protocol) -> None:
    for name, part in zip(PART_NAMES, PARTS, strict=True):
        protocol.task.check_part(getattr(split, part).ratings, name, protocol.description)


def _assign_parts(coded: pd.DataFrame, protocol: Protocol) -> np.ndarray:
    random = np.random.default_rng(protocol.split_seed)
    if protocol.split == "given":
        return coded["part"].to_numpy()
    if protocol.split == "random":
        held = round(len(coded) / 10)
        drawn = random.choice(len(coded), 2 * held, replace=False)
        part = np.full(len(coded), TRAIN, np.int8)
        part[drawn[:held]], part[drawn[held:]] = VALID, TEST
        return part
    users = coded["user"].to_numpy()
    sizes = np.bincount(users)
    if protocol.split == "per-user":
        tenth = np.maximum(np.rint(sizes / 10), sizes >= 3).astype(int)
        return _hold_out(users, _shuffled(len(users), random), tenth)
    # A row with no time cannot be shown to lie in the future, so it trains.
    times = coded["time"].fillna(-np.inf).to_numpy()
    if protocol.split == "leave-last-out":
        # Ties go by lot: files are often sorted by item, which would bias "last".
        order = _shuffled(len(users), random)
        order = order[times[order].argsort(kind="stable")]
        part = _hold_out(users, order, (sizes >= 3).astype(int))
        part[np.isinf(times)] = TRAIN
        return part
    return _split_in_time(times, protocol.cutoff)


def _shuffled(count: int, random: np.random.Generator) -> np.ndarray:
    order = np.arange(count, dtype=np.int32)
    random.shuffle(order)
    return order


def _hold_out(users: np.ndarray, order: np.ndarray, held: np.ndarray) -> np.ndarray:
    """Each user's last `held` rows in this order are for the test, and as many before validate."""
    # User and place in one number, since sorting numbers is many times faster than argsort.
    places = users[order].astype(np.int64)
    places <<= 32
    places += np.arange(len(order), dtype=np.int32)
    places.sort()
    places &= 2**32 - 1
    counts = np.column_stack([np.bincount(users) - 2 * held, held, held])
    part = np.empty(len(users), np.int8)
    part[order[places]] = np.tile(np.arange(3, dtype=np.int8), len(held)).repeat(counts.ravel())
    return part


def _split_in_time(times: np.ndarray, cutoff: str | None) -> np.ndarray:
    start = pd.Timestamp(cutoff).timestamp() if cutoff else np.quantile(times, 0.8, method="higher")
    later = times[times >= start]
    middle = np.quantile(later, 0.5, method="higher") if len(later) else np.inf
    return (times >= start).astype(np.int8) + (times >= middle)
