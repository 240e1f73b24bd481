"""Rows of codes to columns for trees: counts and target means, of fields and of pairs of fields.

A training row's means come from the other folds, so that its own target is in none of them.
Every other row's come from all the training rows.
"""

from collections.abc import Generator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from recsys_core.scoring.scorers import unit_length
from recsys_core.splits.encoding import Encoding, Field
from recsys_core.splits.split import ITEM, USER

FOLDS = 10
PRIOR_ROWS = 5.0  # a mean is damped as if by this many average rows
MOST_ORDERED_VALUES = 255
POWER_STEPS = 5

Group = tuple[int, ...]  # one field or two


class Slots(NamedTuple):
    """Both [rows, slots]. A list has a slot for each value, and an unknown value has no weight."""

    values: np.ndarray
    weights: np.ndarray


class Table(NamedTuple):
    values: np.ndarray  # sorted
    counts: np.ndarray
    means: np.ndarray

    def look_up(self, slots: Slots) -> list[np.ndarray]:
        at = np.searchsorted(self.values[:-1], slots.values)
        weights = slots.weights * (self.values[at] == slots.values)
        return [(weights * self.counts[at]).sum(1), (weights * self.means[at]).sum(1)]


class TargetMeans(nn.Module):
    """Each group's table is a stretch of `values`, `counts` and `means`."""

    groups: Tensor  # [groups, 2]; a field alone is there twice
    ends: Tensor
    values: Tensor
    counts: Tensor
    means: Tensor
    item_vectors: Tensor  # [item rows, 2 * factors]
    tastes: Tensor  # [user rows, 2 * factors]: the mean of a user's items, weighted by the targets

    def __init__(self, encoding: Encoding) -> None:
        super().__init__()
        self.fields = encoding.fields
        for name in "groups", "ends", "values":
            self.register_buffer(name, torch.zeros(0, dtype=torch.int64))
        for name in "counts", "means", "item_vectors", "tastes":
            self.register_buffer(name, torch.zeros(0))

    def fit(
        self, keys: np.ndarray, targets: np.ndarray, factors: int, most_pairs: int, seed: int
    ) -> Generator[float, None, np.ndarray]:
        """Yields the share that is done, and returns the rows' columns. `targets` are centred."""
        random = np.random.default_rng(seed)
        fold = random.permutation(len(keys)) % FOLDS
        # A column for each fold, without that fold's rows. The last has them all.
        kept = (fold[:, None] != np.arange(FOLDS + 1)).astype(np.float32)
        left = kept * targets[:, None].astype(np.float32)
        slots = [_slots(field, keys) for field in self.fields]
        tables, columns = dict[Group, Table](), dict[Group, list[np.ndarray]]()

        def add(group: Group) -> None:
            nonlocal left
            own = _joined(slots, group)
            values, at, marks = _marks(own)
            counts = marks.T @ kept
            means = (marks.T @ left) / (counts + PRIOR_ROWS)
            found = [(own.weights * each[at, fold[:, None]]).sum(1) for each in (counts, means)]
            if len(group) == 1 or found[0].any():  # or its values never recur
                tables[group] = Table(values, counts[:, -1].copy(), means[:, -1].copy())
                columns[group] = found
            if group in ((ITEM,), (USER,)):  # later means are of what the ids leave unexplained
                left = left - kept * (marks @ means)

        varying = [n for n, own in enumerate(slots) if any(np.ptp(part, 0).any() for part in own)]
        for done, field in enumerate(sorted(varying, key=lambda field: field != ITEM)):
            add((field,))
            yield 0.2 * done / len(varying)
        varying.sort(key=lambda n: (n > ITEM, -_correlation(columns[n,][1], left[:, -1])))
        pairs = _pairs(self.fields, varying)[:most_pairs]
        for done, pair in enumerate(pairs):
            add(pair)
            yield 0.2 + 0.7 * done / len(pairs)
        self._store(tables)
        found = [column for each in columns.values() for column in each]
        found += [_number(self.fields[n], keys) for n in self._ordered]
        if {USER, ITEM} <= set(varying):
            found.extend((yield from self._fit_tastes(slots, left, fold, factors, random)))
        return _stacked(found, len(keys))

    def _fit_tastes(
        self,
        slots: Sequence[Slots],
        left: np.ndarray,
        fold: np.ndarray,
        factors: int,
        random: np.random.Generator,
    ) -> Generator[float, None, np.ndarray]:
        """A user's mean over the items like this one: ids alone give trees no other way to it.

        Items are alike in two senses, each with its column: who had them, and who liked them.
        """
        users, items = (slots[side].values[:, 0] for side in (USER, ITEM))
        shape = [self.fields[side].row_count for side in (USER, ITEM)]
        by_user, by_item = np.bincount(users, minlength=shape[0]), np.bincount(items)
        scales = (by_user[users] ** -0.5 * by_item[items] ** -0.25).astype(np.float32)
        start = random.standard_normal((shape[1], factors + 1), np.float32)

        def matrix(values: np.ndarray) -> sparse.coo_array:
            return sparse.coo_array((values, (users, items)), shape)

        had = yield from _singular_vectors(matrix(scales), start)
        had = unit_length(np.linalg.qr(had)[0][:, 1:])  # the first is popularity
        columns = np.zeros((2, len(users)), np.float32)
        for n in range(FOLDS + 1):
            liked = yield from _singular_vectors(matrix(scales * left[:, n]), start)
            vectors, held = np.hstack([had, unit_length(liked[:, :-1])]), fold == n
            tastes = matrix(left[:, n]) @ vectors
            tastes /= (by_user - np.bincount(users[held], minlength=shape[0]) + PRIOR_ROWS)[:, None]
            columns[:, held] = _matches(tastes[users[held]], vectors[items[held]])
        self.item_vectors, self.tastes = torch.tensor(vectors), torch.tensor(tastes)
        return columns

    def columns(
        self, keys: np.ndarray, history: tuple[np.ndarray, np.ndarray] | None = None
    ) -> np.ndarray:
        """float32 [rows, columns]. With `history`, keys and targets, all rows are a new user's."""
        slots = [_slots(field, keys) for field in self.fields]
        tables, tastes = self._tables(), self.tastes.numpy()
        if history:
            slots[USER] = _one_user(len(keys))
            tables, tastes = self._with_new_user(*history)
        found = [c for group, t in tables.items() for c in t.look_up(_joined(slots, group))]
        found += [_number(self.fields[n], keys) for n in self._ordered]
        if len(tastes):
            own = tastes[slots[USER].values[:, 0]] * slots[USER].weights
            found += _matches(own, self.vectors_of(ITEM, keys))
        return _stacked(found, len(keys))

    def _with_new_user(
        self, keys: np.ndarray, left: np.ndarray
    ) -> tuple[dict[Group, Table], np.ndarray]:
        slots, tables = [_one_user(len(keys))], self._tables()
        slots += [_slots(field, keys) for field in self.fields[ITEM:]]
        for group in tables:
            own = _joined(slots, group)
            if USER in group:
                values, _, marks = _marks(own)
                counts = marks.sum(axis=0)
                tables[group] = Table(values, counts, marks.T @ left / (counts + PRIOR_ROWS))
            if group in ((ITEM,), (USER,)):
                left = left - tables[group].look_up(own)[1]
        if not len(self.tastes):
            return tables, self.tastes.numpy()
        return tables, left[None] @ self.vectors_of(ITEM, keys) / (len(keys) + PRIOR_ROWS)

    def vectors_of(self, side: int, keys: np.ndarray) -> np.ndarray:
        rows, known = _slots(self.fields[side], keys)
        return (self.tastes if side == USER else self.item_vectors).numpy()[rows[:, 0]] * known

    @property
    def sources(self) -> list[Group]:
        """The fields behind each column."""
        found = [group for group in self._tables() for _ in ("count", "mean")]
        found += [(n,) for n in self._ordered]
        return [*found, (USER, ITEM), (USER, ITEM)] if len(self.tastes) else found

    @property
    def _ordered(self) -> list[int]:
        """Features that are also given as they are: numbers, bins, and codes of few values."""
        fields = list(enumerate(self.fields))[ITEM + 1 :]
        return [n for n, f in fields if not _is_list(f) and f.row_count <= MOST_ORDERED_VALUES]

    def _store(self, tables: dict[Group, Table]) -> None:
        if tables:
            self.groups = torch.tensor([(group[0], group[-1]) for group in tables])
            self.ends = torch.tensor([len(table.values) for table in tables.values()]).cumsum(0)
            parts = zip(*tables.values(), strict=True)
            self.values, self.counts, self.means = (torch.tensor(np.hstack(p)) for p in parts)

    def _tables(self) -> dict[Group, Table]:
        flat = self.values, self.counts, self.means
        parts = (np.split(each.numpy(), self.ends.tolist()) for each in flat)
        each = zip(self.groups.tolist(), *parts, strict=False)
        return {tuple(dict.fromkeys(group)): Table(*table) for group, *table in each}


def _is_list(field: Field) -> bool:
    return field.index.shape[1] > 1


def _number(field: Field, keys: np.ndarray) -> np.ndarray:
    """A number's standard score, or a value's place among the field's rows, counted from 1."""
    return (field.weight * (field.index - field.first_row + 1))[keys[:, field.key_column], 0]


def _slots(field: Field, keys: np.ndarray) -> Slots:
    codes = keys[:, field.key_column]
    values, weights = (field.index[codes] - field.first_row).clip(0), field.weight[codes]
    if field.row_count == 1:  # a number, whose weight is its standard score, is cut into steps of 1
        return Slots(np.floor(weights).astype(np.int32), (weights != 0).astype(np.float32))
    return Slots(values, weights)


def _one_user(rows: int) -> Slots:
    return Slots(np.zeros((rows, 1), np.int32), np.ones((rows, 1), np.float32))


def _joined(slots: Sequence[Slots], group: Group) -> Slots:
    values, weights = slots[group[0]]
    if len(group) == 1:
        return Slots(values.astype(np.int64), weights)
    other = slots[group[1]]  # at most one of the two is a list, so the shapes broadcast
    return Slots((values.astype(np.int64) << 32) + other.values, weights * other.weights)


def _marks(slots: Slots) -> tuple[np.ndarray, np.ndarray, sparse.csr_array]:
    """The distinct values, each slot's place among them, and the weights as [rows, values]."""
    values, at = np.unique(slots.values, return_inverse=True)
    starts = np.arange(0, at.size + 1, at.shape[1])
    return values, at, sparse.csr_array((slots.weights.ravel(), at.ravel(), starts))


def _pairs(fields: Sequence[Field], best_first: Sequence[int]) -> list[Group]:
    """All those of the first two fields, then of the first three, and so on."""
    found: list[Group] = []
    for later, earlier in combinations(best_first[::-1], 2):
        a, b = sorted((later, earlier))
        is_own_feature = a == fields[b].key_column  # which the id already tells
        if not (a <= ITEM and is_own_feature) and not (_is_list(fields[a]) and _is_list(fields[b])):
            found.append((a, b))
    return found[::-1]


def _singular_vectors(
    matrix: sparse.coo_array, vectors: np.ndarray
) -> Generator[float, None, np.ndarray]:
    """Times their singular values. Subspace iteration takes any shape, and can report."""
    for _ in range(POWER_STEPS):
        vectors = matrix.T @ np.linalg.qr(matrix @ vectors)[0]
        yield 0.9
    return vectors


def _matches(tastes: np.ndarray, vectors: np.ndarray) -> list[np.ndarray]:
    return [half.sum(1) for half in np.hsplit(tastes * vectors, 2)]


def _correlation(means: np.ndarray, targets: np.ndarray) -> float:
    return float((means - means.mean()) @ targets / (means.std() + 1e-12))


def _stacked(columns: Sequence[np.ndarray], rows: int) -> np.ndarray:
    return np.stack(columns or [np.zeros(rows)], 1, dtype=np.float32)
