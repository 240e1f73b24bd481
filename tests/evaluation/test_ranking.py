from itertools import permutations

import numpy as np
import pytest
import torch
from sklearn.metrics import ndcg_score

from recsys_core.evaluation.ranking_evaluator import place
from recsys_core.metrics import measure
from recsys_core.metrics.lists import Lists
from tests.training.builders import lists_of


def judge(scores, query, column, k):
    lists = lists_of(scores.numpy(), k, keeps_ties=True)
    judged = Lists(k, query, place(lists, query, column, k, shares_ties=True))
    found = measure(["ndcg", "recall", "hit", "precision", "mrr", "map"], judged)
    return {name: value + len(influence) * influence for name, (value, influence) in found.items()}


def over_every_order(scores, wanted, k):
    """Each metric, averaged over every way to break the ties."""
    gains, figures = 1 / np.log2(np.arange(k) + 2), []
    for order in permutations(np.isfinite(scores).nonzero()[0]):
        hits = np.isin(sorted(order, key=lambda item: -scores[item])[:k], wanted)
        ndcg = gains[: len(hits)] @ hits / gains[: len(wanted)].sum()
        ranks = hits.nonzero()[0] + 1
        average_precision = (np.arange(1, len(ranks) + 1) / ranks).sum() / min(len(wanted), k)
        shares = hits.sum() / len(wanted), hits.any(), hits.sum() / k
        figures.append((ndcg, *shares, (1 / ranks).max(initial=0), average_precision))
    return np.mean(figures, 0)


@pytest.mark.parametrize("k", [1, 2, 4, 9])
def test_ties_and_exclusions_earn_the_average_over_every_order(k):
    random = np.random.default_rng(k)
    scores = random.choice(np.float32([-np.inf, 0, 1, 1, 2]), (40, 5))
    wanted = [random.choice(5, random.integers(1, 4), replace=False) for _ in scores]
    query = np.repeat(np.arange(40), [len(each) for each in wanted])
    judged = judge(torch.from_numpy(scores), query, np.concatenate(wanted), k)
    expected = [over_every_order(*each, k) for each in zip(scores, wanted, strict=True)]
    np.testing.assert_allclose(np.column_stack([*judged.values()]), expected, atol=1e-9)


def test_ndcg_matches_scikit_learn():
    random = np.random.default_rng(0)
    scores, relevant = random.random((30, 200)).round(2), random.random((30, 200)) < 0.08
    ours = judge(torch.from_numpy(scores), *relevant.nonzero(), 10)["ndcg"].mean()
    assert ours == pytest.approx(ndcg_score(relevant, scores, k=10))


def test_equal_scores_hit_one_time_in_ten_among_a_hundred():
    scores = torch.zeros(2, 100)
    assert judge(scores, np.arange(2), np.array([0, 99]), 10)["hit"] == pytest.approx([0.1, 0.1])


@pytest.mark.parametrize("levels", [3, 2000, 10**6])
def test_a_wide_catalogue_gives_the_lists_of_a_plain_top_k(levels):
    scores = torch.randint(levels, (50, 3001), generator=torch.Generator().manual_seed(0)).float()
    top = lists_of(scores.numpy(), 10).item.reshape(50, 10)
    assert np.array_equal(top, scores.argsort(descending=True, stable=True)[:, :10])
