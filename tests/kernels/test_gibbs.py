import numpy as np
import pytest
import torch

from recsys_core.contract.training_data import TrainingContext
from recsys_core.kernels.loops.gibbs import sweep
from recsys_core.models.fm import FactorizationMachine
from recsys_core.scoring.scorers import score
from recsys_core.training import gibbs_learner as gibbs
from recsys_core.training.job import learner_for
from tests.training.builders import assert_same_weights, protocol_and_split, run, untrained


def sampler_for(task):
    protocol, split = protocol_and_split(task)
    model = untrained("bayes-fm", task, factors=3, features=("all",))
    return learner_for(
        model,
        TrainingContext(split, protocol.task.scale("squared", split.train.ratings), "cpu", True),
    )


def scores_of(sampler, table):
    model = sampler.model
    fm = FactorizationMachine(model.encoding, model.settings, model.task, model.history)
    fm.biases.copy_(table[:, 0]), fm.vectors.copy_(table[:, 1:])
    return sampler.offset + torch.from_numpy(score(fm, sampler.context.split.train.keys))


@pytest.mark.parametrize("field", ["user", "item", "user.age", "item.styles"])
def test_a_row_is_drawn_from_its_bayesian_linear_regression(field):
    sampler = sampler_for("rating")
    row = next(f.first_row for f in sampler.model.encoding.fields if f.name == field)
    table, now = sampler.table.clone(), scores_of(sampler, sampler.table)
    nudged = [table.index_add(0, torch.tensor([row]), step[None]) for step in torch.eye(4)]
    design = torch.stack([scores_of(sampler, each) - now for each in nudged], 1).double()
    precision = 2.0 * design.T @ design + 3.0 * torch.eye(4)
    pull = 2.0 * design.T @ sampler.residuals.double() + 3.0 * (0.1 - table[row])
    noise, root = torch.randn(table.shape), torch.linalg.cholesky(precision)
    move = 1.5 * torch.linalg.solve(precision, pull) + torch.linalg.solve(
        root.T, noise[row].double()
    )

    priors = tuple(np.full((8, 4), value, np.float32) for value in (0.1, 3.0))
    fixed = (sampler.slots, sampler.uses, sampler.field_of_row, priors, 2.0, noise.numpy(), 0.5)
    sweep(sampler.table.numpy(), row, row + 1, *fixed, sampler.residuals.numpy())
    table[row] += move.float()
    torch.testing.assert_close(sampler.table, table, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("task", ["rating", "like"])
def test_residuals_stay_those_of_the_current_sample(task):
    sampler = sampler_for(task)
    list(sampler.epoch(1))
    expected = sampler.latent - scores_of(sampler, sampler.table)
    torch.testing.assert_close(sampler.residuals, expected, atol=1e-4, rtol=0)
    offset, centred = sampler._centred_sample()
    same = scores_of(sampler, centred) - sampler.offset + offset
    torch.testing.assert_close(same, sampler.latent - expected, atol=1e-4, rtol=0)
    assert centred[1:121].mean(0).abs().max() < 1e-6
    if task == "like":
        assert ((sampler.latent > 0) == (sampler.targets > 0)).all()


def test_a_sweep_in_many_steps_is_the_sweep_in_one(monkeypatch):
    whole = run("bayes-fm", features=("all",))[-1]
    monkeypatch.setattr(gibbs, "USES_PER_STEP", 500)
    shares = list(sampler_for("like").epoch(1))
    assert len(shares) > 50 and shares == sorted(shares) and shares[-1] < 1
    assert_same_weights(run("bayes-fm", features=("all",))[-1], whole)
