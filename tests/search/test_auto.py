import json
from dataclasses import replace

import numpy as np
import pytest

import recsys_core as rc
from benchmarks import chance
from recsys_core.cli.main import main
from recsys_core.contract.abilities import OftenWins
from recsys_core.experiments.request import Request
from recsys_core.models.ease import EASE
from recsys_core.registry.models import MODELS
from recsys_core.search import auto
from recsys_core.search.line_up import often_wins
from recsys_core.search.loop import run_to_end
from recsys_core.search.trial import Outcome, Trial
from recsys_core.store.runs import TRIAL, Run
from recsys_core.text.search import TrialReason
from recsys_core.training import loop
from recsys_core.workers.recording import attempt, train_here
from tests.conftest import small_shop

QUICK = {"epochs": 2, "device": "cpu"}


@pytest.fixture
def clock(monkeypatch):
    """Each trial takes ten seconds, so that no test depends on this machine."""

    def elapsed(search):
        ended = (each for each in search.trials if each.outcome is not Outcome.RUNNING)
        return 10.0 * sum(each.run is not None for each in ended)

    monkeypatch.setattr(auto.Auto, "elapsed", property(elapsed))


@pytest.fixture
def tested(monkeypatch):
    """The models that are scored on test rows."""
    models, outcome = [], loop._Training._outcome
    monkeypatch.setattr(
        loop._Training, "_outcome", lambda s, *a: models.append(s.job.model) or outcome(s, *a)
    )
    return models


def test_it_races_tunes_and_tests_only_the_finalists(clock, tested, store):
    result = rc.auto(small_shop(), 135, models=["mf", "fm", "gmf", "mlp", "bayes-fm"], **QUICK)
    tried, table = result.tried, result.table
    assert {"FM, 2 epochs", "FM, with all features, 2 epochs"} <= set(tried["label"])
    assert len(tried) > 8 and "tuned" in result.verdict.text
    assert len(tested) == len(table) == table["model"].nunique() == auto.FINALISTS + 1
    assert table["valid_rmse"][0] == tried["valid_rmse"].min()
    assert {run.id for run in store.all_runs()} == set(table["id"])
    assert len(result[result.verdict.best].recommend("C1")) == 10


def test_it_says_what_it_skipped_for_time_and_for_memory(clock, monkeypatch):
    monkeypatch.setattr(EASE, "bytes_to_train", lambda size, settings: 10**15)
    models = ["neumf", "ease", "mf", "mlp"]
    result = rc.auto(small_shop(), 25, models=models, task="ranking", **QUICK)
    assert set(result.table["model"]) == {"popular", "recent", "mf"}
    assert "Skipped for lack of time: " in result.verdict.text and "NeuMF" in result.verdict.text
    assert "Skipped: EASE would need" in result.verdict.text


def test_with_no_time_for_a_model_it_gives_no_advice(clock):
    text = rc.auto(small_shop(), 15, models=["mf"], task="ranking", split="time").verdict.text
    assert "there is no advice" in text and "No model finished in the time" in text
    assert "Use " not in text and "beats" not in text


def test_more_time_is_not_asked_for_where_every_model_failed(clock):
    text = rc.auto(small_shop(), 100, models="mf", optimizer="sgd", learning_rate=1000).verdict.text
    assert "No model finished, so" in text and "Give it longer" not in text


@pytest.mark.parametrize("model", ["nfm", "ease", "buy-again"])
def test_a_trial_goes_on_to_the_figures_of_an_unbroken_run(model, store, pool, tested):
    data = store.datasets.add(rc.load(chance.staples(np.random.default_rng(0))))
    plan = Request.of(data, {"models": model} | QUICK).plan(model)
    store.enqueue([plan], TRIAL)
    assert attempt(store, store.claim(plan.id)) is None
    (trial,) = store.runs([plan.id])
    assert trial.status == "stopped" and "test" not in trial.result and not tested
    points = store.curve(plan.id)
    (finished,) = pool.complete([plan])
    assert store.curve(plan.id) == points and finished.result["valid"] == trial.result["valid"]
    store.database.change("DELETE FROM runs")
    (unbroken,) = pool.complete([plan])
    for name in "test", "best_epoch", "chosen", "warnings":
        assert finished.result[name] == unbroken.result[name]


def test_a_trial_that_someone_asks_for_meanwhile_is_finished(ask, store):
    plan = ask(epochs=2).plan("mf")

    def trainer(*given):
        store.enqueue([plan])
        return train_here(*given)

    store.enqueue([plan], TRIAL)
    assert attempt(store, store.claim(plan.id), trainer) is None
    assert store.runs([plan.id])[0].finished


@pytest.mark.parametrize(
    ("points", "seconds", "outcome"),
    [
        ([1.0, 0.99, 0.98, 0.97], 2, Outcome.DROPPED),
        ([1.0, 0.99, 0.98, 0.97], 0.5, None),
        ([1.1, 1.05, 1.0, 0.95], 2, None),
        ([0.8, 0.81, 0.82, 0.83], 2, None),
        ([], 3, Outcome.NO_TIME),
    ],
)
def test_a_run_is_dropped_once_it_has_had_its_time_and_cannot_catch_up(
    ask, points, seconds, outcome
):
    plan = ask().plan("mf")
    run = Run(plan.id, plan, "running", 0.1, 100, seconds, {}, None, None, "", 0)
    own = Trial.of(plan, fair_seconds=1, points=points, run=run, seconds=seconds)
    assert auto.lost_to(replace(own, points=[0.9, 0.8]), own, seconds_left=30) is outcome
    if points:
        doubted = replace(own, points=[0.1], reason=TrialReason.TOO_GOOD(doubt="it leaks"))
        assert auto.lost_to(doubted, own, seconds_left=30) is None


@pytest.mark.slow
def test_the_command_prints_what_compare_does_and_the_trials(clock, capsys):
    command = "auto toy --seconds 15 --models mf --epochs 1 --workers 1 --json"
    assert main(command.split()) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["verdict"]["best"] and "Tried on validation" in printed["verdict"]["text"]
    assert {"Biases", "MF, 1 epoch"} <= {row["label"] for row in printed["tried"]}


def test_a_model_that_cannot_be_trained_here_does_not_cancel_the_others(monkeypatch):
    monkeypatch.setattr(EASE, "bytes_to_train", lambda size, settings: 2**50)
    with pytest.warns(UserWarning, match="EASE would need about"):
        result = rc.compare(small_shop(), ["ease", "mf"], task="ranking", **QUICK)
    assert result.table["model"].tolist() == ["mf"] and "Skipped: EASE" in result.verdict.text
    with pytest.raises(rc.InputError, match="EASE would need about"):
        rc.compare(small_shop(), ["ease"], task="ranking")


def test_it_takes_over_a_run_whose_process_has_ended(clock, ask, store, pool):
    request = ask(epochs=1)
    store.enqueue(request.baselines())
    search = auto.Auto(pool, request, 15)
    submit, pool.submit = pool.submit, lambda *given, **more: die(submit, *given, **more)

    def die(submit, *given, **more):
        submit(*given, **more)
        store.database.change("UPDATE runs SET owner = '1 0'")
        pool.submit = submit

    run_to_end([search])
    assert search.board().has_baseline and search.finalists


def test_two_searches_on_the_same_data_leave_each_others_trials(clock, ask, store, pool):
    searches = [auto.Auto(pool, ask("mf,gmf,mlp,fm", epochs=1), 100) for _ in range(2)]
    searches[0].start()
    run_to_end(searches[1:])
    searches[0].join()
    assert not any(a.outcome is Outcome.FAILED for search in searches for a in search.trials)


def test_an_interrupted_search_leaves_only_its_best_and_nothing_queued(clock, ask, store, pool):
    search = auto.Auto(pool, ask("mf,gmf,mlp,fm,nfm", epochs=1), 1000)

    def interrupt(progress):
        if any(trial.origin for trial in search.trials):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_to_end([search], interrupt)
    runs = store.all_runs()
    assert len(runs) == auto.FINALISTS + 1
    assert not any(run.active or run.temporary for run in runs)


def large_log(**more):
    """Only what a plan knows of it."""
    data = rc.load(chance.staples(np.random.default_rng(0))).summary
    return Request.of(replace(data, rows=2_000_000, users=200_000, items=50_000), more, True)


def started(search):
    """The models that the race starts, if each takes no time."""
    while trial := search._next_in_race():
        trial.outcome, trial.score = Outcome.VALIDATED, len(search._best_models())
        if not trial.is_rule:
            yield trial.plan.model


def test_on_a_large_log_the_cheap_models_come_first_and_the_dear_never_start(clock, pool):
    search = auto.Auto(pool, large_log(), 30)
    assert set(started(search)) == {"item-knn", "rp3beta", "ials"}
    late = {trial.plan.model for trial in search.trials if trial.outcome is Outcome.NO_TIME}
    assert {"mlp", "sasrec", "two-tower"} <= late


def test_on_a_slow_machine_fewer_models_are_started(clock, pool):
    def models(slowness):
        search = auto.Auto(pool, large_log(), 100)
        for trial in search.trials:
            trial.seconds = slowness * trial.guess.to_validate
        return set(started(search))

    assert models(5) == {"item-knn", "rp3beta", "ials"} < models(1)


def test_a_model_is_not_raced_with_features_where_it_took_too_long_without(clock, pool, ask):
    search = auto.Auto(pool, ask("fm"), 100)
    plain, with_features = (trial for trial in search.trials if not trial.is_rule)
    search.trials[0].outcome, plain.outcome = Outcome.VALIDATED, Outcome.RUNNING
    assert search._next_in_race() is None and with_features.outcome is Outcome.WAITING
    plain.outcome, plain.seconds = Outcome.WAITING, 150
    assert list(started(search)) == ["fm"] and with_features.outcome is Outcome.NO_TIME
    plain.seconds = 1
    assert search._might_fit(with_features, 100, pace=1)
    plain.outcome = Outcome.NO_TIME
    assert not search._might_fit(with_features, 100, pace=1)


def test_where_nothing_is_thought_to_fit_the_cheapest_is_still_tried(clock, pool):
    assert list(started(auto.Auto(pool, large_log(models="mlp,mf"), 1))) == ["mf"]


def test_a_model_that_often_wins_starts_early_and_is_given_its_time(clock, pool, monkeypatch):
    request = large_log(models="gmf,mf,two-tower,ials,mlp")
    usual = list(started(auto.Auto(pool, request, 1e4)))
    bases = MODELS["two-tower"], OftenWins
    monkeypatch.setitem(MODELS, "two-tower", type("T", bases, {"__module__": EASE.__module__}))
    search = auto.Auto(pool, request, 300)
    assert usual[3] == "two-tower" and list(started(search))[:2] == ["ials", "two-tower"]
    (trial,) = filter(often_wins, search.trials)
    assert trial.fair_seconds > trial.guess.to_validate > 50


def test_only_the_best_models_are_tried_with_text(clock, pool):
    rows = chance.staples(np.random.default_rng(0))
    rows["title"] = "Tin of tea, number " + rows.iloc[:, 1].astype(str)
    models = ["fm", "two-tower", "deepfm", "wide-deep", "dcn-v2", "content"]
    search = auto.Auto(pool, Request.of(rc.load(rows).summary, {"models": models}), 1000)
    raced = list(started(search))
    best = raced[::-1][: auto.FINALISTS]
    with_text = [trial.plan for trial in iter(search._next_with_text, None)]
    assert sorted(raced) == sorted(models)
    assert [plan.model for plan in with_text] == [model for model in best if model != "content"]
    assert all(plan.settings["features"] == ("item.title",) for plan in with_text)


def test_runners_up_are_not_tested_if_that_would_overrun_the_time(ask, pool, monkeypatch):
    search = auto.Auto(pool, ask("mf,gmf,fm"), 100)
    for place, trial in enumerate(each for each in search.trials if not each.is_rule):
        costs = {"seconds_to_finish": 10}
        trial.run = Run(trial.id, trial.plan, "stopped", 1, 0, 1, costs, None, None, "", 0)
        trial.outcome, trial.score = Outcome.VALIDATED, 1 + place
    for elapsed, count in (70, 3), (82, 2), (150, 1):
        monkeypatch.setattr(auto.Auto, "elapsed", elapsed)
        assert len(search._finalists_in_time()) == count
    assert auto.seconds_for_all([3, 5, 3], workers=2) == 6


def test_a_finalist_is_not_scored_on_validation_again(store, pool, ask, monkeypatch):
    plan, scorings, scored = ask(epochs=1).plan("mf"), [], loop._scored
    monkeypatch.setattr(loop, "_scored", lambda *given: scorings.append(1) or scored(*given))
    store.enqueue([plan], TRIAL)
    assert attempt(store, store.claim(plan.id)) is None
    pool.complete([plan])
    resumed = store.influence(plan.id)
    assert len(scorings) == 2
    store.database.change("DELETE FROM runs")
    pool.complete([plan])
    np.testing.assert_equal(resumed, store.influence(plan.id))


def test_the_reranker_starts_early_but_never_at_the_cost_of_the_cheap_models(clock, pool):
    cheap = {"item-knn", "rp3beta", "ials"}
    assert "reranker" not in started(auto.Auto(pool, large_log(), 60))
    order = list(started(auto.Auto(pool, large_log(), 3600)))
    assert set(order[:3]) == cheap and order[3] == "reranker"
