"""Caps on every way to a list, and the filters of `similar_items`."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

from recsys_core.errors import InputError
from recsys_core.readers.loading import load
from recsys_core.serving import at_most
from recsys_core.serving.recommender import load_model, restore
from tests.scoring.test_caps import walked

COUNT = 60
THINGS = ["bag", "mug", "lamp", "clock", "candle", "apron", "kite", "vase", "tray", "spoon"]
ITEMS = pd.DataFrame(
    {
        "item": range(COUNT),
        # Only the same thing has two of its three words in common with another.
        "Description": [
            f"{THINGS[n % 10]} x{THINGS[n % 10]} {chr(97 + n // 10) * 3}" for n in range(COUNT)
        ],
        "Category": [None if n % 15 == 0 else "abcdef"[n % 6] for n in range(COUNT)],
        "half": ["x", "y"] * 30,
        "tags": [f"t{n % 7}|u{n % 5}" if n % 3 else f"t{n % 7}" for n in range(COUNT)],
        "price": np.arange(COUNT) + 0.5,
        "size": np.arange(COUNT) % 12 + 0.5,
    }
)
VALUES = {
    "category": [[] if pd.isna(each) else [each] for each in ITEMS["Category"]],
    "tags": [each.split("|") for each in ITEMS["tags"]],
    "size": [[each] for each in ITEMS["size"]],
    "title": [[each.split()[0]] for each in ITEMS["Description"]],
}
VALUES["description"] = VALUES["title"]


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    chances = np.where(np.arange(COUNT) < 50, 0.3, 0.03)
    rows = pd.DataFrame(
        np.argwhere(random.random((150, COUNT)) < chances), columns=["user", "item"]
    )
    return load(rows.assign(rating=random.integers(1, 6, len(rows))), items=ITEMS)


def ranker(fit, data, key):
    """As the store gives it, which knows what the file called its columns."""
    run = fit(data, key, "ranking")
    return restore(run.path, *run.recipe, read_as=data.summary.read_as)


@pytest.fixture(scope="module")
def ease(fit, data):
    return ranker(fit, data, "ease")


@pytest.fixture(scope="module")
def mf(fit, data):
    return fit(data, "mf", "rating").model


def keeping(column, limit):
    values = VALUES[column.lower()]
    return lambda top: (
        max(Counter(v for n in top for v in values[int(n)]).values(), default=0) <= limit
    )


@pytest.mark.parametrize("key", ["ease", "item-knn", "ials", "popular"])
def test_every_way_to_a_list_keeps_the_caps_and_fills_from_further_down(fit, data, key):
    model = ranker(fit, data, key)
    calls = [(model.recommend, 3), (model.recommend, "nobody"), (model.recommend_for, [1, 2])]
    calls += [(model.similar_items, 7)] if key in ("ease", "ials") else []
    for caps in (
        *({column: 1} for column in ("category", "TAGS", "size", "title", "description")),
        {"Category": 2, "tags": 2, "title": 1},
    ):
        rules = [keeping(*each) for each in caps.items()]
        for call, who in calls:
            whole = call(who, COUNT, min_count=1, without=[4])["item"]
            top = call(who, 6, min_count=1, without=[4], at_most=caps)
            assert top["item"].tolist() == walked(whole, rules, 6)
            assert top["rank"].tolist() == [1, 2, 3, 4, 5, 6]


def test_everyones_lists_and_a_model_files_are_each_users_own(ease, tmp_path):
    users, caps = [*range(20), "nobody"], {"category": 2, "description": 1}
    together = ease.recommend(users, 7, at_most=caps)
    alone = pd.concat([ease.recommend(user, 7, at_most=caps) for user in users])
    assert together["item"].tolist() == alone["item"].tolist()
    assert together["item"].tolist() != ease.recommend(users, 7)["item"].tolist()
    ease.save(tmp_path / "model")
    assert load_model(tmp_path / "model").recommend(users, 7, at_most=caps).equals(together)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_items_that_only_the_item_table_has_or_that_are_added_are_capped_too(fit, data):
    rows = data.to_frame().query("item.str.len() == 1 or item < '50'")[["user", "item"]]
    wider, caps = load(rows, items=ITEMS[:55]), {"category": 1, "title": 1}
    rules = [keeping(*each) for each in caps.items()]
    by_features = fit(wider, "fm", "ranking", features=("Category",), epochs=1).model
    for model, count in (
        (fit(wider, "ease", "ranking").model, 50),
        (by_features.with_items(ITEMS), 60),
    ):
        whole = model.recommend(3, COUNT, exclude="nothing")["item"]
        top = model.recommend(3, 12, exclude="nothing", at_most=caps)["item"]
        assert len(whole) == count and top.tolist() == walked(whole, rules, 12)


def test_items_with_no_value_are_not_capped(ease):
    top = ease.recommend(3, 10, exclude="nothing", at_most={"category": 1})
    assert {"0", "15", "30", "45"} <= set(top["item"]) and len(top) == 10


def test_a_list_that_the_cap_leaves_short_says_so(ease):
    for call, who in (ease.recommend, 3), (ease.recommend_for, [1]), (ease.similar_items, 7):
        with pytest.warns(UserWarning, match="The list has fewer than 10 items"):
            assert len(call(who, at_most={"half": 2})) == 4
    with pytest.warns(UserWarning, match="3 of 3 lists have fewer than 5 items"):
        ease.recommend([1, 2, "nobody"], 5, at_most={"half": 2})


@pytest.mark.filterwarnings("error")
def test_a_cap_that_passes_nothing_over_changes_nothing_and_says_nothing(ease):
    assert ease.recommend(3, at_most={"half": 10}).equals(ease.recommend(3))
    assert ease.recommend(3, at_most={}).equals(ease.recommend(3))
    assert len(ease.recommend(3, exclude="nothing", only=[1, 2], at_most={"half": 1})) == 2


def test_rare_items_come_last_in_a_list_that_a_cap_would_leave_short(mf):
    only = [0, 2, 4, 51]  # the last is rare, and alone in its half
    for top in (
        mf.recommend(3, 2, exclude="nothing", only=only, at_most={"half": 1}),
        mf.similar_items(7, 2, only=only, at_most={"half": 1}),
    ):
        assert top["item"].tolist()[1:] == ["51"]


@pytest.mark.parametrize(
    ("wanted", "allowed"),
    [
        ({"only": range(12)}, range(12)),
        ({"without": [*range(25)]}, range(25, COUNT)),
        ({"where": {"half": "x", "price": "10.."}}, range(10, COUNT, 2)),
    ],
)
def test_similar_items_are_filtered_before_the_list_is_cut(ease, mf, wanted, allowed):
    for model in ease, mf:
        whole = model.similar_items(7, COUNT, min_count=1)["item"]
        top = model.similar_items(7, 5, min_count=1, **wanted)["item"].tolist()
        assert top == [item for item in whole if int(item) in allowed][:5]
        assert len(top) == 5 and "7" not in top


def test_similar_items_warn_and_refuse_as_recommend_does(mf):
    with pytest.warns(UserWarning, match="without: the data has no item 'POST'"):
        assert mf.similar_items(7, without=["POST"]).equals(mf.similar_items(7))
    with pytest.raises(InputError, match="There is no item column called 'colour'"):
        mf.similar_items(7, where={"colour": "red"})


@pytest.mark.parametrize(
    ("caps", "words"),
    [
        ({"colour": 2}, "called 'colour' to cap. It has: Category, half, tags, size, title"),
        ({"price": 2}, "holds 60 different numbers"),
        ({"half": 0}, "got 0. To leave items out, use without or where"),
        *(({"half": n}, "a whole number, 1 or more, for 'half'") for n in (-1, 1.5, "2", True)),
        *(({"half": n}, "a whole number") for n in (None, [2], np.nan, np.inf)),
        (2, "must map item columns to limits"),
        ("half=2", "must map item columns to limits"),
    ],
)
def test_a_slip_in_a_cap_is_an_error(ease, caps, words):
    with pytest.raises(InputError, match=words):
        ease.recommend(3, at_most=caps)


def test_a_very_long_list_is_not_searched_for_look_alikes(ease, monkeypatch):
    monkeypatch.setattr(at_most, "LONGEST_OF_LOOK_ALIKES", 20)
    with pytest.raises(InputError, match="for lists of up to 20 items"):
        ease.recommend(3, 21, at_most={"title": 2})


def test_data_with_nothing_to_cap_says_what_to_load(fit):
    rows = np.argwhere(np.random.default_rng(0).random((40, 20)) < 0.4)
    model = fit(load(pd.DataFrame(rows, columns=["user", "item"])), "popular", "ranking").model
    with pytest.raises(InputError, match="no categories or titles"):
        model.recommend(3, at_most={"title": 2})
