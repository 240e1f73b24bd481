from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from recsys_core.contract.training_data import TrainingData
from recsys_core.models import lightgcn
from recsys_core.scoring.scorers import score
from recsys_core.splits.split import ITEM, USER
from tests.training.builders import context_of, every_score, shop_job, untrained


def weighted(**chosen):
    model = untrained("lightgcn", "ranking", factors=6, **chosen)
    weights = np.random.default_rng(0).uniform(0.2, 3, model.history.seen.nnz).astype(np.float32)
    history = replace(model.history, weights=weights)
    return type(model)(model.encoding, model.settings, model.task, history)


def dense_scores(model, steps):
    had = torch.from_numpy(model.history.matrix.toarray())
    users, items = had.shape
    edges = torch.block_diag(had, had.T).roll(users, 1)
    scaling = edges.sum(1).clamp(min=1e-9).rsqrt()
    graph = scaling[:, None] * edges * scaling
    layers = [graph.matrix_power(k) @ model.table(model.rows) for k in range(steps + 1)]
    p, q = normalize(torch.stack(layers).mean(0)).split([users, items])
    return had, p @ q.T / model.temperature


def loss_of(model):
    data = TrainingData(context_of(*shop_job("lightgcn", "ranking")))
    return model.loss(model.batches(data)[0])


@pytest.mark.parametrize(("steps", "buckets"), [(0, None), (1, None), (3, None), (2, 17)])
def test_scores_loss_and_gradient_are_those_of_the_dense_equation(steps, buckets):
    model = weighted(layers=(steps,) if steps else (), bucket_size=buckets)
    had, scores = dense_scores(model, steps)
    bonus = 0.3 * had.sum(0).log().nan_to_num(neginf=0)
    given = torch.from_numpy(every_score(model, [[user, 0] for user in range(len(had))]))
    torch.testing.assert_close(given, scores + bonus, atol=1e-4, rtol=0)
    known = torch.from_numpy(model.history.rankable)
    expected = -(had[:, known] * scores[:, known].log_softmax(1)).sum() / had.sum()
    loss = loss_of(model)
    torch.testing.assert_close(loss, expected)
    ours, theirs = (torch.autograd.grad(each, model.table.weight) for each in (loss, expected))
    torch.testing.assert_close(ours, theirs)


def test_groups_of_items_estimate_the_whole_softmax(monkeypatch):
    model = weighted(temperature=1.0)
    whole = loss_of(model).item()
    monkeypatch.setattr(lightgcn, "DRAWN_ITEMS", 25)
    estimates = [loss_of(model).item() for _ in range(10)]
    assert np.ptp(estimates) > 0 and np.mean(estimates) == pytest.approx(whole, abs=0.02)


def test_scores_follow_the_weights_after_training_and_after_loading():
    model, keys = weighted(popularity_bonus=0), np.array([[1, 2], [3, 4]], np.int32)
    first, saved = score(model, keys), {n: t.clone() for n, t in model.get_state().items()}
    model.train().table.weight.data.normal_()
    assert not np.allclose(score(model, keys), first)
    model.set_state(saved)
    np.testing.assert_array_equal(score(model, keys), first)
    vectors = model.embed(USER, keys[:, USER]) * model.embed(ITEM, keys[:, ITEM])
    np.testing.assert_allclose(vectors.sum(1) / model.temperature, first, atol=1e-5)
