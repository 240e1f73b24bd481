"""The routine for lists, against sorting every score."""

from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from recsys_core import parallel
from recsys_core.scoring import lists, longest_vectors
from recsys_core.scoring.lists import Cut, Entries, Lister, TieOrder
from recsys_core.scoring.scorers import Candidates, Vectors

SIZES = st.integers(0, 2**32), st.integers(1, 300), st.sampled_from([1, 3, 10, 10**9])
LEVELS = st.sampled_from([2, 20, 10**6])


def by_sorting(scores, barred, counts, k):
    scores = np.where(barred | np.isnan(scores), -np.inf, scores)
    orders = (np.lexsort((-counts, -row))[:k] for row in scores)
    return [
        [i for i in order if row[i] > -np.inf] for row, order in zip(scores, orders, strict=True)
    ]


def as_lists(entries, scores):
    assert np.array_equal(entries.score, scores[entries.query, entries.item])
    found = [entries.item[entries.query == n].tolist() for n in range(len(scores))]
    assert entries.rank.tolist() == [n + 1 for each in found for n in range(len(each))]
    return found


def world(seed, items, levels):
    random = np.random.default_rng(seed)
    scores = random.integers(-levels, levels, (9, items)).astype(np.float32) / 7
    had = random.random(scores.shape) < random.random((9, 1))
    return random, scores, had, random.random(items) < 0.8, random.integers(5, size=items)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(*SIZES, LEVELS)
def test_lists_from_a_score_for_every_item(seed, items, k, levels):
    random, scores, had, listable, counts = world(seed, items, levels)
    scores[random.random(scores.shape) < 0.02] = np.nan
    found = Cut(k, listable, TieOrder(counts))(scores.copy(), sparse.csr_array(had))
    assert as_lists(found, scores) == by_sorting(scores, had | ~listable, counts, k)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(*SIZES, LEVELS, st.booleans())
def test_lists_from_candidates_and_a_score_for_the_others(seed, items, k, levels, has_others):
    random, scores, had, listable, counts = world(seed, items, levels)
    is_own = random.random(scores.shape) < random.random((9, 1)) ** 2
    others = scores[0].copy() if has_others else None
    scores = np.where(is_own, np.maximum(scores, scores[0]), others if has_others else -np.inf)
    own = sparse.csr_array((scores[is_own], is_own.nonzero()), scores.shape)
    found = Cut(k, listable, TieOrder(counts))(own, sparse.csr_array(had), others)
    assert as_lists(found, scores) == by_sorting(scores, had | ~listable, counts, k)


def test_spare_items_come_after_all_the_others():
    listable = np.array([True, True, False, False])
    cut = Cut(3, listable, TieOrder(np.zeros(4, int)), spare=~listable)
    assert cut(np.float32([[1, 2, 3, 4], [4, 3, 2, 1]])).item.tolist() == [1, 0, 3, 0, 1, 2]


@pytest.mark.parametrize("threads", [1, 3])
def test_blocks_and_threads_change_nothing_and_strangers_get_the_fallback(threads, monkeypatch):
    _, scores, had, listable, counts = world(0, 60, 20)
    monkeypatch.setattr(lists, "SCORES_PER_BLOCK", 200)
    monkeypatch.setattr(parallel._caller, "threads", threads)
    users, fallback = np.array([3, -1, 8, 0, 3, 5]), scores[4].copy()
    known, scores = np.array([1, 0, 1, 1, 1, 0], bool), scores + 100
    cut = Cut(5, listable, TieOrder(counts))
    lister = Lister(Candidates(sparse.csr_array(scores)), cut, sparse.csr_array(had), fallback)
    wanted = np.where(known[:, None], scores[users], fallback)
    barred = had[users] & (users >= 0)[:, None] | ~listable
    found = lister.lists(np.column_stack([users, users]), known)
    assert as_lists(found, wanted) == by_sorting(wanted, barred, counts, 5)


def test_a_rules_lists_take_no_memory_for_each_user_and_item():
    users, items = 50_000, 400_000  # 80 GB of scores
    cut = Cut(2, np.ones(items, bool), TieOrder(np.zeros(items, int)))
    had = sparse.csr_array(
        (np.ones(users, bool), (np.arange(users), np.arange(users))), (users, items)
    )
    lister = Lister(Candidates(others=-np.arange(items, dtype=np.float32)), cut, had)
    found = lister.lists(np.arange(users)[:, None].repeat(2, 1), np.ones(users, bool))
    assert found.item.tolist() == [1, 2, 0, 2, *[0, 1] * (users - 2)]


def vectors(random, users, items, skew):
    lengths = (30 * random.random((items, 1)) ** (4 * skew)).round()
    tables = [random.integers(-2, 3, (users, 3)), random.integers(-2, 3, (items, 3)) * lengths]
    tables = [torch.tensor(each, dtype=torch.float32) for each in tables]
    fields = SimpleNamespace(fields=[SimpleNamespace(key_column=1)])
    model = SimpleNamespace(item_count=items, device="cpu", encoding=fields, eval=lambda: model)
    return Vectors(model, lambda side, keys: tables[side][keys[:, side]]), tables


@settings(max_examples=60, deadline=None)
@given(st.integers(0, 2**32), st.sampled_from([1, 3, 40]), st.sampled_from([0, 1, 3]))
def test_the_longest_vectors_give_the_lists_of_the_whole_catalogue(seed, k, skew):
    """Whole numbers, so that scores tie and nothing rounds."""
    random, users, items = np.random.default_rng(seed), 50, 200
    scorer, tables = vectors(random, users, items, skew)
    counts, listable = random.integers(3, size=items), random.random(items) < 0.9
    excluded = random.random((users, items)) < 0.2
    lister = Lister(scorer, Cut(k, listable, TieOrder(counts)), sparse.csr_array(excluded))
    queries = np.column_stack([np.arange(users), np.zeros(users)]).astype(np.int32)
    with (
        patch.multiple(longest_vectors, FEWEST_ITEMS=1, FEWEST_QUERIES=1),
        patch.object(lists, "PROBED_QUERIES", 10),
    ):
        steps = list(lister.in_steps(queries, np.ones(users, bool)))
    scores, found = (tables[0] @ tables[1].T).numpy(), Entries.joined([e for e, _ in steps])
    assert as_lists(found, scores) == by_sorting(scores, excluded | ~listable, counts, k)
    assert sum(count for _, count in steps) == users
    assert len(steps) > 1 or (skew, k) != (3, 1)  # or the short cut was never taken
