"""Capped lists, against a plain walk down the whole ranking."""

import tracemalloc
from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from recsys_core.scoring import caps, lists, longest_vectors
from recsys_core.scoring.caps import LookAlikeCap, ValueCap
from recsys_core.scoring.lists import Cut, Lister, TieOrder
from recsys_core.scoring.scorers import Candidates
from tests.scoring.test_lists import LEVELS, as_lists, by_sorting, vectors, world

SIZES = st.integers(0, 2**32), st.integers(1, 200), st.sampled_from([1, 3, 10, 10**9])
KINDS = st.lists(st.sampled_from(["category", "tags", "look-alikes"]), min_size=1, max_size=3)
EVERY = 10**9


def walked(ranking, rules, k):
    top = []
    for item in ranking:
        if len(top) < k and all(keeps([*top, item]) for keeps in rules):
            top.append(item)
    return top


def some_caps(random, kinds, items):
    """Each as the routine takes it, and as a test of a whole list. A few values are common."""
    made = [_cap(random, kind, items, int(random.integers(1, 4))) for kind in kinds]
    return tuple(cap for cap, _ in made), [rule for _, rule in made]


def _cap(random, kind, items, limit):
    count = random.choice([2, 6, 40])
    if kind == "look-alikes":
        like = np.triu(random.random((items, items)) < 1 / count, 1)
        like |= like.T
        cap = LookAlikeCap(limit, lambda a, b: like[a, b])
        return cap, lambda top: like[np.ix_(top, top)].sum(1).max() < limit
    has = random.random((items, count)) < 1.5 / count
    if kind == "category":
        has = np.eye(count + 1, count, dtype=bool)[
            (random.random(items) ** 3 * count).round().astype(int)
        ]
    distinct, kinds = np.unique(has, axis=0, return_inverse=True)
    cap = ValueCap(limit, kinds, sparse.csr_array(distinct.astype(np.float32)))
    return cap, lambda top: has[top].sum(0).max() <= limit


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    *SIZES, LEVELS, KINDS, st.sampled_from(["every item", "candidates", "others"]), st.booleans()
)
def test_a_capped_list_is_the_walk_down_the_ranking_and_then_the_spare_items(
    seed, items, k, levels, kinds, form, has_spare
):
    random, scores, had, listable, counts = world(seed, items, levels)
    own, rules = some_caps(random, kinds, items)
    spare = ~listable & (random.random(items) < 0.8) & has_spare
    others = scores[0].copy() if form == "others" else None
    if form == "every item":
        scores[random.random(scores.shape) < 0.02] = np.nan
        given = scores.copy()
    else:
        is_own = random.random(scores.shape) < random.random((9, 1)) ** 2
        rest = -np.inf if others is None else others
        scores = np.where(is_own, np.maximum(scores, scores[0]), rest)
        given = sparse.csr_array((scores[is_own], is_own.nonzero()), scores.shape)
    cut = Cut(k, listable, TieOrder(counts), spare if has_spare else None, caps=own)
    with patch.object(lists, "SCORES_PER_BLOCK", 500), patch.object(caps, "PAIRS_PER_BLOCK", 50):
        found = cut(given, sparse.csr_array(had), others)
    first, then = (by_sorting(scores, had | ~part, counts, EVERY) for part in (listable, spare))
    wanted = [walked(a + b, rules, k) for a, b in zip(first, then, strict=True)]
    assert as_lists(found, scores) == wanted


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 2**32), st.sampled_from([2, 5]), st.sampled_from([0, 1, 3]), KINDS)
def test_the_longest_vectors_and_the_fallback_keep_the_caps(seed, k, skew, kinds):
    random, users, items = np.random.default_rng(seed), 30, 200
    scorer, tables = vectors(random, users, items, skew)
    counts, excluded = random.integers(3, size=items), random.random((users, items)) < 0.2
    (own, rules), fallback = some_caps(random, kinds, items), random.random(items, np.float32)
    cut, known = Cut(k, np.ones(items, bool), TieOrder(counts), caps=own), np.arange(users) > 2
    queries = np.column_stack([np.arange(users), np.zeros(users)]).astype(np.int32)
    with (
        patch.multiple(longest_vectors, FEWEST_ITEMS=1, FEWEST_QUERIES=1),
        patch.object(lists, "PROBED_QUERIES", 10),
    ):
        found = Lister(scorer, cut, sparse.csr_array(excluded), fallback).lists(queries, known)
    scores = np.where(known[:, None], (tables[0] @ tables[1].T).numpy(), fallback)
    rankings = by_sorting(scores, excluded, counts, EVERY)
    assert as_lists(found, scores) == [walked(ranking, rules, k) for ranking in rankings]


def test_lists_that_fill_only_from_the_very_end_take_no_memory_for_each_user_and_item():
    users, items = 2000, 100_000  # 800 MB of scores
    kinds = (np.arange(items) >= items - 3).astype(int)
    cap = ValueCap(2, kinds, sparse.csr_array(np.eye(2, dtype=np.float32)))
    cut = Cut(5, np.ones(items, bool), TieOrder(np.zeros(items, int)), caps=(cap,))
    had = sparse.csr_array((users, items), dtype=bool)
    lister = Lister(Candidates(others=-np.arange(items, dtype=np.float32)), cut, had)
    tracemalloc.start()
    found = lister.lists(np.arange(users)[:, None].repeat(2, 1), np.ones(users, bool))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.item.tolist() == [0, 1, items - 3, items - 2] * users
    assert peak < 100e6
