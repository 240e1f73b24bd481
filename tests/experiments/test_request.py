from unittest.mock import Mock

import pytest
import torch

from recsys_core import InputError
from recsys_core.store.runs import Plan
from recsys_core.workers.gpu import own_gpu
from tests.findings import said


def test_a_label_holds_only_the_settings_that_differ(ask):
    default = ask().plan("mf").settings["learning_rate"]
    request = ask("bias,mf,nfm", factors=5, layers="none", learning_rate=default, seed=3)
    labels = [plan.label for plan in request.plans()]
    assert labels[1] == "MF, 5 factors"
    assert labels[2].startswith("NFM, 5 factors, no layers")
    assert "factors" not in labels[0]
    assert ask(factors=1, epochs=1).plan("mf").label == "MF, 1 factor, 1 epoch"


def test_a_setting_that_a_model_ignores_does_not_make_a_new_run(ask):
    assert ask(layers="8,4").plans()[0].id == ask().plans()[0].id
    assert said(ask(layers="8,4").warnings()) == ["layers has no effect on mf."]


@pytest.mark.parametrize(
    "change",
    [{"factors": 3}, {"seed": 1}, {"task": "like"}, {"split": "latest"}, {"split_seed": 1}],
)
def test_whatever_changes_the_numbers_changes_the_id(ask, change):
    assert ask(**change).plans()[0].id != ask().plans()[0].id


def test_seeds_share_a_family_and_a_model_with_no_seed_runs_once(ask):
    plans = ask("mf,popular", task="ranking", seeds=3, seed=5).plans()
    assert [plan.settings.get("seed") for plan in plans] == [5, None, 6, 7]
    assert len({plan.configuration for plan in plans}) == 2


def test_a_plan_keeps_its_id_through_json(ask):
    (plan,) = ask("nfm", layers=(8, 4), features="all", task="like", threshold=4).plans()
    assert Plan.from_json(plan.to_json()).id == plan.id


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"factors": 0}, "factors must be a whole number from 1 to 4,096"),
        ({"factor": 8}, "Did you mean factors"),
        ({"models": "svd"}, "no model called 'svd'"),
        ({"models": "ease"}, "cannot do the rating task"),
        ({"models": []}, "at least one model"),
        ({"factors": 4096, "bucket_size": 10**9}, "would need about .* TB"),
    ],
)
def test_what_cannot_be_trained_is_refused_while_planning(ask, options, message):
    with pytest.raises(InputError, match=message):
        ask(**options).plans()


def test_cuda_is_refused_where_there_is_none(ask, gpu, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert ask(device="auto").device == "cpu"
    with pytest.raises(InputError, match="no CUDA device"):
        ask(device="cuda")


@pytest.fixture
def gpu(monkeypatch):
    """PyTorch lists a card. Nothing runs on it, so the trial step really fails."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "synchronize", Mock(side_effect=RuntimeError("No kernel.")))
    own_gpu.cache_clear()
    yield
    own_gpu.cache_clear()


def test_auto_passes_over_a_gpu_that_fails_a_step_and_says_so(ask, gpu):
    assert [plan.device for plan in ask().plans()] == ["cpu"]
    assert "a trial step failed on the GPU" in said(ask().warnings())[0]
    assert (
        said(ask(device="cpu").warnings()) == [] and ask(device="cuda").plans()[0].device == "cuda"
    )


def test_auto_keeps_a_model_that_outgrows_the_gpu_on_the_cpu(ask, gpu, monkeypatch):
    monkeypatch.setattr("recsys_core.workers.gpu._trial_step", lambda: None)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: Mock(total_memory=2e7))
    models = {"mf": {"factors": 2}, "fm": {"factors": 4096}}
    assert [plan.device for plan in ask(models).plans()] == ["cuda", "cpu"]
    assert said(ask(models).warnings()) == [
        "FM trains on the CPU, as it would not fit in the GPU's memory."
    ]
    assert {plan.device for plan in ask(models, device="cuda").plans()} == {"cuda"}


@pytest.mark.parametrize(
    ("options", "warns"), [({"k": 1000}, True), ({"k": 100, "sampled": True}, True), ({}, False)]
)
def test_a_list_as_long_as_the_catalogue_is_warned_of(ask, options, warns):
    warnings = " ".join(said(ask(task="ranking", **options).warnings()))
    assert ("cannot tell models apart" in warnings) == warns
