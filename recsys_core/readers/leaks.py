"""Columns that give the answer away.

Both rules work on totals over all rows, so a rare value counts and the rows' order does not.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from recsys_core.cells.numbers import BLANK_WORDS, NO, YES
from recsys_core.data.dataset import Catalogue, Feature

LEAKAGE_SHARE = 0.8  # of the label's variance
FEWEST_ROWS, BINS = 40, 20
STRAY_SHARE = 0.01  # of the rows that chance would put with the other answer
MOST_CHANCE = 1e-4  # that an unrelated column keeps to one answer so well
MOST_SPELLINGS = 8  # of "nothing" in one column
NOTHING_WORDS = {*BLANK_WORDS, *NO, "0", "0.0"}
TRUE_WORDS = {*YES, "1", "1.0"}


def find_leaks(catalogue: Catalogue, rated: pd.DataFrame, threshold: float) -> list[str]:
    """The names of the features that do, from the coded rows that have a rating or a label."""
    ratings = rated["rating"].to_numpy()
    is_yes = ratings >= threshold
    labels = [is_yes]
    if not np.array_equal(ratings, is_yes):
        labels.append(ratings - ratings.mean(dtype=float))
    owner_codes = [rated[name].to_numpy() for name in ("user", "item", "group") if name in rated]

    @lru_cache(maxsize=1)  # the features of one side follow each other
    def totals_by(column: str, size: int) -> list[np.ndarray]:
        return [_totals(rated[column].to_numpy(), label, size) for label in labels]

    def leaks(feature: Feature) -> bool:
        column = catalogue.key_columns[catalogue.key_column(feature)]
        codes, values = _levels(feature)
        totals = [_merged(each, codes) for each in totals_by(column, len(codes))]
        if any(_explains(each, feature, values) for each in totals):
            return True
        for answer, is_set, tries in _kept_to_one_answer(totals[0], values):
            agrees = is_yes == answer
            chance = _chance(is_set[codes][rated[column].to_numpy()] & agrees, agrees, owner_codes)
            if chance * tries < MOST_CHANCE:
                return True
        return False

    return [
        feature.name for feature in catalogue.features if not feature.is_text and leaks(feature)
    ]


def _levels(feature: Feature) -> tuple[np.ndarray, np.ndarray]:
    """A code for each key, and the distinct values. Numbers are in order, with a blank last."""
    is_numeric = feature.is_number
    values = np.array(feature.values, float if is_numeric else object)
    if feature.has_own_key and not is_numeric:
        return np.arange(len(values)), values
    return pd.factorize(values, sort=is_numeric, use_na_sentinel=False)


def _totals(keys: np.ndarray, label: np.ndarray, size: int) -> np.ndarray:
    """For each key: its rows, the sum of their labels, and the sum of the squares."""
    rows = np.bincount(keys, minlength=size)
    if label.dtype == bool:
        yeses = np.bincount(keys[label], minlength=size)
        return np.array([rows, yeses, yeses], float)
    return np.array([rows, np.bincount(keys, label, size), np.bincount(keys, label**2, size)])


def _merged(totals: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return np.array([np.bincount(codes, each) for each in totals])


def _explains(totals: np.ndarray, feature: Feature, values: np.ndarray) -> bool:
    """Whether the means of its values, or of a number's bins, explain most of the label."""
    rows, total, squares = totals.sum(1)
    spread = squares - total**2 / rows
    if rows < FEWEST_ROWS or spread <= 0:
        return False
    groupings = [totals]
    if feature.is_number and len(values) > BINS:
        places = np.arange(len(values))
        # A rare answer fills only a part of one bin, so the best single cut is tried too.
        bins = places * BINS // len(values), (places > _best_cut(totals)).astype(int)
        groupings = [_merged(totals, np.where(np.isnan(values), BINS, each)) for each in bins]
    return min(map(_held_out_error, groupings)) < (1 - LEAKAGE_SHARE) * spread


def _best_cut(totals: np.ndarray) -> int:
    rows, sums = totals[:2].cumsum(1)
    gaps = sums - rows * sums[-1] / rows[-1]
    return int(np.argmax(gaps**2 / np.maximum(rows * (rows[-1] - rows), 1)))


def _held_out_error(totals: np.ndarray) -> float:
    """The squared error of guessing each row by the mean of the others that have its value."""
    rows, sums, squares = totals[:, totals[0] > 0]
    mean = sums.sum() / rows.sum()
    by_others = (squares - sums**2 / rows) * (rows / np.maximum(rows - 1, 1)) ** 2
    by_mean = squares - 2 * mean * sums + rows * mean**2
    # As if half of the rows were held out. Or any id would explain a file with its rows doubled.
    unseen = 0.5 ** (rows - 1)
    return float(((1 - unseen) * by_others + unseen * by_mean).sum())


def _kept_to_one_answer(
    totals: np.ndarray, values: np.ndarray
) -> Iterator[tuple[bool, np.ndarray, int]]:
    """An answer, the values that are set only with it, and how many such sets there could be."""
    rows, yeses = totals[:2]
    for answer, others in (True, rows - yeses), (False, yeses):
        for unset, tries in _unset_values(others, values, answer):
            is_set = np.ones(len(values), bool)
            is_set[unset] = False
            by_chance = rows[is_set].sum() * others.sum() / rows.sum()
            if by_chance and others[is_set].sum() <= STRAY_SHARE * by_chance:
                yield answer, is_set, tries


def _unset_values(
    others: np.ndarray, values: np.ndarray, answer: bool
) -> Iterator[tuple[list[int], int]]:
    """What may stand for nothing among `others`, the rows that have the other answer."""
    held = np.flatnonzero(others)
    if np.sort(others[held])[-MOST_SPELLINGS:].sum() < (1 - STRAY_SHARE) * others.sum():
        return
    words = {int(code): _word(values[code]) for code in held}
    yield [code for code, word in words.items() if word in NOTHING_WORDS], 1
    # Or a filler such as -1 or "kept". What must be true for a yes, as `in_stock` must, is none.
    usual = int(others.argmax())
    if others[usual] > others.sum() / 2 and (answer or words[usual] not in TRUE_WORDS):
        yield [usual, *(code for code, word in words.items() if not word)], len(values)


def _word(value: Any) -> str:
    return "" if pd.isna(value) else str(value).lower()


def _chance(is_set: np.ndarray, agrees: np.ndarray, owner_codes: list[np.ndarray]) -> float:
    """That the set rows all have this answer by luck.

    A user, an item or a group that always has that answer is one piece of luck, not many.
    """
    once = np.log(agrees.mean())
    logs = [once * is_set.sum()]
    for codes in owner_codes:
        owners, counts = np.unique(codes[is_set], return_counts=True)
        shares = np.bincount(codes[agrees])[owners] / np.bincount(codes)[owners]
        logs.append(np.minimum(once, counts * np.log(shares)).sum())
    return float(np.exp(max(logs)))
