"""A saved model among the predictions."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.serving.model_file import write_model
from recsys_core.serving.origin import Origin
from recsys_core.store.store import Store

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LATE = {"cutoff": "2024-03-10", "test_cutoff": "2024-03-20"}


@cache
def rows(seed=0):
    """Ninety days, in which users and items keep arriving. Each user keeps to one of four kinds."""
    random, count = np.random.default_rng(seed), 3000
    reach = np.linspace(0.6, 1, count)
    users = (random.random(count) * 120 * reach).astype(int)
    kinds = np.where(random.random(count) < 0.8, users % 4, random.integers(0, 4, count))
    items = (random.random(count) * 40 * reach).astype(int) * 4 + kinds
    ratings = np.where(kinds == users % 4, 3, 1) + random.integers(0, 3, count)
    frame = pd.DataFrame({"user": [f"U{n}" for n in users], "item": [f"P{n}" for n in items]})
    times = pd.date_range("2024-01-01", "2024-03-31", count).floor("s")
    weather = random.choice(["rain", "sun", "snow", None], count)
    return frame.assign(rating=ratings, time=times, weather=weather)


@cache
def log():
    items = pd.DataFrame({"item": [f"P{n}" for n in range(170)]})
    items["kind"] = [f"kind {n % 4}" for n in range(170)]
    return rc.load(rows(), items=items, context_columns="weather")


def plain(until="2025"):
    return rc.load(rows().loc[lambda each: each["time"] < until, ["user", "item", "time"]])


def live(model="item-knn", until="2024-03-01", **options):
    return rc.compare(plain(until), [model], split="time", **options)[model].refit()


def judged(data, model, rule="popular", **options):
    result = rc.compare(data, [rule], predictions={"live": model}, **options)
    (run_id,) = result.table.query("label == 'live'")["id"]
    return Store().runs([run_id])[0]


def undated(model, path):
    write_model(replace(model._trained, origin=Origin()), path)
    return path


def check_own_figures(data, key, path, rule, settings, **options):
    result = rc.compare(data, {key: settings}, **options)
    own = Store().runs(result.table["id"])[0]
    result[key].save(path)
    again = judged(data, path, rule, **options)
    assert again.result["test"] == pytest.approx(own.result["test"], abs=1e-6)
    assert not again.result["valid"]


QUICK = {"epochs": 2}
FEATURES = QUICK | {"features": "kind,weather"}


@pytest.mark.parametrize(
    ("key", "settings", "options"),
    [
        ("popular", {}, {}),
        ("buy-again", {}, {"repeat_items": "include"}),
        ("item-knn", {}, {"repeat_items": "exclude", "refit": False}),
        ("mf", QUICK, {"sampled": True}),
        ("mf", QUICK, {"threshold": 3}),
        ("fm", FEATURES, {"repeat_items": "exclude"}),
        ("content", {}, {}),
        *(
            pytest.param(key, settings, {"refit": refit}, marks=pytest.mark.slow)
            for refit in (True, False)
            for key, settings in {
                **{key: {} for key in ("recent", "ease", "rp3beta", "reranker")},
                **dict.fromkeys(("ials", "neumf", "lightgcn", "sasrec"), QUICK),
                **dict.fromkeys(("two-tower", "deepfm"), FEATURES),
            }.items()
        ),
    ],
)
def test_a_tested_ranker_gets_its_own_test_figures(key, settings, options, tmp_path):
    path = tmp_path / "model.safetensors"
    check_own_figures(log(), key, path, "popular", settings, task="ranking", **LATE, **options)


@pytest.mark.parametrize(
    ("task", "key", "settings"),
    [
        ("rating", "bias", {}),
        ("rating", "fm", FEATURES),
        ("like", "nfm", FEATURES),
        pytest.param("rating", "bayes-fm", FEATURES, marks=pytest.mark.slow),
        pytest.param("like", "lightgbm", FEATURES, marks=pytest.mark.slow),
    ],
)
def test_a_tested_model_of_ratings_or_likes_does_too(task, key, settings, tmp_path):
    check_own_figures(log(), key, tmp_path / "model", "bias", settings, task=task, **LATE)


def clicks(until="2025"):
    frame = rows()[rows()["time"] < until]
    price = (frame.index % 37 / 4).where(frame.index % 11 > 0)
    table = frame[["weather", "time"]].assign(site=frame["item"], price=price)
    return rc.load(table.assign(clicked=frame["rating"] > 3), label_column="clicked")


@pytest.mark.parametrize("key", ["logistic", pytest.param("lightgbm", marks=pytest.mark.slow)])
def test_a_tested_click_model_does_too(key, tmp_path):
    check_own_figures(clicks(), key, tmp_path / "model", "logistic", {}, **LATE)


def test_an_older_click_model_is_judged_by_what_predict_gives():
    model = rc.compare(clicks("2024-03-01"), ["logistic"])["logistic"].refit()
    test = rc.split(clicks(), **LATE).test
    scores = test[["row"]].assign(score=model.predict(test)["score"])
    own, served = (judged(clicks(), each, "logistic", **LATE) for each in (model, scores))
    assert own.result["test"] == pytest.approx(served.result["test"]) and own.result["valid"]


@pytest.mark.parametrize("repeats", ["include", "exclude"])
def test_an_older_model_is_judged_by_its_full_lists_without_what_the_protocol_excludes(repeats):
    model, options = live(repeat_items=repeats), LATE | {"repeat_items": repeats}
    before = rows()[rows()["time"] < LATE["test_cutoff"]].groupby("user")["item"].agg(list)
    had = before.to_dict() if repeats == "exclude" else {}
    users = rc.split(plain(), **options).test["user"].unique()
    lists = pd.concat(model.recommend(user, without=had.get(user)) for user in users)
    assert lists["fallback"].any() and len(lists) == 10 * len(users)
    own = judged(plain(), model, **options)
    served = judged(plain(), lists[["user", "item", "rank"]], **options)
    assert own.result["test"] == pytest.approx(served.result["test"]) and own.result["valid"]
    assert "get its fallback list" in str(own.warnings[0])
