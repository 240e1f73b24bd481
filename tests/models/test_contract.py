"""What every model in the registry must do, on every task that it claims."""

from functools import cache
from inspect import get_annotations

import numpy as np
import pytest
from torch import nn

from recsys_core.contract.embedding_model import EmbeddingModel
from recsys_core.contract.model import Model, own_settings
from recsys_core.errors import InputError
from recsys_core.evaluation.evaluator import evaluator_for
from recsys_core.metrics import direction
from recsys_core.registry.models import MODELS, model_key, models_for
from recsys_core.scoring.scorers import EveryItem, Vectors, score
from recsys_core.settings import SPECS
from recsys_core.tasks import TASKS, Like, Rating
from recsys_core.text.runs import RunNote
from recsys_core.training.loop import train
from tests.findings import said
from tests.training.builders import (
    EVERY_PAIRING,
    assert_same_weights,
    curve,
    every_score,
    protocol_and_split,
    restored,
    run,
    shop_job,
    untrained,
)

every_pairing = pytest.mark.parametrize(("key", "task"), EVERY_PAIRING)
every_model = pytest.mark.parametrize("key", MODELS)
OTHER_VALUES = {
    "factors": 5,
    "layers": (6,),
    "learning_rate": 0.02,
    "bucket_size": 7,
    "features": ("all",),
    "epochs": 2,
    "batch_size": 100,
    "l2": 3.0,
    "dropout": 0.4,
    "activation": "tanh",
    "batch_norm": True,
    "optimizer": "adagrad",
    "loss": "bpr",
    "negatives": 2,
    "ridge": 3.0,
    "cross_layers": 1,
    "leaves": 2,
    "neighbours": 2,
    "shrinkage": 0.0,
    "walk_power": 2.0,
    "popularity_discount": 0.0,
    "confidence": 50.0,
    "seed": 1,
    "temperature": 0.3,
    "popularity_bonus": 2.0,
    "max_history": 2,
}


def far_from_default(setting):
    spec, default = setting.spec, setting.default
    if spec.kind in ("choice", "switch"):
        return next(each for each in spec.choices or (True, False) if each != default)
    near = max(spec.low, type(default)(default / 10)), min(spec.high, 2 * default + 1)
    return next(each for each in spec.search or near if each != default)


@cache
def trained(key, task):
    job, split = shop_job(
        key, task, epochs=3, batch_size=1024, learning_rate=0.015, features=("all",)
    )
    return job, split, list(train(job, split))


def test_the_contract_fits_on_a_screen():
    """What only some models can do belongs in contract/abilities.py."""
    assert Model.__bases__ == (nn.Module,) and EmbeddingModel.__bases__ == (Model,)
    names = {n for kind in (Model, EmbeddingModel) for n in (*vars(kind), *get_annotations(kind))}
    assert len([name for name in names if not name.startswith("_")]) <= 35


@every_model
def test_it_describes_itself(key):
    model = MODELS[key]
    assert model.title and model.summary.endswith(".") and model.equation.startswith(r"\hat y")
    assert model.uses <= SPECS.keys()
    assert model.task_defaults.keys() <= set(model.tasks)
    for defaults in (model.defaults, *model.task_defaults.values()):
        assert {name: SPECS[name].parse(name, v) for name, v in defaults.items()} == defaults


@every_pairing
def test_it_learns_something(key, task):
    job, split, records = trained(key, task)
    result = records[-1].result
    assert list(result["test"]) == list(result["valid"])
    assert [n for n in result["test"] if n not in job.task.final_metrics] == job.task.metrics
    # An untrained model can beat a constant guess by luck, though only just.
    chance = {"rating": 0.96 * split.valid.ratings.std(), "like": 0.6, "ranking": 0.15}[task]
    metric, value = next(iter(result["valid"].items()))
    assert direction(metric) * (value - chance) > 0
    assert result["parameters"] > 0
    assert set(said(result["warnings"])) <= {str(RunNote.TRAILS_POPULARITY())} or key == "buy-again"


@every_pairing
def test_its_saved_weights_give_its_reported_figures(key, task):
    job, split, (*_, outcome) = trained(key, task)
    again = evaluator_for(split, "test", outcome.scale)(restored(outcome, job, split))
    assert again.values == outcome.result["test"]


@every_pairing
def test_unknown_users_and_items_get_finite_scores(key, task):
    job, split, (*_, outcome) = trained(key, task)
    keys = np.array([[-1, 0], [0, -1], [-1, -1]], np.int32)
    assert np.isfinite(score(restored(outcome, job, split), keys)).all()


@every_model
@pytest.mark.parametrize("chosen", [{}, {"features": ("all",), "batch_norm": True}, {"layers": ()}])
def test_catalogue_scores_are_the_scores_of_the_pairs(key, chosen):
    for task in {MODELS[key].tasks[0], MODELS[key].tasks[-1]}:
        model, queries = untrained(key, task, **chosen), np.array([[3, 0], [-1, 0]], np.int32)
        if not isinstance(model.scorer(), Vectors | EveryItem):
            queries = queries[:1]  # a user with no history is the fallback's
        one_by_one = EveryItem(model).every_score(queries)
        np.testing.assert_allclose(every_score(model, queries), one_by_one, atol=2e-4, rtol=1e-4)


@every_model
def test_a_row_scores_the_same_alone_and_in_company(key):
    task = MODELS[key].tasks[0]
    model = untrained(key, task, dropout=0.5, batch_norm=True, features=("all",))
    keys = protocol_and_split(task)[1].test.keys
    np.testing.assert_allclose(score(model, keys[:1]), score(model, keys)[:1], 1e-4, 1e-5)


@every_model
def test_the_same_seed_gives_the_same_numbers(key):
    first, second = (run(key, MODELS[key].tasks[-1], dropout=0.2) for _ in range(2))
    assert curve(first) == curve(second)
    assert_same_weights(first[-1], second[-1])


@pytest.mark.slow
@every_model
def test_each_setting_that_it_claims_changes_the_result(key):
    model, task = MODELS[key], MODELS[key].tasks[-1]
    base = {"size": (500, 40, 30), "epochs": 1, "factors": 4, "loss": "cross-entropy", "l2": 0.01}
    base |= {"batch_size": 50} if task == "like" else {}  # 400 rows, with no negatives
    usual = curve(run(key, task, **base))
    others = {name: far_from_default(own) for name, own in own_settings(model).items()}
    others |= OTHER_VALUES | {"pretrain": not model.defaults.get("pretrain")}
    others |= {"features": ("price",)} if key == "content" else {}  # all is its default
    # Pairs of fields need features; test_lightgbm.py has them. Recency needs a split in time.
    elsewhere = {"patience", "field_pairs", "recency"}
    for name in (model.uses | own_settings(model).keys()) - elsewhere:
        assert curve(run(key, task, **base | {name: others[name]})) != usual, name


@every_model
def test_it_trains_at_the_smallest_sizes(key):
    smallest = {"factors": 1, "layers": (1,), "bucket_size": 1, "epochs": 1, "batch_size": 1}
    outcome = run(key, MODELS[key].tasks[0], size=(200, 30, 30), batch_norm=True, **smallest)[-1]
    assert np.isfinite(list(outcome.result["test"].values())).all()


def test_line_ups_start_with_the_baseline_and_can_do_their_task():
    for task in TASKS.values():
        assert task.line_up[0] == task.rules[0] and set(task.line_up) <= set(models_for(task()))


def test_names_are_forgiven_their_case_and_refused_with_the_choices():
    assert model_key(" Wide_Deep ", Like()) == "wide-deep"
    with pytest.raises(InputError, match=r"no model called 'svd'.*bayes-fm"):
        model_key("svd", Rating())
    with pytest.raises(InputError, match="ease cannot do the rating task"):
        model_key("ease", Rating())
