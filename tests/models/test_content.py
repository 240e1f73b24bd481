"""The content model, and text in the other models."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import recsys_core as rc
from benchmarks import chance
from recsys_core.errors import UnavailableError
from recsys_core.experiments.request import Request
from recsys_core.model_parts.item_features import TOLERANCE, ItemFeatures
from recsys_core.model_parts.low_rank import leading_directions
from tests.titled import CUTS, ENGLISH, FIRST_NEW, ITEMS, JAPANESE, title, titled_log
from tests.training.builders import shop, untrained

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FIGURE = "test_new_item_ndcg@3"


@pytest.mark.parametrize("words", [ENGLISH, JAPANESE], ids=["English", "Japanese"])
@pytest.mark.parametrize("model", ["content", "two-tower", "fm"])
def test_new_items_are_ranked_by_their_titles(model, words):
    result = rc.compare(titled_log(words), [model], features="Description", k=3, **CUTS)
    # A user's one new item is any of the three of their kind, which is worth 0.71 at best.
    assert result.table[FIGURE][0] > 0.6 > 3 * result.verdict.new_items.arrivals.random


def test_later_events_and_the_order_of_rows_change_no_score():
    log = titled_log()
    later = log["time"] >= CUTS["test_cutoff"]
    renamed = log[~later][:40].assign(time=pd.Timestamp("2024-03-30"), Description="red sale")
    other = pd.concat([log[~later], log[later].assign(item=log["item"] + 100), renamed])
    one, two = (
        rc.compare(rows, ["content"], repeat_items="exclude", **CUTS)["content"]
        for rows in (log, other.sample(frac=1, random_state=0))
    )
    pairs = np.arange(FIRST_NEW), np.arange(FIRST_NEW)
    np.testing.assert_allclose(one.predict(*pairs)["score"], two.predict(*pairs)["score"], 1e-4)


def test_a_saved_model_serves_items_that_only_the_table_has(tmp_path):
    log = titled_log().drop(columns="Description")
    table = pd.DataFrame({"item": range(ITEMS + 4), "title": map(title, range(ITEMS + 4))})
    rc.compare(rc.load(log, items=table), ["content"], **CUTS)["content"].save(tmp_path / "model")
    model, extra = rc.load_model(tmp_path / "model"), [*range(ITEMS, ITEMS + 4)]
    assert model.recommend(2, 1, only=extra)["item"][0] == str(ITEMS + 2)
    assert model.recommend_for([1, 5], 1, only=extra)["item"][0] == str(ITEMS + 1)
    assert model.similar_items(ITEMS, 5)["title"].str.contains("teapot").all()


def test_it_takes_the_features_of_items_unasked_and_no_others():
    def features(**options):
        request = Request.of(shop().summary, {"task": "ranking"} | options)
        return request.plan("content").settings["features"]

    assert features() == features(features="all") == features(features="age")
    assert features() == ("item.category", "item.styles", "item.price")
    assert features(features="age,price") == ("item.price",)


def test_with_no_features_it_says_why_it_cannot_apply():
    request = Request.of(rc.load(titled_log().drop(columns="Description")).summary, {})
    with pytest.raises(UnavailableError, match="titles or descriptions, or with an item table"):
        request.plan("content")


def test_it_does_not_beat_the_baseline_on_pure_chance():
    assert not chance.beats_baseline("timed, with best-sellers", 100, ["content"])


@pytest.mark.parametrize("columns", [1, 6, 200])
def test_the_ridge_solves_its_equations(columns):
    features, known = ItemFeatures(untrained("content", "ranking").encoding), np.arange(5, 70)
    targets = np.random.default_rng(0).normal(size=(len(known), columns)).astype(np.float32)
    list(features.ridge(known, targets, 1.0, out=(duals := np.zeros_like(targets))))
    error = features.predicted(known, duals)[known] + duals - targets
    assert np.linalg.norm(error) <= 1.01 * TOLERANCE * np.linalg.norm(targets)


def test_the_leading_directions_are_the_singular_vectors():
    random = np.random.default_rng(0)
    x = (random.normal(size=(50, 4)) @ random.normal(size=(4, 30))).astype(np.float32)
    directions, strengths = leading_directions(sparse.csr_array(x), 3)
    _, values, vectors = np.linalg.svd(x)
    np.testing.assert_allclose(strengths, values[:3], 1e-4)
    np.testing.assert_allclose(abs(vectors[:3] @ directions), np.eye(3), atol=1e-3)
