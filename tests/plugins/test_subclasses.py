"""What a subclass inherits holds only while it computes the same score."""

import numpy as np
import pytest
import torch
from torch import nn

import recsys_core as rc
from recsys_core.kernels.compiled_optimizer import CompiledOptimizer
from recsys_core.models.fm import FactorizationMachine
from recsys_core.models.nfm import NFM
from tests.plugins.examples import DATA
from tests.training.builders import run


class Renamed(FactorizationMachine):
    defaults = {"factors": 4}


class Doubled(FactorizationMachine):
    def forward(self, fields):
        return 2 * super().forward(fields)


class Shifted(FactorizationMachine):
    def score(self, keys):
        return super().score(keys) + 0.5


class Frozen(rc.EmbeddingModel):
    def build(self):
        self.fixed = nn.Parameter(torch.tensor(0.5), requires_grad=False)
        self.free = nn.Parameter(torch.tensor(0.5))

    def forward(self, fields):
        return self.fixed * self.free * fields.linear


@pytest.mark.parametrize(("model", "in_one_kernel"), [(Renamed, True), (Doubled, False)])
def test_a_subclass_of_fm_keeps_its_kernel_until_it_changes_the_score(
    model, in_one_kernel, monkeypatch
):
    calls = []
    monkeypatch.setattr(CompiledOptimizer, "train_fm", lambda *_, **__: calls.append(1) or [1.0])
    run(model)
    assert bool(calls) == in_one_kernel


def test_a_subclass_of_fm_with_the_same_score_is_explained_by_its_terms():
    why = rc.compare(DATA, Renamed, epochs=2)[Renamed].explain("C1", "P1")
    assert why.kind == "terms" and why.table["value"].sum() == pytest.approx(why.score, abs=1e-4)


@pytest.mark.parametrize("model", [Doubled, Shifted])
def test_a_subclass_of_fm_with_another_score_gets_no_terms_and_a_right_list(model):
    trained = rc.compare(DATA, model, epochs=2)[model]
    why = trained.explain("C1", "P1")
    assert why.kind == "neighbours" and "not parts of the score" in why.text
    top = trained.recommend("C1")
    pairs = trained.predict(["C1"] * 10, top["item"])
    np.testing.assert_allclose(top["score"], pairs["score"], atol=1e-4)


@pytest.mark.parametrize("compiled", [True, False])
def test_a_frozen_parameter_stays_as_it_is(compiled):
    weights = run(Frozen, compiled=compiled)[-1].weights
    assert weights["fixed"] == 0.5 != weights["free"]


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("base", [FactorizationMachine, NFM])
def test_a_built_in_network_trains_its_table_with_every_parameter_frozen(base, compiled):
    class Still(base):
        def build(self):
            super().build()
            self.requires_grad_(False)

    short, long = (run(Still, compiled=compiled, epochs=n, pretrain=False)[-1] for n in (1, 3))
    changed = {n for n in long.weights if not np.array_equal(short.weights[n], long.weights[n])}
    assert changed == {"vectors", "biases"}
