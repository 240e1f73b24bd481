import numpy as np
import pandas as pd
import pytest

from recsys_core.errors import InputError
from recsys_core.readers.loading import load

CARTOONS = ["501", "504", "507"]


@pytest.fixture(scope="module")
def shop():
    """Customers come back for the items of their own aisle, which is id % 3."""
    random = np.random.default_rng(0)
    users = random.integers(100, 220, 4000)
    aisles = np.where(random.random(len(users)) < 0.9, users, random.integers(0, 3, len(users))) % 3
    items = 501 + 3 * random.integers(0, 20, len(users)) + aisles
    times = pd.date_range("2024", periods=len(users), freq="h")
    rows = pd.DataFrame({"user": users, "item": items, "time": times})
    table = [(n, f"Product {n}", f"aisle {n % 3}") for n in range(501, 561)]
    return load(rows, items=pd.DataFrame(table, columns=["item", "title", "aisle"]))


@pytest.fixture(scope="module")
def buy_again(fit, shop):
    model = fit(shop, "buy-again", "ranking").model
    assert model._trained.exclusions.lists_repeats
    return model


def test_a_history_gets_its_own_items_back_and_a_basket_never_does(buy_again):
    assert set(buy_again.recommend_for(CARTOONS)["item"][:3]) == set(CARTOONS)
    for exclude in None, "judged", "seen", "training":
        top = buy_again.recommend_for(basket=CARTOONS, k=100, exclude=exclude)
        assert len(top) == 57 and not set(top["item"]) & set(CARTOONS)
    assert list(buy_again.recommend_for(basket=[501], only=[501, 502])["item"]) == ["502"]


def test_without_repeats_a_basket_gets_the_list_of_the_same_history(trained):
    model = trained("ease").model
    for basket in CARTOONS, tuple(CARTOONS), np.array([501, 504, 507]), pd.Series(CARTOONS):
        assert model.recommend_for(basket=basket).equals(model.recommend_for(CARTOONS))


@pytest.mark.parametrize(
    "basket", [{"501": 5}, [["501"]], [None], np.ones((2, 2)), pd.DataFrame({"item": [501]})]
)
def test_a_basket_is_a_flat_list(buy_again, basket):
    with pytest.raises(InputError, match="flat list"):
        buy_again.recommend_for(basket=basket)


def test_what_contradicts_a_basket_is_refused(buy_again):
    with pytest.raises(InputError, match="never listed"):
        buy_again.recommend_for(basket=CARTOONS, exclude="nothing")
    with pytest.raises(InputError, match="not both"):
        buy_again.recommend_for(CARTOONS, basket=CARTOONS)


def test_a_basket_of_nothing_known_gets_what_most_liked(buy_again):
    with pytest.warns(UserWarning, match="Left out of the basket"):
        top = buy_again.recommend_for(basket=["new"])
    assert top["fallback"].all() and top.equals(buy_again.recommend_for(basket=[]))
