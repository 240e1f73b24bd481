"""Settings that a model declares, and settings given to one model of several."""

import pytest

import recsys_core as rc
from recsys_core.cli.arguments import build_parser
from recsys_core.contract.model import own_settings
from recsys_core.registry.models import MODELS
from recsys_core.registry.plugins import RESERVED_NAMES
from recsys_core.search.study import Study
from recsys_core.ui.setup import LINK_SPECS
from tests.findings import said
from tests.plugins.examples import DATA, EXAMPLES, run_cell


def declaring(**attributes):
    def forward(self, fields):
        return self.offset + fields.linear

    return type("Mine", (rc.EmbeddingModel,), {"forward": forward} | attributes)


def test_a_models_own_settings_outrank_the_shared_ones(ask):
    mf, fm, nfm = ask({"mf": {"factors": 3}, "FM": None, "nfm": {"layers": "8"}}, factors=5).plans()
    assert [plan.settings["factors"] for plan in (mf, fm, nfm)] == [3, 5, 5]
    assert nfm.settings["layers"] == (8,)
    assert mf.id == ask("mf", factors=3).plans()[0].id


def test_one_models_settings_leave_the_baseline_alone(ask):
    assert ask({"bias": {"epochs": 2}}).baselines()[0].id == ask("mf").baselines()[0].id


def test_a_setting_that_its_model_ignores_is_warned_of(ask):
    assert said(ask({"mf": {"layers": 8}, "nfm": {}}).warnings()) == ["layers has no effect on mf."]


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"mf": {"factor": 3}}, "Did you mean factors"),
        ({"mf": {"factors": 0}}, "factors must be"),
        ({"mf": 8}, "as a dict"),
        ([["mf"]], "no model called"),
        ([3], "A model is a name, or a subclass"),
        ([rc.EmbeddingModel], "is a base class"),
        ([declaring(), declaring()], "Another model is called mine"),
    ],
)
def test_a_bad_list_of_models_is_refused(ask, models, message):
    with pytest.raises(rc.InputError, match=message):
        ask(models)


def test_a_search_holds_what_is_given_to_one_model(ask, store):
    distance = run_cell(EXAMPLES)["Distance"]
    request = ask({distance: {"factors": 3}, "mf": {}})
    own, mf = (Study(store, request, model, 1).space for model in request.models)
    assert "factors" in mf and "factors" not in own
    assert (own["pull"].low, own["pull"].high) == (0.1, 10)


def test_a_setting_of_its_own_is_a_keyword_and_an_axis():
    distance = run_cell(EXAMPLES)["Distance"]
    cells = rc.sweep(DATA, distance, {"pull": [0.1, 50]}, epochs=2).set_index("pull")
    assert cells["valid_rmse"].nunique() == 2
    assert rc.compare(DATA, distance, pull=50, epochs=2).table["id"][0] == cells["id"]["50"]
    with pytest.raises(rc.InputError, match=r"pull must be a number from 0\.01 to 100"):
        rc.compare(DATA, distance, pull=0)


def test_a_choice_keeps_the_spelling_that_its_model_compares_with(ask):
    model = declaring(norm=rc.Setting("L1", "The norm.", choices=["L1", "L2"]))
    assert ask(model).plans()[0].settings["norm"] == "L1"
    assert ask(model, norm="l2").plans()[0].settings["norm"] == "L2"


def test_defaults_are_read_as_chosen_values_are(ask):
    uses = rc.EmbeddingModel.uses | {"layers", "features"}
    request = ask(declaring(uses=uses, defaults={"layers": 8, "features": "all"}))
    settings = request.plans()[0].settings
    assert settings["layers"] == (8,)
    assert settings["features"] == tuple(request.data.features) != ()


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"key": "mf"}, "Another model is called mf"),
        ({"key": "a,b"}, "key must be"),
        ({"tasks": "rating"}, "tasks must be a collection.*got 'rating'"),
        ({"uses": {"epochs", "colour"}}, "uses must be a collection"),
        ({"uses": {"factors"}}, "training would never end"),
        ({"defaults": {"factors": 0}}, "In the defaults of Mine"),
        ({"defaults": {"dropout": 0.5}}, "default for 'dropout'"),
        ({"dropout": rc.Setting(0.5, "")}, "Add it to Mine.uses"),
        ({"user_count": rc.Setting(1, "")}, "which is taken"),
        ({"vectors": rc.Setting(1, "")}, "which is taken"),
        ({"ridge": rc.Setting(True, "")}, "of another type"),
    ],
)
def test_a_bad_declaration_is_refused_before_any_training(ask, attributes, message):
    with pytest.raises(rc.InputError, match=message):
        ask(declaring(**attributes))
    assert "mine" not in MODELS


@pytest.mark.parametrize(
    ("default", "more", "message"),
    [
        ([1], {}, "a number, a switch or a choice"),
        (-1.0, {}, "default must be a number from 0"),
        ("a", {}, "go together"),
        (1, {"choices": [1, 2]}, "go together"),
        (1.0, {"search": (1, 2, 3)}, "the least and the most"),
        (1.0, {"search": (2, 1)}, "the least and the most"),
        (1.0, {"high": 2, "search": (1, 5)}, "value to search must be"),
    ],
)
def test_a_bad_setting_is_refused_where_it_is_written(default, more, message):
    with pytest.raises(rc.InputError, match=message):
        rc.Setting(default, "", **more)


def test_no_setting_can_take_the_name_of_a_links_parameter_or_of_a_flag():
    built_in = {name for model in MODELS.values() for name in own_settings(model)}
    flags = (vars(build_parser().parse_args([name, DATA])) for name in ("compare", "sweep"))
    assert {*LINK_SPECS, "help", "pool"}.union(*flags) - built_in <= RESERVED_NAMES
