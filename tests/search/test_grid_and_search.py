import pytest

from recsys_core import InputError, tune
from recsys_core.search.grid import Grid, GridSearch, values_in
from recsys_core.search.loop import run_to_end
from recsys_core.search.study import Study
from recsys_core.search.time_estimates import estimate_seconds
from recsys_core.search.trial import Outcome, Trial
from recsys_core.search.tuner import Tuner
from recsys_core.settings import SPECS
from recsys_core.store.selections import Selection
from tests.conftest import small_shop
from tests.driving import wait_for
from tests.findings import said


def test_a_grid_is_ranked_by_validation_and_shows_no_test_figure(store, pool, ask):
    grid = Grid(ask(), {"factors": [2, "8"], "bucket_size": [5, "off"]})
    shown = []
    run_to_end([GridSearch(pool, grid)], shown.append)
    assert shown[-1].is_done and [bar.state for bar in shown[-1].bars] == ["finished"] * 4
    table = grid.table(grid.runs(store))
    assert table["valid_rmse"].is_monotonic_increasing
    assert table["bucket_size"].tolist() == ["off", "off", "5", "5"]
    assert not table.columns.str.contains("test").any()


def test_finished_cells_are_not_trained_again(store, pool, ask):
    before = pool.complete(Grid(ask(), {"factors": [2, 4]}).plans)
    wider = Grid(ask(), {"factors": [2, 4, 8]})
    assert [plan.settings["factors"] for plan in wider.missing(wider.runs(store))] == [8]
    assert pool.complete(wider.plans)[:2] == before


def test_a_model_that_ignores_an_axis_is_trained_once_along_it(ask):
    grid = Grid(ask("mf,mlp"), {"layers": ["none", "8-4"]})
    assert (len(grid.cells), len(grid.plans)) == (4, 3)


@pytest.mark.parametrize(
    ("axes", "message"),
    [
        ({}, "one or two settings"),
        ({"factors": []}, "list of values"),
        ({"factors": "16"}, "list of values"),
        ({"factors": [0]}, "from 1 to"),
        ({"dropout": [0.1]}, "affects none of mf"),
        ({"factors": range(1, 40), "epochs": range(1, 40)}, "1,521 runs"),
    ],
)
def test_a_bad_grid_is_refused(ask, axes, message):
    with pytest.raises(InputError, match=message):
        Grid(ask(), axes)


def test_there_is_an_estimate_only_from_runs_of_the_same_model_and_task(store, pool, ask):
    alike, data = ask(seed=2, seeds=4).plans(), ask().data
    pool.complete([*ask("bias", seeds=2).plans(), *ask(task="like", seeds=2, epochs=1).plans()])
    assert estimate_seconds(store, alike, data, 2) is None
    both = sum(run.worker_seconds for run in pool.complete(ask(seeds=2).plans()))
    assert estimate_seconds(store, alike, data, 2) == pytest.approx(both)


def test_tuning_starts_from_the_defaults_and_keeps_only_them_and_the_best(store, pool, ask):
    study = Study(store, ask(factors=4), "mf", budget=0.6)
    run_to_end([Tuner(pool, study)])
    default, *others = trials = study.trials()
    assert default.id == ask(factors=4).plans()[0].id
    assert all(trial.settings.keys() == {"learning_rate", "l2"} for trial in others)
    assert study.best(trials).score <= default.score
    assert {run.id for run in store.all_runs()} == {default.id, study.best(trials).id}
    assert study.progress(trials) == 1


def test_tuning_says_that_it_takes_one_seed():
    with pytest.warns(UserWarning, match="seeds has no effect on tuning"):
        tune(small_shop(), ["popular"], 1, task="ranking", seeds=3)


def test_a_stopped_search_goes_on_from_its_trials(store, pool, ask):
    study = Study(store, ask(), "mf", budget=1000)

    def search_until(count):
        tuner = Tuner(pool, study)
        tuner.start()
        wait_for(lambda: len(study.trials()) >= count)
        tuner.stopping.set()
        tuner.join()
        assert not any(run.active for run in store.all_runs())
        return [vars(trial) for trial in study.trials()]

    first = search_until(3)
    assert search_until(len(first) + 2)[: len(first)] == first


def made_up_study(store, ask, budget):
    """Only the penalty matters."""
    study = Study(store, ask(), "mf", budget)
    for n in range(20):
        settings = {"l2": 0.02 * (n + 1), "factors": 8 + n * 53 % 150, "learning_rate": 0.005}
        study.add(Trial(str(n), settings, Outcome.VALIDATED, 1 - n / 100, [1 - n / 100] * 8, 1.0))
    return study


def test_an_earlier_longer_search_gives_no_head_start(store, ask):
    study = made_up_study(store, ask, budget=5)
    assert study.best(study.trials()).id == "4"


def test_the_setting_that_mattered_is_named(store, ask):
    study = made_up_study(store, ask, budget=20)
    assert next(iter(study.importances(study.trials()))) == "l2"


@pytest.mark.parametrize(("score", "pruned"), [(2.0, True), (0.5, False)])
def test_a_hopeless_trial_is_pruned(store, ask, score, pruned):
    study = made_up_study(store, ask, budget=20)
    proposal = study.optimiser(study.trials()).ask(study.space)
    for epoch in range(6):
        proposal.report(score, epoch)
    assert proposal.should_prune() == pruned


def test_a_cell_is_never_labelled_with_a_loss_that_it_was_not_trained_with(ask):
    with pytest.raises(InputError, match="gmf cannot be trained with the softmax loss"):
        Grid(ask("gmf", task="ranking"), {"loss": ["bpr", "softmax"]})


def test_an_axis_that_the_task_has_no_use_for_is_named(ask):
    assert "negatives has no effect" in said(Grid(ask(), {"negatives": [1, 2]}).warnings())[0]
    assert said(Grid(ask(task="ranking"), {"negatives": [1, 2]}).warnings()) == []


@pytest.mark.parametrize("wanted_by", ["name", "note", "chart", "comparison", "nobody"])
def test_a_search_discards_only_the_runs_that_nobody_wanted(store, pool, ask, wanted_by):
    tuner = Tuner(pool, Study(store, ask(epochs=1), "mf", budget=0.6))
    found = []

    def add_ever_better(trial, add=tuner.study.add):
        """The second trial is the best for a while, and someone takes an interest in it."""
        found.append(trial.id)
        if len(found) == 2:
            (run,) = store.runs([trial.id])
            {
                "name": lambda: store.annotate(run.id, name="Mine"),
                "note": lambda: store.annotate(run.id, note="Look again"),
                "chart": lambda: Selection(store, "ann").add([run.id]),
                "comparison": lambda: pool.submit([run.plan]),
                "nobody": lambda: None,
            }[wanted_by]()
        vars(trial).update(outcome=Outcome.VALIDATED, score=1 / len(found), seconds=0.2)
        add(trial)

    vars(tuner.study)["add"] = add_ever_better
    tuner.run()
    assert len(found) >= 3
    kept = {found[0], found[-1]} | ({found[1]} if wanted_by != "nobody" else set())
    assert {run.id for run in store.all_runs()} == kept


@pytest.mark.parametrize(
    ("name", "text", "values"),
    [
        ("bucket_size", "1,000, 20,000", [1000, 20_000]),
        ("bucket_size", "1,000,20,000,off", [1000, 20_000, None]),
        ("bucket_size", "12,500, 1,000,000, 300", [12_500, 1_000_000, 300]),
        ("bucket_size", "100,200,400", [100, 200, 400]),
        ("factors", "64,128, 256,", [64, 128, 256]),
        ("factors", "512,1,024", [512, 1024]),
        ("l2", "0,0.1, 1", [0, 0.1, 1]),
    ],
)
def test_a_grids_values_may_have_commas_in_their_thousands(ask, name, text, values):
    assert Grid(ask(), {name: values_in(text, SPECS[name])}).axes[name] == values


def test_a_comma_that_could_mean_either_is_asked_about():
    with pytest.raises(InputError, match="12,500 could be one value or several"):
        values_in("12,500, 300", SPECS["bucket_size"])
