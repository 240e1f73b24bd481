from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import recsys_core as rc
from recsys_core.errors import InputError
from recsys_core.model_parts.neighbour_model import NeighbourModel
from recsys_core.readers.loading import load
from recsys_core.registry.models import MODELS, load_plugins
from recsys_core.serving import inner_knn
from recsys_core.serving.model_file import MODEL_FILE
from recsys_core.serving.recommender import load_model

CARTOONS = ["501", "504", "507"]
RULES = {"popular", "recent", "buy-again", "bias", "logistic"}
SAMPLES = Path(__file__).parent / "samples" / "version-1"


def answers(model):
    return model.recommend_for(basket=CARTOONS, k=5), model.similar_items("501", k=5)


def forbid_fitting(monkeypatch):
    monkeypatch.setattr(NeighbourModel, "link", lambda *_: pytest.fail("Item kNN was fitted."))


@pytest.mark.parametrize("key", list(MODELS))
def test_every_model_answers_a_user_a_basket_and_similar_items(trained, tmp_path, key):
    """The verdict can name any of them. So can its file."""
    model = trained(key).model
    saved = load_model(*model.save(tmp_path / "model.safetensors"))
    assert len(saved.recommend(196, k=5)) == 5
    for own, of_file in zip(answers(model), answers(saved), strict=True):
        pd.testing.assert_frame_equal(own, of_file)
        assert len(own) == 5 and "501" not in set(own["item"])
        assert ("answered_by" in own) == (key in RULES)
        if key in RULES:
            assert set(own["answered_by"]) == {"item-knn"}
            assert own["title"].str.startswith("Cartoon").all()
    everything = saved.recommend_for(basket=CARTOONS, k=60, min_count=1)
    assert len(everything) == 57 and not set(everything["item"]) & set(CARTOONS)
    assert not everything["fallback"].any()
    with MODEL_FILE.open(tmp_path / "model.safetensors") as contents:
        assert bool(contents.under("knn/")) == (key in RULES)


@pytest.mark.parametrize("key", [key for key in MODELS if "ranking" in MODELS[key].tasks])
def test_no_model_lists_a_baskets_items_when_repeats_count(fit, shop, key):
    model = fit(shop, key, "ranking", epochs=1).model
    top = model.recommend_for(basket=CARTOONS, k=60)
    assert model._trained.exclusions.lists_repeats
    assert len(top) == 57 and not set(top["item"]) & set(CARTOONS)


@pytest.mark.parametrize("task", ["rating", "like", "ranking"])
def test_biases_answer_by_votes_in_any_task(trained, task):
    for top in answers(trained("bias", task).model):
        assert top["title"].str.startswith("Cartoon").all()
        assert top["score"].between(0, 1, "neither").all() and top["score"].is_monotonic_decreasing


def test_it_gives_the_lists_of_item_knn(trained):
    for n, use in enumerate(["basket", "similar"]):
        inside = answers(trained("popular").model)[n]
        alone = answers(trained("item-knn", **inner_knn.SETTINGS[use]).model)[n]
        pd.testing.assert_frame_equal(inside.drop(columns="answered_by"), alone)


def test_a_plug_in_gets_it_by_what_it_can_do(mine):
    load_plugins([mine])
    result = rc.compare("shop:3000", ["distance", "puresvd"], task="ranking", epochs=1)
    for key, is_inside in ("distance", False), ("puresvd", True):
        for top in result[key].recommend_for(basket=["P1"]), result[key].similar_items("P1"):
            assert len(top) and ("answered_by" in top) == is_inside


def test_a_dislike_links_nothing(fit):
    """Whoever has tea likes the pot and hates coffee."""
    stars = {"tea": 5, "pot": 5, "coffee": 1}
    rows = [(user, item, stars[item]) for user in range(60) for item in stars]
    rows += [(user, item, 5) for user in range(60, 120) for item in ("coffee", "mill")]
    model = fit(
        load(pd.DataFrame(rows, columns=["user", "item", "rating"])), "bias", "rating"
    ).model
    assert model.similar_items("tea")["item"].tolist() == ["pot"]
    top = model.recommend_for(basket=["tea"])  # which is filled up with no votes
    assert top["item"][0] == "pot" and top["score"].tolist() == [1, 0, 0]


def test_filters_and_caps_apply(trained):
    model = trained("popular").model
    best = answers(model)[0]["item"][0]
    for ask in (
        lambda **wanted: model.recommend_for(basket=["501"], **wanted),
        lambda **wanted: model.similar_items("501", **wanted),
    ):
        assert best not in set(ask(without=[best])["item"])
        assert ask(only=[best, "501"])["item"].tolist() == [best]
    horror = model.recommend_for(basket=["501"], where={"genre": "Horror"})
    assert len(horror) == 10 and horror["title"].str.startswith("Horror").all()
    capped = model.recommend_for(basket=["501"], k=6, at_most={"genre": 2})
    assert capped["title"].str.split().str[0].value_counts().tolist() == [2, 2, 2]


def test_with_no_votes_the_model_itself_answers(trained):
    top = trained("popular").model.recommend_for(basket=[])
    assert top["fallback"].all() and set(top["answered_by"]) == {"popular"}


def test_an_added_item_has_no_neighbours_and_that_is_said(trained, tmp_path):
    model = trained("logistic", features=("all",)).model
    saved = load_model(*model.save(tmp_path / "model.safetensors"))
    table = pd.DataFrame({"item": ["new"], "title": ["Cartoon 1"], "genre": ["Cartoon"]})
    for wider in model.with_items(table), saved.with_items(table):
        with pytest.warns(UserWarning, match="Left out of the basket"):
            top = wider.recommend_for(basket=[*CARTOONS, "new"], k=5)
        assert top["item"].equals(answers(model)[0]["item"])
        with pytest.raises(InputError, match="cannot compare items by their features"):
            wider.similar_items("new")


def test_it_is_fitted_once_and_only_when_needed(fit, camps, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        forbid_fitting(patch)
        model = fit(camps, "popular", "ranking").model
        assert "answered_by" not in [*model.recommend(196), *model.recommend_for([501])]
    (path,) = model.save(tmp_path / "model.safetensors")
    forbid_fitting(monkeypatch)
    again = load_model(*load_model(path).save(tmp_path / "again.safetensors"))
    assert answers(again)[0].equals(answers(model)[0])


def test_an_earlier_file_answers_if_it_knows_what_was_liked():
    assert set(load_model(SAMPLES / "popular.model").similar_items("i1")["answered_by"]) == {
        "item-knn"
    }
    ratings = load_model(SAMPLES / "bias.model")
    assert "i1" not in set(ratings.recommend_for(basket=["i1"])["item"])
    with pytest.raises(InputError, match="Export the run again"):
        ratings.similar_items("i1")


@settings(deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 300), min_size=1, max_size=20), st.integers(1, 200_000))
def test_only_the_busiest_users_are_sampled_and_the_work_is_bounded(lengths, most_pairs):
    whole = np.arange(300) < np.array(lengths)[:, None]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inner_knn, "MOST_PAIRS", most_pairs)
        kept = inner_knn._within_bounds(sparse.csr_array(whole, dtype=np.float32)).toarray() > 0
    counts = kept.sum(1)
    assert (kept <= whole).all() and (counts == np.minimum(lengths, counts.max())).all()
    assert (counts**2).sum() <= most_pairs or counts.max() <= inner_knn.SMALLEST_SAMPLE
    assert (kept == whole).all() or np.square(lengths).sum() > most_pairs
