"""The shared layers' kernels, replays, blocks and threads, against plain PyTorch."""

import random

import numpy as np
import pytest
import torch
from torch import nn

import recsys_core as rc
from benchmarks.copy_of_deepfm import CopyOfDeepFM
from recsys_core import parallel
from recsys_core.kernels import compiled_optimizer
from recsys_core.models import ials
from recsys_core.registry.models import MODELS
from recsys_core.scoring import lists
from tests.training.builders import (
    assert_same_weights,
    curve,
    learner_of,
    protocol_and_split,
    run,
    take_step,
)

NETWORKS = ["mlp", "neumf", "nfm", "wide-deep", "deepfm", "two-tower", "dcn-v2"]
SMALL = {
    "optimizer": "sgd",
    "learning_rate": 0.3,
    "layers": (9, 5),
    "factors": 7,
    "pretrain": False,
}
THREE_BLOCKS = 3001


def keys_for(step, rows):
    keys = torch.from_numpy(protocol_and_split("rating")[1].train.keys)
    return keys[torch.randint(len(keys), (rows,), generator=torch.Generator().manual_seed(step))]


def assert_steps_agree(model, rows=THREE_BLOCKS, **chosen):
    """The first is recorded, and the others replayed. Returns the shortcuts that were taken."""
    ours, plain = (learner_of(model, compiled, **SMALL | chosen) for compiled in (True, False))
    losses = []
    for learner in ours, plain:
        losses.append([])
        for step in range(4):
            torch.manual_seed(step)
            losses[-1].append(take_step(learner, keys_for(step, rows)))
    assert losses[0] == pytest.approx(losses[1], rel=1e-4)
    torch.testing.assert_close(
        ours.model.state_dict(), plain.model.state_dict(), rtol=1e-3, atol=2e-5
    )
    return ours._train.compiled.__self__.may


@pytest.mark.parametrize("key", NETWORKS)
@pytest.mark.parametrize("batch_norm", [False, True])
def test_every_network_is_replayed_with_autograds_gradients(key, batch_norm):
    may = assert_steps_agree(key, batch_norm=batch_norm, features=("all",), learning_rate=0.02)
    assert may.replay and may.split != batch_norm


@pytest.mark.parametrize("activation", ["relu", "sigmoid", "tanh", "gelu"])
@pytest.mark.parametrize("batch_norm", [False, True])
@pytest.mark.parametrize("rows", [1, 50])
def test_every_activation_has_autograds_gradients(activation, batch_norm, rows):
    chosen = {"activation": activation, "batch_norm": batch_norm, "learning_rate": 0.05}
    assert_steps_agree("nfm", rows, **chosen)


@pytest.mark.parametrize("activation", ["relu", "sigmoid", "tanh", "gelu"])
@pytest.mark.parametrize("batch_norm", [False, True])
def test_a_step_with_dropout_has_the_gradient_of_its_own_loss(activation, batch_norm):
    chosen = {"dropout": 0.4, "l2": 0.0, "activation": activation, "batch_norm": batch_norm}
    learner, rate = learner_of("nfm", **SMALL | chosen | {"layers": (16, 9)}), 3e-3
    model, optimizer, keys = learner.model, learner.optimizer, keys_for(0, 33)
    learner._train.compiled.__self__.optimizer.rule = (
        2,
        rate,
        0.0,
        0.0,
        0.0,
        0.0,
    )  # only the vectors move
    model.vectors *= 3
    optimizer.dense *= 2
    before = model.vectors.clone()
    first = take_step(learner, keys)
    moved = (model.vectors - before).square().sum().item()
    optimizer.steps = 0  # and so the same units are dropped
    # A small step of rate r along the gradient lowers the loss by its squared length over r.
    assert first - take_step(learner, keys) == pytest.approx(moved / rate, rel=0.05)


class Dropping(rc.EmbeddingModel):
    """Its loss is the share of units that are kept, times their gain."""

    uses = rc.EmbeddingModel.uses | {"layers", "dropout"}

    def build(self):
        self.drop = MODELS["nfm"](
            self.encoding, self.settings, self.task, self.history
        ).after_pooling
        self.register_buffer("seen", torch.zeros(2, 999, 7))

    def forward(self, fields):
        ones = 0 * fields.vectors[:, 0] + 1
        for n in range(2):
            self.seen[n, : len(ones)] = self.drop(ones).detach()
        return fields.linear


def test_dropout_drops_its_share_afresh_in_each_layer_and_step():
    learner, masks = learner_of(Dropping, dropout=0.3, factors=7), []
    for step in range(3):
        take_step(learner, keys_for(step, 999))
        masks += learner.model.seen.flatten(1).clone()
    masks = torch.stack(masks)
    assert masks.unique().tolist() == pytest.approx([0, 1 / 0.7])
    assert masks.mean(1).tolist() == pytest.approx([1] * 6, abs=0.03)
    assert (masks.corrcoef() - torch.eye(6)).abs().max() < 0.05


def test_a_copy_of_deepfm_is_replayed_and_gets_its_digits():
    chosen = {"dropout": 0.2, "batch_size": 64, "l2": 0.1, "learning_rate": 0.003}
    assert_same_weights(run(CopyOfDeepFM, **chosen)[-1], run("deepfm", **chosen)[-1])
    assert assert_steps_agree(CopyOfDeepFM) == (True, True)


class Own(rc.EmbeddingModel):
    uses = rc.EmbeddingModel.uses | {"layers"}

    def build(self):
        self.tower, self.norm = rc.Tower(7, self.settings), nn.BatchNorm1d(7)
        self.gate = nn.Parameter(torch.zeros(()))
        self.register_buffer("average", torch.zeros(7))
        self.sizes, self.warmth = [], 1.0

    def forward(self, fields):
        users, items = fields.vectors.unbind(1)
        return fields.linear + self.tower(self.changed(users, fields) * items).squeeze(1)


def counted(self, users, _):
    self.warmth *= 0.5
    return users


def listed(self, users, _):
    self.sizes.append(len(users))
    return users


def reassigned(self, users, _):
    self.average = 0.5 * self.average + users.detach().mean(0)
    return users + self.average


def hooked(self, users, _):
    with self.tower[0].register_forward_hook(lambda _, __, outputs: 2 * outputs):
        return users + self.tower(users)


CHANGES = {
    "functions": (lambda self, x, _: x.sin() * x.softmax(1).clamp(max=0.15), (True, True)),
    "the tower twice": (lambda self, x, _: x + self.tower(x), (True, True)),
    "a hook": (hooked, (True, True)),
    "its own norm": (lambda self, x, _: self.norm(x), (True, False)),
    "the batch's mean": (lambda self, x, _: x - 0 * self.gate * x.mean(0), (True, False)),
    "the next row": (lambda self, x, _: x + x.roll(1, 0), (True, False)),
    "noise": (lambda self, x, _: nn.functional.dropout(x, 0.5), (True, False)),
    "a buffer": (lambda self, x, _: x + self.average.add_(0.1).clone(), (True, False)),
    "a new buffer": (reassigned, (False, False)),
    "a branch": (lambda self, x, _: x if x[0, 0] > 0 else -x, (False, False)),
    "a mask": (lambda self, x, _: x * x[x > 0].mean(), (False, False)),
    "a list": (lambda self, x, _: x * x.tolist()[0][0], (False, False)),
    "numpy": (lambda self, x, _: x * torch.from_numpy(np.sign(x.detach().numpy())), (False, False)),
    "a chance": (lambda self, x, _: x if random.random() < 2 else -x, (False, False)),
    "a schedule": (counted, (False, False)),
    "a log": (listed, (False, False)),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_plug_in_is_replayed_or_split_only_where_that_changes_nothing(name):
    change, allowed = CHANGES[name]
    assert assert_steps_agree(type("Mine", (Own,), {"changed": change})) == allowed


def test_a_plug_in_can_ask_for_its_forward_at_every_step():
    calls = []
    methods = {"changed": lambda _, users, __: calls.append(1) or users, "replays": False}
    assert_steps_agree(type("Mine", (Own,), methods))
    assert len(calls) == 2 * 4


@pytest.mark.parametrize(
    ("key", "task", "chosen"),
    [
        ("nfm", "rating", {"dropout": 0.2}),
        ("nfm", "like", {"batch_norm": True, "dropout": 0.2}),
        ("neumf", "ranking", {"loss": "bpr", "batch_size": 5000}),
        ("wide-deep", "rating", {"features": ("all",)}),
        ("mf", "ranking", {"loss": "softmax"}),
        ("ials", "ranking", {}),
    ],
)
def test_any_number_of_threads_gives_the_same_digits(key, task, chosen, monkeypatch, request):
    monkeypatch.setattr(compiled_optimizer, "VALUES_PER_THREAD", 1)
    monkeypatch.setattr(lists, "SCORES_PER_BLOCK", 1000)
    monkeypatch.setattr(ials, "ROWS_PER_BLOCK", 8)
    request.addfinalizer(lambda: parallel.set_threads(1))
    runs = []
    for threads in 1, 2, 3:
        parallel.set_threads(threads)
        runs.append(run(key, task, size=(6000, 300, 100), **{"batch_size": 4096} | chosen))
    for other in runs[1:]:
        assert curve(other) == curve(runs[0])
        assert other[-1].result["test"] == runs[0][-1].result["test"]
        assert_same_weights(other[-1], runs[0][-1])
