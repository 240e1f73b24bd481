import numpy as np
import pandas as pd
import pytest
import torch

from recsys_core.errors import InputError
from recsys_core.readers.loading import load
from recsys_core.registry.models import MODELS
from recsys_core.scoring import lists
from recsys_core.serving.recommender import restore
from tests.training.builders import lists_of


def pairs_of(split, *parts):
    keys = np.concatenate([getattr(split, part).keys for part in parts])
    catalogue = split.catalogue
    return [(catalogue.user_ids[user], catalogue.item_ids[item]) for user, item in keys[:, :2]]


def listed(frame):
    return set(zip(frame["user"], frame["item"], strict=True))


@pytest.mark.parametrize("key", MODELS)
def test_every_model_lists_its_best_unseen_items(trained, key):
    run = trained(key)
    top = run.model.recommend(["196", "101"], k=5, exclude="seen")
    assert list(top) == ["user", "rank", "item", "title", "score", "fallback"]
    assert top["rank"].tolist() == [1, 2, 3, 4, 5] * 2 and not top["fallback"].any()
    assert (top["title"].str[-3:] == top["item"]).all()
    seen = set(pairs_of(run.split, "train", "valid", "test"))
    assert not seen & listed(top)
    assert np.allclose(
        run.model.predict(top["user"], top["item"])["score"], top["score"], atol=1e-4
    )
    unseen = [item for item in run.split.catalogue.item_ids if ("196", item) not in seen]
    best = run.model.predict("196", unseen)["score"].nlargest(5)
    assert np.allclose(best, top["score"][:5], atol=1e-4)


@pytest.mark.parametrize("key", MODELS)
def test_every_model_marks_what_it_does_not_know(trained, key):
    model = trained(key).model
    top = model.recommend(["nobody", "196"], k=3)
    assert top["fallback"].tolist() == [True] * 3 + [False] * 3
    assert top["score"][0] > top["score"][2]
    scored = model.predict(["nobody", "196", "nobody"], ["500", "nothing", "nothing"])
    assert scored["known_user"].tolist() == [False, True, False]
    assert scored["known_item"].tolist() == [True, False, False]
    assert np.isfinite(scored["score"]).all()


@pytest.mark.parametrize("key", [key for key in MODELS if "rating" in MODELS[key].tasks])
def test_predictions_are_those_that_were_tested(trained, key):
    run = trained(key)
    scores = run.model.predict(*zip(*pairs_of(run.split, "test"), strict=True))["score"]
    assert np.allclose(scores, run.outcome.test_outcomes, atol=1e-4)


def test_lists_without_training_items_can_hold_the_held_out_ones(trained):
    run = trained("mf")
    users, training = run.split.catalogue.user_ids, set(pairs_of(run.split, "train"))
    top = listed(run.model.recommend(users, exclude="training"))
    assert top & set(pairs_of(run.split, "test")) and not top & training
    assert listed(run.model.recommend(users, exclude="nothing")) & training


@pytest.mark.parametrize("user", [196, 196.0, np.int64(196), np.float32(196), " 196 ", "196.0"])
def test_an_id_is_found_however_it_is_typed(trained, user):
    model = trained("mf").model
    pd.testing.assert_frame_equal(model.recommend(user), model.recommend("196"))


def test_internal_indices_never_pass_for_ids(trained):
    model = trained("mf", "ranking").model
    assert model.recommend([0, 5, -1, "0196"], k=1)["fallback"].all()
    assert not model.predict(196, [0, 5, -1])["known_item"].any()
    assert (model.recommend(196, k=3)["item"].astype(int) % 3 == 196 % 3).all()
    with pytest.raises(InputError, match="no item '5'"):
        model.similar_items(5)


def test_blocks_do_not_change_the_lists(trained, monkeypatch):
    model, users = trained("ease").model, [*range(95, 130), 100]
    whole = model.recommend(users)
    monkeypatch.setattr(lists, "SCORES_PER_BLOCK", 200)
    pd.testing.assert_frame_equal(model.recommend(users), whole)


def test_lists_may_be_empty_or_shorter_than_asked(trained):
    run = trained("mf")
    seen = sum(user == "196" for user, _ in pairs_of(run.split, "train", "valid", "test"))
    assert len(run.model.recommend(196, k=1000)) == 60 - seen
    assert run.model.recommend([]).dtypes.equals(run.model.recommend(196).dtypes)
    assert run.model.predict([], []).empty


def test_of_equal_scores_the_better_known_item_goes_first():
    scores = np.array([[1, 1, 2, 1, 1, -np.inf, np.nan]], np.float32)
    assert lists_of(scores, 3, np.array([1, 2, 1, 9, 5, 99, 99])).item.tolist() == [2, 3, 4]


def test_clipping_does_not_decide_the_order(trained):
    run = trained("bias")
    model = restore(run.path, *run.recipe)
    before = run.model.recommend(196)
    model._trained.model.offset += 100
    after = model.recommend(196)
    assert (after["score"] == 5).all() and after["item"].equals(before["item"])


def test_items_with_one_lucky_rating_are_not_recommended(fit):
    random = np.random.default_rng(0)
    common = [
        (u, i, random.integers(1, 5)) for u in range(40) for i in random.permutation(250)[:90]
    ]
    lucky = [(n % 40, f"rare {n}", 5) for n in range(100)]
    data = load(pd.DataFrame(common + lucky, columns=["user", "item", "rating"]).astype(str))
    model = fit(data, "bias", "rating", l2=0, epochs=20, patience=0).model
    assert model.recommend(0, min_count=1)["item"].str.startswith("rare").any()
    assert not model.recommend(0)["item"].str.startswith("rare").any()


@pytest.fixture(scope="module")
def by_weather(fit):
    random = np.random.default_rng(0)
    rows = [
        (user, f"{kind} {n}", weather)
        for user in range(60)
        for kind, weather in (("umbrella", "rain"), ("sunhat", "sun"))
        for n in random.permutation(15)[:6]
    ]
    data = load(
        pd.DataFrame(rows, columns=["user", "item", "weather"]), context_columns=["weather"]
    )
    return fit(data, "fm", "ranking", features=("context.weather",)).model


def test_the_context_reaches_every_candidate(by_weather):
    top = by_weather.recommend([1, 1], k=5, context={"weather": ["rain", "sun"]})
    assert top["item"].str.split().str[0].tolist() == ["umbrella"] * 5 + ["sunhat"] * 5
    scored = by_weather.predict(1, top["item"][:5], {"Weather": "rain"})
    assert np.allclose(scored["score"], top["score"][:5], atol=1e-4)


def test_an_unknown_context_is_marked_or_refused(by_weather):
    scored = by_weather.predict([1, 1, 1], "sunhat 1", {"weather": ["sun", "snow", None]})
    assert scored["known_context"].tolist() == [True, False, True]
    assert scored["score"][1] == scored["score"][2] != scored["score"][0]
    with pytest.raises(InputError, match=r"never 'snow'.*rain"):
        by_weather.recommend(1, context={"weather": "snow"})
    with pytest.raises(InputError, match="This data has: weather"):
        by_weather.recommend(1, context={"mood": "good"})


def test_a_numeric_context_takes_the_nearest_value(fit):
    rows = [
        (u, i, 1 + (u + i) % 20 // 4, 10 * ((u + i) % 20)) for u in range(30) for i in range(20)
    ]
    data = load(
        pd.DataFrame(rows, columns=["user", "item", "rating", "heat"]), context_columns=["heat"]
    )
    model = fit(data, "fm", "rating", features=("context.heat",)).model
    scores = model.predict([1] * 3, 1, {"heat": [50, "52.5", 150]})["score"]
    assert scores[0] == scores[1] < scores[2]


@pytest.mark.parametrize("key", ["mf", "gmf", "nfm", "two-tower", "ease", "bayes-fm"])
def test_similar_items_come_from_the_same_camp(trained, key):
    similar = trained(key).model.similar_items(501, k=3)
    assert list(similar) == ["rank", "item", "title", "score"]
    assert similar["title"].str.startswith("Cartoon").all() and "501" not in set(similar["item"])


def test_embeddings_are_listed_by_id(trained):
    model = trained("mf", "ranking").model
    users, items = model.embeddings("user"), model.embeddings("item")
    assert users.shape == (120, 8) and items.shape == (60, 8)
    scores = model.predict([100, 100, 101, 101], [500, 501, 500, 501])["score"] @ [1, -1, -1, 1]
    dots = (users.loc["100"] - users.loc["101"]) @ (items.loc["500"] - items.loc["501"])
    assert scores == pytest.approx(dots, abs=1e-4)


@pytest.mark.parametrize(
    ("key", "method", "arguments", "words"),
    [
        ("popular", "embeddings", ["item"], "no embeddings"),
        ("ease", "embeddings", ["user"], "no embeddings"),
        ("mf", "embeddings", ["film"], "item or user"),
        ("mf", "recommend", [196, 0], "k must be"),
        ("mf", "recommend", [196, 2.5], "k must be"),
        ("mf", "recommend", [196, 5, "rain"], "context must"),
        ("mf", "predict", [[100, 101], [500, 501, 502]], "2 users for 3 items"),
        ("mf", "similar_items", [[500, 501]], "one item"),
    ],
)
def test_what_cannot_apply_is_refused(trained, key, method, arguments, words):
    with pytest.raises(InputError, match=words):
        getattr(trained(key).model, method)(*arguments)


def test_restoring_leaves_random_numbers_alone(trained):
    run = trained("mlp")
    before = torch.get_rng_state()
    restore(run.path, *run.recipe)
    assert torch.equal(torch.get_rng_state(), before)
