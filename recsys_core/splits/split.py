"""Training, validation and test rows. Repeats are merged after the split, within each part."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from recsys_core.data.dataset import Catalogue, Dataset
from recsys_core.metrics.purchases import Purchases
from recsys_core.splits.history import History
from recsys_core.splits.holdout import PART_NAMES, TEST, TRAIN, VALID, hold_out
from recsys_core.splits.periods import Periods
from recsys_core.splits.protocol import EVERY_ROW, EVERY_ROW_SCORED, Protocol
from recsys_core.splits.purchases import held_out_purchases
from recsys_core.splits.repeats import merge_repeats
from recsys_core.text.runs import Unscored

PARTS = ("train", "valid", "test")
USER, ITEM = 0, 1
UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Rows:
    keys: np.ndarray  # int32 [rows, 2 + context columns]: user, item and context codes
    ratings: np.ndarray  # float32 [rows]; ones where the data has none, NaN where unrated
    # Training rows for ranking have whichever of these the data has.
    weights: np.ndarray | None = None  # float32: of the kind of event, with a mean of 1 per pair
    times: np.ndarray | None = None  # seconds; NaN where unknown
    order: np.ndarray | None = None  # rises along each user's list
    # A click table's rows have both of these.
    numbers: np.ndarray | None = None  # their places in the data, from 1
    units: np.ndarray | None = None  # what intervals resample: a code for each row, or each group

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def items(self) -> np.ndarray:
        return self.keys[:, ITEM]

    def take(self, positions: np.ndarray) -> "Rows":
        units = None if self.units is None else self.units[positions]
        return Rows(self.keys[positions], self.ratings[positions], units=units)


@dataclass(frozen=True, eq=False)
class Split:
    catalogue: Catalogue
    train: Rows
    valid: Rows
    test: Rows
    unmerged: Rows | None = None  # every training event, where `train` has merged some
    in_context: Rows | None = None  # like `train`, with a pair once in each of its contexts
    others: Rows | None = None  # items that users had, in rows that neither train nor are scored
    valid_others: Rows | None = None  # those of them that are in the validation period
    dislikes: Rows | None = None  # those of `others` that are dislikes, up to the validation period
    valid_dislikes: Rows | None = None  # and within it
    refit: "Split | None" = None  # trains on validation too, and so has no validation rows
    # With no refit: the training and validation events, which a model reads as histories on test.
    up_to_test: "Split | None" = None
    left_out: dict[str, int] = field(default_factory=dict)  # or merged, by reason
    periods: Periods | None = None
    purchases: dict[str, Purchases] = field(default_factory=dict)  # by held-out part, in ranking
    new_users: int = 0  # the last of the catalogue, which only a feature table has
    new_items: int = 0

    @property
    def events(self) -> Rows:
        return self.train if self.unmerged is None else self.unmerged

    @property
    def final(self) -> "Split":
        """What the model that is tested and kept was trained on."""
        return self.refit or self

    @property
    def at_test(self) -> "Split":
        """Its training rows are the histories that the model which is tested and kept may read."""
        return self.up_to_test or self.final

    def for_features(self, features: Sequence[str]) -> "Split":
        """Context tells rows apart only for a model that sees it."""
        sees_context = any(name in self.catalogue.key_columns for name in features)
        if sees_context and self.in_context is not None:
            return replace(self, train=self.in_context)
        return self

    def with_new_ids(self, features: Sequence[str]) -> "Split":
        """With the users and items that have no rows, where these features describe them."""
        sides, own = {name.partition(".")[0] for name in features} - {"context"}, self.catalogue
        if not sides or not own.new:
            return self
        more = own.with_new(sides)
        users = len(more.user_ids) - len(own.user_ids)
        items = len(more.item_ids) - len(own.item_ids)
        return replace(self, catalogue=more, new_users=users, new_items=items)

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
        keys, weights = self.train.keys, self.train.weights
        seen = self.pairs(keys)
        if weights is not None:  # a pair's are the same in each of its rows
            numbers = keys[:, USER].astype(np.int64) * len(self.item_counts) + keys[:, ITEM]
            weights = weights[np.unique(numbers, return_index=True)[1]]
        return History(seen, self.item_counts > 0, weights)

    def pairs(self, keys: np.ndarray) -> sparse.csr_array:
        """bool [users, items]: those that are among these keys."""
        marks, shape = np.ones(len(keys), bool), (len(self.user_counts), len(self.item_counts))
        found = sparse.csr_array((marks, (keys[:, USER], keys[:, ITEM])), shape)
        found.sum_duplicates()
        return found

    def unseen(self, rows: Rows) -> np.ndarray:
        """Which rows have a user, an item or a click table's category with no training row."""
        found = np.zeros(len(rows), bool)
        for column in map(self.catalogue.key_columns.index, self.catalogue.schema.identifiers):
            found |= ~np.isin(rows.keys[:, column], self.train.keys[:, column])
        return found


def describes_items(features: Iterable[str]) -> bool:
    """Whether a model with these features can score an item that has no training rows."""
    return any(name.startswith("item.") for name in features)


def split_dataset(data: Dataset, protocol: Protocol) -> Split:
    holdout = hold_out(data, protocol)
    events, split = holdout.events, _training(holdout.events[holdout.of(TRAIN)], data, protocol)
    if protocol.split == EVERY_ROW_SCORED:
        return replace(split, valid=split.train, test=split.train)
    others, dislikes = _rows(holdout.others, data), holdout.dislikes
    split = replace(split, others=others, dislikes=_rows(dislikes[dislikes.period == TRAIN], data))
    if protocol.split == EVERY_ROW:
        return replace(split, left_out=holdout.left_out)
    held_out = {p: merged_rows(events[holdout.of(p)], data, protocol, p) for p in (VALID, TEST)}
    valid, test = (_rows(rows, data) for rows in held_out.values())
    purchases = {
        PARTS[p]: held_out_purchases(holdout, p, rows, data.summary, protocol.task.lists_repeats)
        for p, rows in held_out.items()
        if protocol.task.ranks
    }
    split = replace(split, purchases=purchases)
    split = replace(split, valid_dislikes=_rows(dislikes[dislikes.period == VALID], data))
    if protocol.task.hit_events:
        unscored = events[(holdout.part == VALID) & ~holdout.counts]
        split = replace(split, valid_others=_rows(unscored, data))
    if protocol.refit:
        both = _training(events[holdout.part <= VALID], data, protocol)
        known = _rows(dislikes[dislikes.period <= VALID], data)
        both = replace(both, test=test, others=others, dislikes=known, purchases=purchases)
        split = replace(split, refit=both)
    elif protocol.reads_up_to_test(data.summary) and holdout.validates_before_test():
        readable = (holdout.part <= VALID) & (split.item_counts > 0)[events["item"]]
        split = replace(split, up_to_test=_training(events[readable], data, protocol))
    merged = int(holdout.counts.sum()) - len(split.train) - len(valid) - len(test)
    left_out = holdout.left_out | ({Unscored.MERGED: merged} if merged else {})
    return replace(split, valid=valid, test=test, left_out=left_out, periods=holdout.periods)


def check_split(split: Split, protocol: Protocol) -> None:
    for name, part in zip(PART_NAMES, PARTS if protocol.holds_out else PARTS[:1], strict=False):
        protocol.task.check_part(getattr(split, part).ratings, name, protocol.description)


def merged_rows(
    events: pd.DataFrame, data: Dataset, protocol: Protocol, part: int, by_context: bool = False
) -> pd.DataFrame:
    """One part's events, in the way that the task needs them."""
    kind = data.summary.value_kind
    if "pair" not in events or not protocol.task.merges_repeats(kind, part == TRAIN):
        return events
    context = data.catalogue.key_columns[2:] if by_context else []
    return merge_repeats(events, kind == "counts", context)


def _training(events: pd.DataFrame, data: Dataset, protocol: Protocol) -> Split:
    """A split that holds nothing out yet."""
    pairs = by_context = merged_rows(events, data, protocol, TRAIN)
    if len(pairs) < len(events) and data.catalogue.key_columns[2:]:
        by_context = merged_rows(events, data, protocol, TRAIN, by_context=True)
    is_weighted = "weight" in events and events["weight"].nunique() > 1

    def rows(frame: pd.DataFrame) -> Rows:
        if not protocol.task.ranks:
            return _rows(frame, data)
        weights = frame["weight"].to_numpy() / pairs["weight"].mean() if is_weighted else None
        times, order = (frame[n].to_numpy() if n in frame else None for n in ("time", "order"))
        return replace(_rows(frame, data), weights=weights, times=times, order=order)

    nothing = _rows(events[:0], data)
    unmerged = rows(events) if protocol.task.ranks and len(pairs) < len(events) else None
    in_context = rows(by_context) if len(by_context) > len(pairs) else None
    return Split(data.catalogue, rows(pairs), nothing, nothing, unmerged, in_context)


def _rows(events: pd.DataFrame, data: Dataset) -> Rows:
    names = data.catalogue.key_columns
    keys = np.empty((len(events), len(names)), np.int32)
    for n, name in enumerate(names):
        keys[:, n] = events[name]
    ratings = np.array(events["rating"]) if "rating" in events else np.ones(len(keys), np.float32)
    numbers, units = (np.array(events[n], int) if n in events else None for n in ("row", "unit"))
    return Rows(keys, ratings, numbers=numbers, units=units)
