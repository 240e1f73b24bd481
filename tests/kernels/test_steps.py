"""Compiled training against plain PyTorch, and that against torch.optim."""

import pytest
import torch

from recsys_core.models.fm import FactorizationMachine
from recsys_core.models.nfm import NFM
from recsys_core.registry.models import MODELS
from recsys_core.training.optimizers import BIAS_L2_SHARE, Optimizer
from tests.training.builders import (
    assert_same_weights,
    curve,
    every_score,
    learner_of,
    protocol_and_split,
    run,
    take_step,
    untrained,
)

ALL = ("all",)
DESCENDING = [key for key, model in MODELS.items() if "optimizer" in model.uses]


def assert_both_paths_agree(model, task="rating", **chosen):
    chosen = {"epochs": 1, "factors": 6, "layers": (8, 4), "batch_size": 700} | chosen
    compiled, plain = (run(model, task, path, **chosen) for path in (True, False))
    for ours, theirs in zip(curve(compiled), curve(plain), strict=True):
        for loss in "train_loss", "valid_loss":
            assert ours[loss] == pytest.approx(theirs[loss], rel=1e-4)
    assert_same_weights(compiled[-1], plain[-1], 1e-4)


# Plain SGD shows any error in a gradient's size, which Adam would scale away.
@pytest.mark.parametrize("key", DESCENDING)
@pytest.mark.parametrize(
    ("task", "chosen"),
    [
        ("rating", {"features": ALL}),
        ("like", {"bucket_size": 11, "layers": ()}),
        ("ranking", {"loss": "bpr", "negatives": 2, "batch_size": 2500}),
    ],
)
def test_every_model_trains_alike_on_both_paths(key, task, chosen):
    assert_both_paths_agree(key, task, optimizer="sgd", learning_rate=0.1, **chosen)


@pytest.mark.parametrize("key", ["fm", "mlp", "gmf"])
@pytest.mark.parametrize("optimizer", ["adam", "adagrad"])
def test_every_optimiser_trains_alike_on_both_paths(key, optimizer):
    assert_both_paths_agree(key, "like", optimizer=optimizer, learning_rate=0.003, epochs=2)


def test_the_other_losses_train_alike_on_both_paths():
    assert_both_paths_agree("two-tower", "ranking", optimizer="sgd", learning_rate=0.001)
    assert_both_paths_agree("mf", "ranking", loss="softmax", optimizer="sgd")
    assert_both_paths_agree("mf", "ranking", loss="cross-entropy", optimizer="sgd")
    assert_both_paths_agree("mf", "rating", loss="cross-entropy", optimizer="sgd")


@pytest.mark.parametrize("name", ["adam", "adagrad", "sgd"])
def test_when_every_row_is_touched_the_steps_are_those_of_torch_optim(name):
    model = untrained("mf", optimizer=name, learning_rate=0.01, l2=0.3, bucket_size=3)
    index, weight = model.slots(torch.from_numpy(protocol_and_split("rating")[1].train.keys[:60]))
    targets, shares = torch.linspace(-1, 1, 60), torch.linspace(0.5, 2, 7)
    ours = Optimizer(model, shares)
    v, b, offset = (
        t.detach().clone().requires_grad_() for t in (model.vectors, model.biases, model.offset)
    )
    kind = {"adam": torch.optim.Adam, "adagrad": torch.optim.Adagrad, "sgd": torch.optim.SGD}[name]
    theirs = kind([{"params": [v, offset]}, {"params": [b], "lr": ours.bias_rate}], lr=0.01)
    for _ in range(5):
        fields = model.gather(index, weight)
        fields.linear.requires_grad_(), fields.vectors.requires_grad_()
        ours.step(fields, (model(fields) - targets).square().mean(), torch.tensor(1.0))
        errors = offset + b[index].sum(1) + v[index].prod(1).sum(1) - targets
        sizes = shares * (v.square().sum(1) + BIAS_L2_SHARE * b.square())
        theirs.zero_grad()
        (errors.square() + 0.3 * sizes[index].sum(1)).mean().backward()
        theirs.step()
    torch.testing.assert_close((model.vectors, model.biases, model.offset), (v, b, offset))


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("key", ["mf", "mlp"])
def test_a_step_moves_only_the_rows_that_it_touches(key, compiled):
    learner, keys = learner_of(key, compiled), torch.tensor([[3, 5], [3, -1]], dtype=torch.int32)
    before = learner.model.vectors.clone()
    take_step(learner, keys)
    moved = (learner.model.vectors != before).any(1).nonzero().flatten()
    assert moved.tolist() == learner.model.slots(keys)[0][0].tolist()


@pytest.mark.parametrize("parent", [FactorizationMachine, NFM])
def test_a_subclass_with_its_own_forward_is_trained_and_ranked_by_it(parent):
    class Doubled(parent):
        def forward(self, fields):
            return 2 * super().forward(fields)

    chosen = {"optimizer": "sgd", "pretrain": False}
    assert_both_paths_agree(Doubled, **chosen)
    assert curve(run(Doubled, **chosen)) != curve(run(parent, **chosen))
    doubled, single = (every_score(untrained(model), [[1, 0]]) for model in (Doubled, parent))
    torch.testing.assert_close(doubled, 2 * single)
