"""Explore's views of models whose item-to-item weights leave most pairs out."""

import numpy as np
import pytest

from recsys_core.models import ease
from recsys_core.serving.item_map import item_map
from tests.findings import said

sparse_models = pytest.mark.parametrize("key", ["item-knn", "rp3beta"])


@sparse_models
def test_similar_items_are_the_neighbours_and_no_others(trained, key):
    near = trained(key, neighbours=3).model.similar_items(502)
    assert len(near) == 3 and near["title"].str.startswith("Horror").all()
    assert near["score"].sum() == pytest.approx(1)


@sparse_models
def test_the_reasons_add_up_to_the_score(trained, key):
    model = trained(key, neighbours=3).model
    whys = [model.explain(196, item) for item in range(500, 560)]
    for why in whys:
        assert (why.table["similarity"] > 0).all()
        assert why.table.empty == ("links no item" in why.text) == (why.score == 0)
        if len(why.table) < 5:
            assert why.table["similarity"].sum() == pytest.approx(why.score)
    assert {0, 1, 2} <= {len(why.table) for why in whys}


@pytest.mark.parametrize(
    ("key", "chosen"), [("item-knn", {"neighbours": 4}), ("rp3beta", {}), ("ials", {})]
)
def test_items_of_one_genre_lie_together(trained, key, chosen):
    table = item_map(trained(key, **chosen).model)
    points, groups = (table["x"] + 1j * table["y"]).to_numpy(), table["group"].to_numpy()
    assert (groups[np.abs(points[:, None] - points).argsort(1)[:, 1]] == groups).mean() > 0.9


def test_an_item_beyond_the_budget_of_ease_is_linked_to_nothing(fit, camps, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(ease.EASE, "most_items", 45)
        run = fit(camps, "ease", "ranking")
    assert "45 most popular of 60" in said(run.outcome.result["warnings"])[0]
    ids, model = run.split.catalogue.item_ids, run.model
    kept = {ids[code] for code in run.outcome.weights["items"]}
    common, rare = min(kept), min(set(ids) - kept)
    assert set(model.similar_items(common, 60)["item"]) == kept - {common}
    assert model.similar_items(rare).empty and model.explain(196, rare).table.empty
    assert model.recommend_for([rare])["fallback"].all()
    assert not model.recommend_for([common])["fallback"].any()
    assert np.isfinite(item_map(model)[["x", "y"]]).all(axis=None)
