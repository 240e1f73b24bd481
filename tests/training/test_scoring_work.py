"""A network scores every pair for each look at its lists, so no look is wasted."""

import numpy as np
import pytest

from recsys_core import parallel
from recsys_core.contract import layers
from recsys_core.evaluation.ranking_evaluator import RankingEvaluator
from recsys_core.training import loop
from recsys_core.training.records import Point
from recsys_core.workers.recording import record, train_here
from tests.training.builders import curve, every_score, restored, run, shop_job, untrained


@pytest.fixture
def looks(monkeypatch):
    """The part and the number of users of each scoring."""
    found, scoring = [], RankingEvaluator.in_steps

    def counted(evaluator, *given, **more):
        found.append((evaluator.part, len(evaluator.groups)))
        return scoring(evaluator, *given, **more)

    monkeypatch.setattr(RankingEvaluator, "in_steps", counted)
    monkeypatch.setattr(loop, "REPORT_SECONDS", np.inf)
    monkeypatch.setattr(loop, "FIRST_REPORT_SECONDS", np.inf)
    return found


@pytest.mark.parametrize("key", ["mf", "mlp", "nfm", "neumf"])
def test_the_best_epochs_lists_are_judged_without_scoring_again(key, looks):
    job, split = shop_job(key, "ranking", epochs=8, patience=0, learning_rate=0.1, batch_size=512)
    *points, outcome = loop.train(job, split)
    assert outcome.result["best_epoch"] < len(curve(points))
    assert [part for part, _ in looks] == ["valid"] * len(curve(points)) + ["test"]
    again = RankingEvaluator(split, "valid", job.task)(restored(outcome, job, split))
    assert outcome.result["valid"] == again.values
    for name, influence in again.influence.items():
        np.testing.assert_array_equal(outcome.influence[f"valid/{name}"], influence)


@pytest.mark.parametrize(("key", "is_glimpse"), [("mlp", True), ("mf", False)])
def test_only_a_networks_first_point_is_from_a_few_users(key, is_glimpse, looks, monkeypatch):
    quiet = run(key, "ranking", batch_size=64)
    everyone = looks[0][1]
    looks.clear()
    monkeypatch.setattr(loop, "FIRST_REPORT_SECONDS", 0)
    monkeypatch.setattr(loop, "GLIMPSE_USERS", 20)
    records = run(key, "ranking", batch_size=64)
    first, *others = (each for each in records if isinstance(each, Point))
    assert first.is_glimpse == is_glimpse and not any(point.is_glimpse for point in others)
    assert first.values["epoch"] < 1 and first.values.keys() == others[0].values.keys()
    assert [users for _, users in looks[:2]] == [20 if is_glimpse else everyone, everyone]
    assert curve(records) == curve(quiet)


def test_the_next_point_replaces_a_glimpse_in_the_store(store, ask, looks, monkeypatch):
    monkeypatch.setattr(loop, "FIRST_REPORT_SECONDS", 0)
    (plan,), stored = store.enqueue(ask("mlp", task="ranking", epochs=2, batch_size=64).plans()), []

    def watched(*order):
        for step in train_here(*order):
            yield step
            stored.append([point["epoch"] for point in store.curve(plan.id)])

    record(store, store.claim(plan.id), watched)
    (glimpse,), *later = stored
    assert 0 < glimpse < 1 and later[:2] == [[1], [1, 2]]


@pytest.mark.parametrize("key", ["mlp", "nfm", "neumf"])
def test_a_second_thread_shares_the_pairs_and_changes_no_digit(key, monkeypatch):
    monkeypatch.setattr(layers, "HIDDEN_VALUES_PER_BLOCK", 1)
    model, queries = untrained(key, "ranking"), [[user, 0] for user in range(100)]
    alone = every_score(model, queries)
    monkeypatch.setattr(parallel._caller, "threads", 2)
    np.testing.assert_array_equal(every_score(model, queries), alone)
