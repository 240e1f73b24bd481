import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.errors import InputError
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.trained_runs import chosen_epochs, recommender_of, refit_plan, refitted
from recsys_core.registry.models import MODELS
from recsys_core.search.time_estimates import estimate_seconds
from recsys_core.workers.pool import Pool
from tests.releases.v1_0_0.frozen import SAMPLES

QUICK = {"epochs": 2, "factors": 4, "layers": (4,)}


@pytest.fixture(scope="module")
def log():
    """A new customer and a new product arrive every few days, up to the last one."""
    random, days = np.random.default_rng(0), np.arange(3000) / 10
    rows = {"user": random.integers(0, 5 + days / 3), "item": random.integers(0, 20 + days / 10)}
    return pd.DataFrame(rows).assign(time=pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"))


@pytest.mark.slow
@pytest.mark.parametrize("key", [key for key in MODELS if "ranking" in MODELS[key].tasks])
def test_after_a_refit_nobody_gets_the_fallback(log, key):
    log = log.assign(title="Tea number " + log["item"].astype(str))  # for `content`
    tested = rc.compare(log, [key], **{n: QUICK[n] for n in QUICK if MODELS[key].takes(n)})[key]
    final, users = tested.refit(), log["user"].unique()
    assert tested.recommend(users, exclude="nothing")["fallback"].any()
    assert not final.recommend(users, exclude="nothing")["fallback"].any()
    assert final.predict(log["user"], log["item"])[["known_user", "known_item"]].all(axis=None)


def test_a_refit_has_no_figures_and_points_to_the_run_that_earned_them(store, pool, ask, tmp_path):
    (run,) = pool.complete(ask("mf", epochs=40, learning_rate=0.02).plans())
    refit = refitted(store, run, Pool.complete)
    assert 0 < run.result["best_epoch"] < 40
    assert list(refit.plan.refit_epochs) == [run.result["best_epoch"]]
    assert not refit.result.get("test") and not refit.result.get("valid")
    assert f"run {run.id} earned them" in refit.to_dict([])["protocol"]
    assert refitted(store, run, Pool.complete) == refit == refitted(store, refit, Pool.complete)
    with pytest.raises(InputError, match=run.id):
        Leaderboard.of(store, [refit])

    recommender_of(store, refit).save(tmp_path / "final")
    loaded = rc.load_model(tmp_path / "final")
    assert loaded.refit_of == run.id and run.id in repr(loaded) and loaded.refit() is loaded


def test_each_phase_gets_the_first_of_its_best_epochs():
    figures = {"FM": [0.9, 0.8, 0.8], "layers": [0.85, 0.82, 0.7, 0.75]}
    points = [(phase, rmse) for phase, own in figures.items() for rmse in own]
    curve = [{"epoch": n + 1, "phase": p, "rmse": rmse} for n, (p, rmse) in enumerate(points)]
    assert chosen_epochs([{"epoch": 0.5, "phase": "FM", "rmse": 0.1}, *curve], "rmse") == [2, 3]


def test_a_run_of_other_code_is_not_refitted(store, pool, ask, monkeypatch):
    (run,) = pool.complete(ask("mf", epochs=1).plans())
    monkeypatch.setattr("recsys_core.experiments.trained_runs.ENGINE_VERSION", 99)
    with pytest.raises(InputError, match="Train it again first"):
        refit_plan(store, run)


def test_a_click_table_is_refitted_with_every_value():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"site": random.integers(0, 400, 1000).astype(str), "hour": ["am", "pm"] * 500}
    )
    rows = rows.assign(site="s" + rows["site"], clicked=random.integers(0, 2, 1000))
    tested = rc.compare(rc.load(rows, label_column="clicked"), ["fm"], epochs=2)["fm"]
    assert tested.predict(rows)["unseen"].any() and not tested.refit().predict(rows)["unseen"].any()


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.safetensors")), ids=lambda path: path.stem)
def test_a_released_model_file_serves_histories_and_says_what_it_lacks(path):
    model = rc.load_model(path)
    items = model.recommend("nobody")["item"].tolist()
    top = model.recommend_for(items[:2], 3, without=items[2])
    assert len(top) == 3 and not top["fallback"].any() and not set(items[:3]) & set(top["item"])
    with pytest.raises(InputError, match="does not hold the rows"):
        model.refit()
    with pytest.raises(InputError, match="no item column called 'colour'"):
        model.recommend("nobody", where={"colour": "red"})


def test_a_deleted_run_is_refitted_only_once_it_is_restored(store, pool, ask):
    run, _ = pool.complete(ask("mf", epochs=1, seeds=2).plans())
    model, entry = recommender_of(store, run), store.bin.delete_runs([run.id])
    with pytest.raises(InputError, match="has been deleted"):
        model.refit()
    store.bin.restore(entry)
    estimate = estimate_seconds(store, [run.plan], ask().data, 1)
    assert model.refit().refit_of == run.id
    assert estimate_seconds(store, [run.plan], ask().data, 1) == estimate > 0
