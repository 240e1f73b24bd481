"""The validation loss, against slow and plain calculations."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.integrate import quad
from scipy.optimize import minimize_scalar

from recsys_core import parallel
from recsys_core.contract.custom_model import CustomModel
from recsys_core.errors import DivergedError
from recsys_core.evaluation import ranking_loss
from recsys_core.evaluation.evaluator import evaluator_for
from recsys_core.evaluation.ranking_evaluator import RankingEvaluator
from recsys_core.registry.models import MODELS
from recsys_core.scoring import lists
from recsys_core.scoring.scorers import score
from recsys_core.splits.encoding import encode
from recsys_core.tasks import TASKS
from tests.training.builders import context_of, curve, run, shop_job, split_of, untrained

RANKING = TASKS["ranking"]()


class Table(CustomModel):
    key, title, tasks = "table", "Table", ("ranking",)
    table = None

    def fit(self, data):
        pass

    def predict(self, users, items):
        return np.full(len(users), np.nan) if self.table is None else self.table[users, items]


def with_scores(table, split):
    job, _ = shop_job(Table, "ranking")
    model = Table(encode(split, None, ()), job.settings, RANKING, split.history)
    model.table = np.float32(table)
    return model


def small_split(users=12, items=20):
    """Each user has 4 items in training, 1 to 3 in validation. No one trains on the last item."""
    train, valid = [], [(0, items)]
    for user in range(users):
        own = (3 * user + np.arange(7)) % items
        train += [(user, item) for item in own[:4]]
        valid += [(user, item) for item in own[4 : 5 + user % 3]]
    return split_of(train, valid, [(0, 9)])


def plain_loss(split, scores_of):
    """Gives each candidate its chance, one by one. `scores_of` is from a key to a row of scores."""
    cases, seen = {}, split.history.seen.toarray()
    for key in split.valid.keys:
        candidates = (split.item_counts > 0) & ~seen[key[0]]
        if candidates[key[1]]:
            row = np.nan_to_num(scores_of(key), nan=-np.inf, neginf=-np.inf)
            places = np.flatnonzero(np.sort(row[candidates])[::-1] == row[key[1]])
            cases.setdefault(key[0], []).append((places, candidates.sum()))

    def at(steepness):
        area = [quad(lambda x: x**-steepness, r, r + 1)[0] for r in range(1, seen.shape[1] + 1)]
        area = np.array(area)
        return np.mean(
            [
                np.mean([-math.log(area[places].mean() / area[:n].sum()) for places, n in own])
                for own in cases.values()
            ]
        )

    return min(at(0), minimize_scalar(at, bounds=(0, ranking_loss.STEEPEST)).fun)


def loss_of(model, split, task=RANKING, **options):
    return RankingEvaluator(split, "valid", task, **options)(model, with_loss=True).loss


@pytest.mark.parametrize("skill", [0.5, 2, 6])
def test_it_is_the_log_loss_of_the_held_out_item_with_ties_and_unlisted_items(skill):
    split, random = small_split(), np.random.default_rng(0)
    table = random.normal(size=(12, 21))
    table[split.valid.keys[:, 0], split.valid.keys[:, 1]] += skill
    table = table.round()
    table[random.random(table.shape) < 0.1] = -np.inf
    table[random.random(table.shape) < 0.1] = np.nan
    expected = plain_loss(split, lambda key: table[key[0]])
    assert loss_of(with_scores(table, split), split) == pytest.approx(expected, abs=1e-4)


def test_only_the_order_counts():
    split, table = small_split(), np.random.default_rng(0).normal(size=(12, 21))
    table[split.valid.keys[:, 0], split.valid.keys[:, 1]] += 1
    one, other = (loss_of(with_scores(t, split), split) for t in (table, 100 * np.exp(table)))
    assert one == other < math.log(16)


def test_constant_or_backward_scores_give_the_log_of_the_candidates():
    split, table = small_split(), np.zeros((12, 21))
    assert loss_of(with_scores(table, split), split) == pytest.approx(math.log(16))
    table[split.valid.keys[:, 0], split.valid.keys[:, 1]] = -1
    assert loss_of(with_scores(table, split), split) == pytest.approx(math.log(16))


def test_sampled_ranking_has_the_drawn_items_as_candidates():
    split, task = small_split(100, 300), replace(RANKING, sampled=True)
    table = np.zeros((100, 301))
    assert loss_of(with_scores(table, split), split, task) == pytest.approx(math.log(100))
    table[split.valid.keys[:, 0], split.valid.keys[:, 1]] = 1
    assert loss_of(with_scores(table, split), split, task) < 0.001


@pytest.mark.parametrize("key", ["popular", "item-knn", "ease", "mf", "neumf"])
def test_every_form_of_scores_gives_it_and_no_other_figure_changes(key, monkeypatch):
    model, (_, split) = untrained(key, "ranking"), shop_job(key, "ranking")
    evaluator, scorer = RankingEvaluator(split, "valid", RANKING), model.scorer()
    found, without = evaluator(model, with_loss=True), evaluator(model)
    expected = plain_loss(split, lambda key: scorer.every_score(key[None])[0])
    assert found.loss == pytest.approx(expected, abs=1e-4)
    assert found.values == without.values and without.loss is None
    monkeypatch.setattr(lists, "SCORES_PER_BLOCK", 2000)
    monkeypatch.setattr(ranking_loss, "SCORES_AT_ONCE", 300)
    monkeypatch.setattr(parallel._caller, "threads", 2)
    assert evaluator(model, with_loss=True).loss == pytest.approx(found.loss, abs=1e-6)


def test_each_item_is_placed_in_its_own_context():
    train = [(user, item, item % 2) for user in range(3) for item in range(3 * user, 3 * user + 3)]
    valid = [(0, 8, 0), (0, 3, 1), (1, 1, 1), (1, 7, 0), (2, 0, 1)]
    split = split_of(train, valid, [(0, 5, 0)], context_columns=1)
    model = with_scores(np.zeros((3, 9)), split)
    model.score = lambda keys: torch.where(keys[:, 2] == 0, keys[:, 1], -keys[:, 1]).float()
    expected = plain_loss(split, lambda key: np.arange(9.0) * (-1) ** key[2])
    assert loss_of(model, split) == pytest.approx(expected, abs=1e-4) and expected < 1


def test_a_sample_is_spread_over_users_and_is_the_same_with_and_without_contexts(monkeypatch):
    monkeypatch.setattr(ranking_loss, "MOST_ITEMS", 12)
    plain, random = small_split(), np.random.default_rng(0)
    parts = plain.train, plain.valid, plain.test
    rows = (np.column_stack([part.keys, random.integers(3, size=len(part))]) for part in parts)
    split, table = split_of(*rows, context_columns=1), random.normal(size=(12, 21))
    table[split.valid.keys[:, 0], split.valid.keys[:, 1]] += 1
    model = with_scores(table, split)
    assert loss_of(model, split) == pytest.approx(loss_of(model, split, in_context=False))
    users = np.repeat(np.arange(12), np.arange(1, 13))
    assert sorted(users[ranking_loss.loss_sample(users, 20)]) == list(range(12))


def test_a_ranker_with_no_number_for_a_score_fails():
    with pytest.raises(DivergedError, match="not numbers"):
        run(Table, "ranking")


@pytest.mark.parametrize(
    "key, task", [(key, task) for key, model in MODELS.items() for task in model.tasks]
)
def test_every_model_of_every_task_has_it(key, task):
    points = curve(run(key, task, compiled=False, epochs=1, factors=4))
    limit = math.log(80) if task == "ranking" else 50
    assert all(0 < point["valid_loss"] <= limit for point in points)


@pytest.mark.parametrize(
    "task, loss", [("rating", "squared"), ("rating", "cross-entropy"), ("like", "cross-entropy")]
)
def test_for_rows_it_is_squared_error_in_the_datas_units_or_log_loss(task, loss):
    model, (job, split) = untrained("mf", task, loss=loss), shop_job("mf", task, loss=loss)
    scale, ratings = context_of(job, split).scale, split.valid.ratings
    found = evaluator_for(split, "valid", scale)(model, with_loss=True)
    expected = found.values["logloss"] if task == "like" else found.values["rmse"] ** 2
    if loss == "squared":  # which is not clipped to the scale, as the training loss is not
        train = split.train.ratings
        expected = np.mean(
            (train.mean() + train.std() * score(model, split.valid.keys) - ratings) ** 2
        )
    assert found.loss == pytest.approx(expected, rel=1e-4)
