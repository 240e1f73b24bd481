import warnings

import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.errors import InputError
from tests.scoring.logs import launches

USERS = pd.DataFrame({"user": range(64), "taste": ["odd", "even"] * 32})
ITEMS = pd.DataFrame({"item": range(46), "genre": ["Drama", "Comedy"] * 22 + ["DRAMA", "comedy"]})
ITEMS = ITEMS.assign(title="Film " + ITEMS["item"].astype(str), price=np.arange(46) * 1.5)
PAIRS = np.random.default_rng(0).permutation(60 * 40)[:1200]
ROWS = pd.DataFrame({"user": PAIRS // 40, "item": PAIRS % 40})
ROWS["rating"] = np.where(ROWS["user"] % 2 == ROWS["item"] % 2, 5, 1) + PAIRS % 3 / 10
SETTINGS = {"features": "all", "factors": 4, "epochs": 20, "learning_rate": 0.03, "device": "cpu"}


@pytest.mark.parametrize("key", ["fm", "two-tower", "wide-deep"])
def test_features_score_users_and_items_that_have_no_rows(key, tmp_path):
    data = rc.load(ROWS, users=USERS, items=ITEMS)
    assert (data.summary.users, data.summary.items) == (60, 40)
    trained = rc.compare(data, [key], **SETTINGS)[key]
    trained.save(tmp_path / "model")
    for model in trained, rc.load_model(tmp_path / "model"):
        scores = model.predict(0, range(40, 46))
        assert scores["score"][::2].min() > scores["score"][1::2].max()
        assert not scores["known_item"].any()
        top = model.recommend(0, k=46)
        assert set(top.loc[top["new_item"], "title"]) == {f"Film {n}" for n in range(40, 46)}
        assert not model.recommend(0, k=46, min_count=1)["new_item"].any()
        new_user = model.recommend(61, k=5)
        assert not new_user["fallback"].any() and (new_user["item"].astype(int) % 2).all()
        assert not model.recommend("nobody", k=46)["new_item"].any()
        new = model._trained.catalogue.item_ids[-2:]
        assert sorted(model.recommend("nobody", only=new)["item"]) == sorted(new)


@pytest.mark.parametrize("key", ["fm", "two-tower"])
def test_an_item_with_no_rows_has_similar_items_and_is_among_them(key):
    model = rc.compare(
        rc.load(ROWS, items=ITEMS.drop(columns=["title", "price"])), [key], **SETTINGS
    )[key]
    nearest = model.similar_items(40, k=5)
    assert (nearest["item"].astype(int) % 2 == 0).all()
    assert set(nearest.loc[nearest["new_item"], "item"]) == {"42", "44"}
    assert "40" in set(model.similar_items(0, k=22)["item"])
    assert set(model.embeddings().index) == set(map(str, range(46)))


def test_an_item_that_cannot_be_compared_is_refused_with_the_reason():
    items = pd.concat([ITEMS[["item", "genre"]], pd.DataFrame({"item": [46], "genre": ["Noir"]})])
    result = rc.compare(rc.load(ROWS, items=items), ["fm", "mf"], **SETTINGS | {"epochs": 1})
    for key, item, reason in (
        ("mf", 40, "the model sees no item features"),
        ("fm", 46, "none of its text or features"),
        ("fm", 47, "the data has no item '47'"),
    ):
        with pytest.raises(InputError, match=reason):
            result[key].similar_items(item)


def test_an_item_that_only_held_out_rows_have_is_listed_when_it_is_asked_for():
    log, items = launches(0)
    options = {"features": "all", "epochs": 2, "test_cutoff": "2024-03-20"}
    model = rc.compare(rc.load(log, items=items), ["fm"], **options)["fm"]
    late = sorted(set(log.item) - set(log.item[log.time < "2024-03-20"]))
    assert not model.recommend("u1", k=200)["item"].isin(late).any()
    with warnings.catch_warnings(action="error"):
        top = model.recommend("u1", k=200, only=[*late, "i000"], exclude="nothing")
        assert set(top.loc[top["new_item"], "item"]) == set(late)
        assert top["score"].is_monotonic_decreasing and len(top) == len(late) + 1
        assert len(model.recommend("nobody", k=200, only=late)) == len(late)
        filled = model.recommend("u1", k=200, where={"style": "s1"}, exclude="nothing")
        assert set(filled["item"]) >= set(late) & set(items.item[items["style"] == "s1"]) != set()
        assert not model.recommend_for(late[:2])["fallback"].any()
        assert len(model.similar_items(late[0])) == 10


def test_they_change_no_figure_and_a_model_of_ids_never_lists_them():
    whole, cut = rc.load(ROWS, items=ITEMS), rc.load(ROWS, items=ITEMS[:40])
    results = [rc.compare(data, ["fm", "mf"], **SETTINGS) for data in (whole, cut)]
    assert results[0].table["test_rmse"].tolist() == results[1].table["test_rmse"].tolist()
    lists = [result["mf"].recommend(0, k=46) for result in results]
    pd.testing.assert_frame_equal(*lists)
    scores = [result["fm"].predict(ROWS["user"], ROWS["item"]) for result in results]
    pd.testing.assert_frame_equal(*scores)


@pytest.mark.parametrize(("key", "features"), [("mf", "none"), ("fm", "user.taste")])
def test_a_model_that_cannot_list_them_still_knows_them_in_a_filter(key, features):
    items = ITEMS.assign(shelf=["old"] * 20 + ["older"] * 20 + ["new"] * 6)
    data = rc.load(ROWS, users=USERS, items=items)
    model = rc.compare(data, {key: {"features": features} if key == "fm" else {}}, epochs=1)[key]
    with warnings.catch_warnings(action="error"):
        assert model.recommend(0, without=[45]).equals(model.recommend(0))
        old = model.recommend(0, 3, where={"shelf": "old"})
        assert model.recommend(0, 3, where={"shelf": ["old", "new"]}).equals(old)
    with pytest.warns(UserWarning, match="the training rows have no items '40'"):
        assert model.recommend(0, where={"shelf": "new"}).empty
    with pytest.warns(UserWarning, match="the training rows have no item '45'"):
        model.recommend_for([1, 45])


def test_a_filter_keeps_them_out_and_says_so():
    data = rc.load(ROWS, items=ITEMS, min_item_interactions=2)
    assert data.catalogue.new is None
    assert any("have no rows, and are left out" in w for w in data.to_dict()["warnings"])
