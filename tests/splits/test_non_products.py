import pytest

import recsys_core as rc
from recsys_core.data.dataset import Catalogue
from recsys_core.splits.non_products import NonProducts

SURE = """POSTAGE; Shipping; Standard Shipping 4.95; Next Day Carriage; Bank Charges; AMAZON FEE;
Postage & Packing; Delivery charge; Carrier bag charge; GIFT WRAP; Adjust bad debt; Test product 1;
Versandkosten; Nachnahmegebühr; Frais de port; Gastos de envío; Spese di spedizione;
送料; 代引手数料; ﾚｼﾞ袋; 运费; 배송비; Стоимость доставки"""
DOUBTFUL = "Delivery; Manual; Discount; SAMPLES; Test; CARRIAGE; DOTCOM POSTAGE; Overnight Delivery"
PRODUCTS = """The Postman; POSTAGE STAMP MUG; The Test; Delivery (2013); Shipping News, The; Coffee;
Toffee; Compost; Baby carriage; Manual coffee grinder; Test tube vase; Fast charge;
Charles in Charge; Vintage gift wrap; Special Delivery; Post card;
Die Fee im Wald; 送料無料 トートバッグ; Discount Tire"""


def each_of(text):
    return [title.strip() for title in text.split(";")]


def found(titles, ids=None, has_prices=False):
    catalogue = Catalogue([], ids or [str(1000 + n) for n in range(len(titles))], titles, [])
    return [titles[code] for code in NonProducts(catalogue, has_prices).among(range(len(titles)))]


@pytest.mark.parametrize("title", each_of(SURE))
def test_some_titles_are_never_products(title):
    assert found(["Mug", title]) == [title]


def test_products_are_not_pointed_out_even_in_a_shop_with_postage():
    assert found([*each_of(PRODUCTS), "Postage"], has_prices=True) == ["Postage"]
    assert not found(rc.load("shop").catalogue.titles, has_prices=True)


@pytest.mark.parametrize("title", each_of(DOUBTFUL))
def test_a_title_that_a_film_might_have_needs_a_second_sign(title):
    titles = ["Heat", "Alien", title]
    assert not found(titles) and not found(titles, ids=titles)
    assert found(titles, has_prices=True) == [title]
    assert found(titles, ids=["85123A", "22423", "M"]) == [title]
    assert found([*titles, "Bank charges"]) == [title, "Bank charges"]


def test_items_without_titles_go_by_their_ids():
    ids = [*map(str, range(20)), "POST", "BANK CHARGES", "AMAZONFEE", "TIP204", "PADS"]
    assert found(ids, ids, has_prices=True) == ["POST", "BANK CHARGES", "AMAZONFEE"]
