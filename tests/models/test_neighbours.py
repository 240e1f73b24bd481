"""Item kNN, RP3beta, iALS and EASE within its budget, against their dense definitions."""

import copy
from dataclasses import replace

import numpy as np
import pytest

from recsys_core.contract.model import Size
from recsys_core.model_parts import neighbour_model
from recsys_core.models import ease, ials
from recsys_core.registry.models import MODELS
from recsys_core.scoring.scorers import Picks, keys_of
from recsys_core.settings import Settings
from recsys_core.splits.encoding import encode
from recsys_core.splits.split import ITEM, USER
from recsys_core.tasks import Ranking
from recsys_core.training import loop
from recsys_core.training.job import Job, learner_for
from recsys_core.training.records import Checkpoint
from tests.findings import said
from tests.training.builders import (
    assert_same_weights,
    context_of,
    curve,
    every_score,
    run,
    run_on,
    shop_job,
    split_of,
)

USERS, ITEMS = 60, 40
EVERY_ITEM = np.arange(ITEMS)


def event_weights():
    """No two are equal, so no similarities tie. The first user and item have no training rows."""
    random = np.random.default_rng(0)
    x = random.uniform(0.5, 2, (USERS, ITEMS)) * (random.random((USERS, ITEMS)) < 0.25)
    x[0] = x[:, 0] = 0
    return x


def fitted(key, x, repeat_items="exclude", epochs=1, **settings):
    split = split_of(np.argwhere(x), [(0, 0)], [(0, 0)], items=x.shape[1])
    split = replace(split, train=replace(split.train, weights=x[x > 0].astype(np.float32)))
    job = Job(MODELS[key], Settings.of(settings), Ranking(repeat_items=repeat_items))
    job.seed(0, 0)
    model = job.model(encode(split, None, ()), job.settings, job.task, split.history)
    learner = learner_for(model, context_of(job, split))
    for epoch in range(epochs):
        shares = list(learner.epoch(epoch + 1))
        assert shares == sorted(shares) and 0 <= shares[0] <= shares[-1] <= 1
    return model, learner


def all_scores(model):
    return every_score(model, keys_of(model, USER, np.arange(USERS)))


def by_rows(table):
    return table / table.sum(1, keepdims=True).clip(1e-30)


def cosines(x):
    lengths = np.linalg.norm(x, axis=0)
    return x.T @ x / (np.outer(lengths, lengths) + 3)


def walks(x):
    return by_rows(x.T) ** 0.7 @ by_rows(x) ** 0.7 / x.sum(0).clip(1e-9) ** 0.4


@pytest.mark.parametrize("repeat_items", ["exclude", "include"])
@pytest.mark.parametrize("neighbours", [5, 100])
@pytest.mark.parametrize(("key", "definition"), [("item-knn", cosines), ("rp3beta", walks)])
def test_each_item_keeps_its_best_neighbours(
    key, definition, neighbours, repeat_items, monkeypatch
):
    monkeypatch.setattr(neighbour_model, "PAIRS_PER_BLOCK", 100)
    x, own = event_weights(), {"shrinkage": 3, "walk_power": 0.7, "popularity_discount": 0.4}
    model, _ = fitted(key, x, repeat_items, neighbours=neighbours, **own)
    expected = definition(x) * (1 - np.eye(ITEMS) * (repeat_items == "exclude"))
    expected = by_rows(expected * ((-expected).argsort(1).argsort(1) < neighbours))
    np.testing.assert_allclose(model.scorer().weights(EVERY_ITEM, EVERY_ITEM), expected, atol=1e-6)
    np.testing.assert_allclose(all_scores(model), x @ expected, atol=1e-5)
    assert model.parameter_count() == np.count_nonzero(expected)


@pytest.mark.parametrize("key", ["item-knn", "rp3beta"])
def test_items_that_share_no_user_have_no_weights(key):
    pairs = [(n, n) for n in range(5)]
    result = run_on(split_of(pairs, [(0, 1)], [(1, 2)]), key, "ranking")[-1].result
    assert result["parameters"] == 0 and "learned nothing" in said(result["warnings"])[0]


def least_squares(x, fixed, confidence, l2):
    """One row of `x` at a time, over every pair."""
    vectors = []
    for row in x:
        weighted = fixed.T * (1 + confidence * row)
        penalty = l2 * (1 + confidence) * (row.sum() + 50) / 2 + ials.LEAST_PENALTY
        system = weighted @ fixed + penalty * np.eye(fixed.shape[1])
        vectors.append(np.linalg.solve(system, weighted @ (row > 0)))
    return np.array(vectors)


def test_ials_ends_at_the_least_squares_of_both_sides_and_reports_their_error(monkeypatch):
    monkeypatch.setattr(ials, "ROWS_PER_BLOCK", 16)
    x = event_weights()
    model, learner = fitted("ials", x, epochs=150, factors=6, l2=0.02, confidence=4.0)
    users, items = model.embed(USER, np.arange(USERS)), model.embed(ITEM, EVERY_ITEM)
    np.testing.assert_allclose(users, least_squares(x, items, 4, 0.02), atol=2e-3)
    np.testing.assert_allclose(items, least_squares(x.T, users, 4, 0.02), atol=2e-3)
    errors = (1 + 4 * x) * ((x > 0) - all_scores(model)) ** 2
    assert learner.train_loss() == pytest.approx(errors.sum() / (1 + 4 * x)[x > 0].sum(), rel=1e-4)
    assert learner.train_loss() < 0.6 and not users[0].any() and not items[0].any()


def test_ials_gives_a_new_user_the_scores_of_a_trained_one_with_the_same_items():
    x = (event_weights() > 0).astype(float)
    model, learner = fitted("ials", x, epochs=150, factors=6, l2=0.02)
    liked = x[7] > 0  # every other item is a dislike, which counts as not having it
    picks = Picks(EVERY_ITEM, x[7], liked, learner.context.scale)
    scores = model.scorer().new_user(picks)
    np.testing.assert_allclose(scores, all_scores(model)[7], atol=2e-3)
    assert model.scorer().new_user(picks._replace(liked=liked & False)) is None


def test_ials_with_no_penalty_and_more_factors_than_items_fits_every_pair():
    x = event_weights()
    model, _ = fitted("ials", x, epochs=10, factors=100, l2=0.0)
    np.testing.assert_allclose(all_scores(model), x > 0, atol=0.05)


def test_ials_resumes_from_any_checkpoint_to_the_unbroken_result(monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop, "TRAINING_PER_CHECKPOINT", 0)
    job, split = shop_job("ials", "ranking", epochs=5, patience=0)
    records = [copy.deepcopy(record) for record in loop.train(job, split)]
    checkpoints = [record for record in records if isinstance(record, Checkpoint)]
    losses = [point["train_loss"] for point in curve(records)]
    assert len(checkpoints) == 4 and 0 < losses[-1] < losses[0] < 1
    for checkpoint in checkpoints:
        resumed = list(loop.train(job, split, checkpoint))
        assert curve(resumed) == curve(records)[checkpoint.position.epoch :]
        assert_same_weights(resumed[-1], records[-1])


def test_ease_beyond_its_budget_is_ease_on_the_most_popular_items(monkeypatch):
    x = event_weights()
    kept = np.sort(np.argsort(-x.sum(0))[:25])
    expected = np.zeros((ITEMS, ITEMS))
    expected[np.ix_(kept, kept)] = fitted("ease", x[:, kept], ridge=5.0)[0].arrays["weights"]
    monkeypatch.setattr(ease.EASE, "most_items", 25)
    model, learner = fitted("ease", x, ridge=5.0)
    np.testing.assert_allclose(model.scorer().weights(EVERY_ITEM, EVERY_ITEM), expected, atol=1e-6)
    np.testing.assert_allclose(all_scores(model), x @ expected, atol=1e-5)
    share = 1 - np.count_nonzero(x[:, kept]) / np.count_nonzero(x)
    (warning,) = said(learner.warnings)
    assert "2.5 kB, it keeps the 25 most popular of 39" in warning and f"{share:.1%}" in warning
    vast = Size(10**6, 10**6, 10**8, 0, 2)
    assert model.bytes_to_train(vast, model.settings) == 12 * 25**2


def test_ease_at_its_budget_keeps_every_item_and_stores_only_weights(monkeypatch):
    usual = run("ease", "ranking")[-1]
    monkeypatch.setattr(ease.EASE, "most_items", len(usual.weights["weights"]))
    outcome = run("ease", "ranking")[-1]
    assert list(outcome.weights) == ["weights"] and not said(outcome.result["warnings"])
    assert_same_weights(outcome, usual)


@pytest.mark.parametrize("key", ["item-knn", "rp3beta", "ials"])
def test_on_pure_chance_it_finds_no_more_than_a_random_list(key):
    random = np.random.default_rng(0)
    pairs = random.permutation(np.argwhere(random.random((300, 200)) < 0.1))
    split = split_of(pairs[1200:], pairs[:600], pairs[600:1200])
    result = run_on(split, key, "ranking", l2=0.1, epochs=5)[-1].result
    assert result["test"]["recall@10"] == pytest.approx(10 / 182, abs=0.03)
