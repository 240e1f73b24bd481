import json

import pytest

import recsys_core as rc
from recsys_core.contract import layers
from recsys_core.contract.versions import RECORD, code_digest, version_of
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.models import fm, two_tower
from recsys_core.models.lesson_models import LESSON_MODELS
from recsys_core.registry.models import MODELS


@pytest.fixture(autouse=True)
def _fresh_digests():
    code_digest.cache_clear()
    yield
    code_digest.cache_clear()


def edited(function):
    """As if it had been written in the model's own file."""
    function.__module__ = fm.__name__
    return function


def test_the_record_of_the_models_code_is_current():
    """If not: raise `version` if the numbers can change; run `python -m recsys_core.registry`."""
    recorded = json.loads(RECORD.read_bytes())
    models = {model.__name__: model for model in (MODELS | LESSON_MODELS).values()}
    assert recorded == {name: code_digest(models[name]) for name in recorded}


def test_an_edited_forward_is_trained_again(store, monkeypatch):
    before = rc.compare("shop:400", "mf", epochs=2).table
    with monkeypatch.context() as edit:
        forward = edited(lambda self, fields: self.offset + 0 * fields.linear)
        edit.setattr(fm.FactorizationMachine, "forward", forward)
        after = rc.compare("shop:400", "mf", epochs=2).table
        assert after["id"][0] != before["id"][0]
        # The compiled step would have gone on training the old score.
        assert not rc.compare("shop:400", "mf", epochs=2)["mf"]._trained.model.biases.any()
        with pytest.raises(rc.InputError, match="trained with other code"):
            recommender_of(store, store.find(before["id"][0]))
    assert rc.compare("shop:400", "mf", epochs=2).table["id"][0] == before["id"][0]


@pytest.mark.parametrize(
    ("owner", "name", "value", "affected"),
    [
        (two_tower, "TEMPERATURE", 0.5, {"two-tower"}),
        (layers, "TYPICAL_LENGTH", 1.0, {"gmf", "neumf", "two-tower"}),
        (layers.WeightedProduct, "forward", edited(lambda self, vectors: 0), {"gmf", "neumf"}),
        (fm.FactorizationMachine, "summary", "Other words", set()),
    ],
)
def test_an_edit_reaches_the_models_that_use_it(monkeypatch, owner, name, value, affected):
    monkeypatch.setattr(owner, name, value)
    assert {key for key, model in MODELS.items() if version_of(model) != "1"} == affected


def test_a_run_planned_before_an_edit_is_not_trained_after_it(pool, ask, monkeypatch):
    plans = ask("two-tower").plans()
    monkeypatch.setattr(two_tower, "TEMPERATURE", 0.5)
    code_digest.cache_clear()
    (run,) = pool.complete(plans)
    assert "code of two-tower has changed" in run.error
