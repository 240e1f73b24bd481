import numpy as np
import pandas as pd
import pytest

from recsys_core.errors import InputError

CARTOONS = ["501", "504", "507"]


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
