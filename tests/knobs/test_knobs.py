import re

import pytest

from recsys_core.charts.response import ResponseAxis, response_curves
from recsys_core.knobs.changes import value_text
from recsys_core.knobs.notes import note_on
from recsys_core.knobs.positions import knobs_of
from recsys_core.registry.models import MODELS
from recsys_core.search.time_estimates import guess_seconds
from recsys_core.splits.encoding import encode
from recsys_core.training.optimizers import Optimizer


def knob(request, name):
    return next(each for each in knobs_of(request, request.plans()) if each.name == name)


def stored(store):
    return {run.id: run for run in store.all_runs()}


@pytest.mark.parametrize("task", ["rating", "like", "ranking"])
def test_a_stop_stands_for_the_very_run_that_moving_there_trains(ask, task):
    models = [key for key, model in MODELS.items() if task in model.tasks]
    request = ask(models, task=task, seeds=2)
    for each in knobs_of(request, request.plans()):
        listed = {run for seeds in each.ids.values() for run in seeds}
        assert listed == {plan.id for plan in each.plans_at(each.stops)}


def test_a_curve_holds_only_runs_that_differ_in_its_knob_alone(store, pool, ask):
    settings = [{"factors": 2}, {"factors": 8}, {"factors": 4, "l2": 0.3}]
    two, eight, _ = pool.complete([ask(epochs=2, **each).plan("mf") for each in settings])
    scores = knob(ask(epochs=2), "factors").scores(stored(store))
    assert scores == {"mf": {2: two.result["valid"]["rmse"], 8: eight.result["valid"]["rmse"]}}


def test_a_typed_value_gets_a_stop_between_its_neighbours(ask):
    assert knob(ask(factors=24), "factors").neighbours() == [16, 32]
    assert knob(ask(), "bucket_size").stops == [10, 30, 100, 300, 1000, None]


def test_a_knob_that_does_nothing_looks_flat(store, pool, ask):
    layers, task = knob(ask("nfm"), "layers"), ask().protocol.task
    pool.complete(layers.plans_at([(), (16,), (64,)]))
    axis = ResponseAxis.of([*layers.scores(stored(store))["nfm"].values()], None, task)
    heights = [dot.y for dot in response_curves(layers, stored(store), axis)["nfm"]]
    assert len(heights) == 3
    assert max(heights) - min(heights) < 15
    assert note_on(layers, store, stored(store)).details == (
        "No layers tried so far help NFM here.",
    )


@pytest.mark.parametrize("model", ["mf", "gmf", "mlp", "neumf", "nfm", "deepfm", "two-tower"])
def test_every_rate_that_is_used_is_shown(store, pool, ask, monkeypatch, model):
    used, start = set(), Optimizer.__init__

    def watched(optimizer, *given):
        start(optimizer, *given)
        used.update([optimizer.row_rate, optimizer.rate])

    monkeypatch.setattr(Optimizer, "__init__", watched)
    request = ask(model, epochs=1, pretrain=True)
    pool.complete(request.plans())
    rate = knob(request, "learning_rate")
    shown = {
        value_text(rate.values[model]),
        *re.findall(r"0\.\d+", str(note_on(rate, store, {}).details)),
    }
    assert shown == set(map(value_text, used))


def test_titles_that_are_said_to_collide_share_an_embedding(store, ask):
    request = ask(bucket_size=100)
    split = store.datasets.split(request.data.key, request.protocol)
    note = note_on(knob(request, "bucket_size"), store, {})
    rows = dict(zip(split.catalogue.titles, encode(split, 100, ()).fields[1].index, strict=False))
    assert len(note.details[1:]) == 5
    for line in (each.removeprefix("In one: ") for each in note.details[1:]):
        titles = [title for title in line.split(" + ") if not title.endswith(" more")]
        assert len(titles) > 1 == len({int(rows[title][0]) for title in titles} - {0})
    assert (
        1 < float(re.search(r"([\d.]+) products", note.text)[1]) / (request.data.items / 100) < 1.2
    )


@pytest.mark.parametrize(
    ("typed", "used"),
    [("none", ()), ("3", (3,)), ("8", (8,)), ("64", (1,)), ("64,32", (2,)), ("3,3", (2,))],
)
@pytest.mark.parametrize("model", ["lightgcn", "sasrec"])
def test_layers_without_widths_are_counted(ask, model, typed, used):
    plan = ask(model, task="ranking", layers=typed).plan(model)
    assert plan.settings["layers"] == used
    assert plan.id == ask(model, task="ranking", layers=used).plan(model).id


def test_the_layers_knob_counts_unless_a_model_needs_widths(store, ask):
    counting = knob(ask(["lightgcn", "sasrec"], task="ranking"), "layers")
    assert (counting.stops, counting.position) == ([(), (1,), (2,), (3,), (4,)], 3)
    text = "LightGCN has 3 propagation steps. SASRec has 2 attention blocks."
    assert note_on(counting, store, {}).text == text
    mixed = knob(ask(["lightgcn", "nfm"], task="ranking", layers="64"), "layers")
    assert mixed.stops == knob(ask("nfm"), "layers").stops
    assert mixed.stops[mixed.position] == (64,)
    note = note_on(mixed, store, {})
    assert note.text == "NFM 64. LightGCN has 1 propagation step."
    assert "64-32 is 2 propagation steps" in note.details[0]


def test_counted_layers_have_a_time_estimate(ask):
    request = ask("lightgcn", task="ranking")
    assert guess_seconds(request.plans()[0], request.data) > 0
