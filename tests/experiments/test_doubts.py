"""Runs that are too good to be true, from the stored run to what people are told."""

import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.charts.report import render_report
from recsys_core.experiments.imported_runs import judge_predictions
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.request import Request
from recsys_core.search.auto import Auto
from tests.conftest import leaky_ratings, small_shop

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LEAKY = {"features": "context.mood", "epochs": 10, "learning_rate": 0.05}
WHY = "too good to be true and cannot lead: the feature context.mood gives the answer away."


def answers():
    parts = rc.split(small_shop())
    rows = pd.concat([parts.valid, parts.test])
    return rows.assign(score=rows["rating"])


def test_predictions_that_hold_the_answers_never_lead():
    alone = rc.compare(small_shop(), "mf", epochs=3).verdict
    result = rc.compare(small_shop(), "mf", epochs=3, predictions={"mine": answers()})
    assert result.table["model"].tolist() == ["mf", "predictions"]
    assert result.verdict.best == alone.best
    assert result.verdict.text.startswith(f"{alone.text} mine is too good to be true")
    assert "baseline" not in result.table["flags"][1]


@pytest.mark.parametrize(
    "released",
    [
        "Too good to be true: its test scores give the held-out answers.",
        "Too good to be true: its lists hold nearly every validation item. Rank the whole "
        "catalogue, not the held-out pairs.",
        "Too good to be true: its lists start with the test items.",
    ],
)
def test_the_warnings_that_a_release_stored_are_recognised(released, store, ask):
    request = ask()
    judged = judge_predictions(store, request.data, request.protocol, "old", answers())
    judged.result["warnings"] = [released]
    assert Leaderboard.of(store, [judged.add_to(store)]).verdict.best is None


def test_a_run_with_a_telltale_feature_never_leads(store):
    result = rc.compare(leaky_ratings(), {"fm": LEAKY, "mf": {"epochs": 2}})
    mf, fm = result.table.to_dict("records")
    assert fm["model"] == "fm" and fm["valid_rmse"] < mf["valid_rmse"] / 2
    assert result.verdict.best == mf["id"] and result.verdict.text.endswith(WHY)
    board = Leaderboard.of(store, store.runs([fm["id"], mf["id"]]))
    assert board.usable_runs()[0][1].id == mf["id"]
    assert ">leader<" not in render_report(Leaderboard.of(store, store.runs([fm["id"]])))


def test_it_wins_no_period():
    models = {"fm": LEAKY, "mf": {"epochs": 2}}
    folds = rc.compare(leaky_ratings(), models, split="time", folds=2).folds
    assert folds.loc[folds["label"].str.startswith("FM"), "is_winner"].tolist() == [False] * 2
    alone = rc.compare(leaky_ratings(), {"fm": LEAKY}, split="time", folds=2)
    assert alone.verdict.text.endswith("has a model to judge, so there is no advice.")


def test_auto_never_says_that_it_leads(store, pool, monkeypatch):
    monkeypatch.setattr(Auto, "_next_tuning", lambda search: None)
    data = store.datasets.add(leaky_ratings())
    search = Auto(pool, Request.of(data, {"models": "fm"} | LEAKY), 600)
    search.run()
    rule, fm = search.records()
    assert fm["valid_rmse"] < rule["valid_rmse"] and fm["reason"].startswith("Too good")
    assert str(search.leader).startswith("Biases leads")
    verdict = search.board().verdict
    assert verdict.best == search.trials[0].id and verdict.text.endswith(WHY)
