"""Columns that give the answer away, and context that nobody has vouched for."""

from dataclasses import replace

import numpy as np
import pytest

import recsys_core as rc
from recsys_core.cli.main import main
from recsys_core.data.feature_choice import safe_features
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.request import Request
from recsys_core.experiments.results import results_table
from recsys_core.readers.loading import load
from recsys_core.search.auto import Auto
from recsys_core.workers.local import InlineWorker
from recsys_core.workers.pool import Pool
from tests.clicks.tables import clicks
from tests.findings import said
from tests.readers.samples import ratings_with_context

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TABLE = clicks(1500).assign(paid=lambda rows: rows["label"] * (np.arange(len(rows)) % 2))
HONEST = ("field.price", "field.site", "field.device", "field.ad")
STARS = ratings_with_context()
WEATHER, RETURNED = "context.weather", "context.returned"
LEFT_OUT = "Left out for giving away the label: "


@pytest.mark.parametrize(
    ("features", "used"),
    [
        (None, HONEST),
        ("all", HONEST),
        ("all,paid", (*HONEST, "field.paid")),
        ("site,paid", ("field.site", "field.paid")),
    ],
)
def test_a_leak_is_used_only_by_name_and_never_by_the_baseline(features, used):
    request = Request.of(load(TABLE).summary, {"models": "logistic,fm", "features": features})
    assert {plan.settings["features"] for plan in request.plans()} == {used}
    baselines = [plan for plan in request.with_baselines() if plan.is_baseline]
    assert [plan.settings["features"] for plan in baselines] == [HONEST]
    assert (f"{LEFT_OUT}paid." in " ".join(said(request.warnings()))) == (used == HONEST)


def test_all_leaves_out_context_that_leaks():
    data = load(STARS, context_columns="weather,returned").summary
    request = Request.of(data, {"models": "fm", "features": "all"})
    assert request.plan("fm").settings["features"] == (WEATHER,)
    assert said(request.warnings())[0].startswith(f"{LEFT_OUT}returned.")
    assert not said(Request.of(data, {"models": "fm"}).warnings())


def test_python_says_so_and_the_model_does_without_the_column():
    with pytest.warns(UserWarning, match=f"{LEFT_OUT}paid"):
        result = rc.compare(load(TABLE), "logistic", epochs=2)
    assert f"{LEFT_OUT}paid" in result.verdict.text
    assert len(result["logistic"].predict(TABLE.drop(columns="paid"))) == len(TABLE)


def test_the_command_line_says_so(tmp_path, capfd, monkeypatch):
    monkeypatch.setattr(Pool, "start", lambda store, *_: Pool(store, [InlineWorker(store)]))
    TABLE.to_csv(path := tmp_path / "clicks.csv", index=False)
    assert main(["compare", str(path), "--models=logistic", "--epochs=1"]) == 0
    printed = capfd.readouterr().err
    assert printed.count(f"{LEFT_OUT}paid") == 1 and "name it in --features" in printed


def test_a_table_of_leaks_alone_is_refused_unless_one_is_named():
    table = TABLE[["label", "paid"]]
    for call in rc.compare, rc.auto, rc.sweep, rc.tune:
        with pytest.raises(rc.InputError, match="Every field gives away the label: paid"):
            call(table)
    result = rc.compare(table, "logistic", features="paid", epochs=1)
    assert [*result.table["status"]] == ["finished"]
    assert "There is no baseline" in result.verdict.text


@pytest.mark.parametrize("columns", [[*TABLE], ["label", "paid"]])
def test_a_run_from_before_the_leak_was_known_still_opens_and_scores(columns, store, pool):
    data = load(TABLE[columns])
    store.datasets.add(data)
    unaware = replace(data.summary, telltale_features=[])
    runs = pool.complete(Request.of(unaware, {"models": "fm", "epochs": 1}).with_baselines())
    assert all(
        "gives away the label" in row for row in results_table(Leaderboard.of(store, runs))["flags"]
    )
    result = rc.compare(data, "fm", features="all,paid", epochs=1)
    assert runs[-1].id in set(result.table["id"])
    assert len(result["fm"].predict(TABLE)) == len(TABLE)


@pytest.mark.parametrize(
    ("context", "features", "tried", "unnamed"),
    [
        (None, None, {()}, ["weather", "returned"]),
        (None, "all", {()}, ["weather", "returned"]),
        (None, "all,weather", {(WEATHER,)}, ["returned"]),
        (None, "returned", {(RETURNED,)}, []),
        ("weather,returned", None, {(), (WEATHER,)}, ["returned"]),
    ],
)
def test_auto_tries_context_only_when_told(context, features, tried, unnamed, pool):
    data = load(STARS, context_columns=context).summary
    search = Auto(pool, Request.of(data, {"models": "fm", "features": features}), 10)
    assert {a.plan.settings["features"] for a in search.trials if not a.is_rule} == tried
    assert [name for name in ("weather", "returned") if name in search.summary] == unnamed


def test_tuning_does_not_bring_context_back(pool):
    data = pool.store.datasets.add(load(STARS))
    search = Auto(pool, Request.of(data, {"models": "fm", "features": "all"}), 600)
    assert search._tuning_of(search.trials[-1]).plan.settings["features"] == ()


def test_the_same_rows_loaded_again_with_their_context_count_as_told():
    def labels(data):
        return " ".join(rc.auto(data, 1, models="fm", epochs=1).tried["label"])

    with pytest.warns(UserWarning, match="may only be known afterwards: weather"):
        assert "weather" not in labels(first := load(STARS))
    again = load(STARS, context_columns="weather,returned")
    assert again.summary.key == first.summary.key
    assert "weather" in labels(again)


def test_generated_context_is_known_beforehand():
    assert safe_features(load("generated-moods").summary) == ("context.mood",)
