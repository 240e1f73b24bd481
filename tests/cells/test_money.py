import numpy as np
import pyarrow as pa
import pytest

from recsys_core.cells.money import currencies_in_name, different_currencies, read_money
from recsys_core.errors import InputError
from tests.readers.samples import column


@pytest.mark.parametrize(
    ("cells", "numbers", "currency"),
    [
        (["£2.55", "£1,200.00", "(£3.00)", "-£4.10", "£ -"], [2.55, 1200, -3, -4.1, np.nan], "£"),
        (["1.234,50 €", "2,55 €", "(3,00 €)", "12,- €"], [1234.5, 2.55, -3, 12], "€"),
        (["1 234,50 EUR", "2,55 eur"], [1234.5, 2.55], "EUR"),
        (["$1,200.00", "(3.00)", "$ 4"], [1200, -3, 4], "$"),
        (["$1,200", "$15"], [1200, 15], "$"),
        (["USD 3.50", "USD4"], [3.5, 4], "USD"),
        (["US$3.50", "US$ 4"], [3.5, 4], "US$"),
        (["R$ 1.234,50", "R$ 3,00"], [1234.5, 3], "R$"),
        (["CHF 1'200.50", "CHF 12.–"], [1200.5, 12], "CHF"),
        (["￥１，２００", "¥980"], [1200, 980], "¥"),
        (["1,200円", "980円"], [1200, 980], "円"),
        (["₹1,20,000.00", "₹45.50"], [120_000, 45.5], "₹"),
        (["Rs. 450.50", "Rs.12"], [450.5, 12], "Rs"),
        (["12,50 kr.", "3,00 kr"], [12.5, 3], "kr"),
        (["12,50 zł", "3 zł"], [12.5, 3], "zł"),
        (["1,200", "980"], [1200, 980], None),
        (["1.200", "980"], [1200, 980], None),
        (["1.459", "1.729"], [1.459, 1.729], None),
        (["2.55", "", "N/A"], [2.55, np.nan, np.nan], None),
    ],
)
def test_money_is_read_as_people_save_it(cells, numbers, currency):
    read = read_money(column(*cells), "price", None)
    np.testing.assert_allclose(read.numbers, numbers)
    assert not read.unreadable.any()
    assert different_currencies(read.currencies) == ([currency] if currency else [])


def test_words_and_endless_numbers_are_unreadable():
    for cells in column("2.55", "free", "1e300", "inf"), pa.chunked_array([[2.55, 1e300, np.inf]]):
        read = read_money(cells, "price", None)
        assert read.numbers[0] == 2.55 and np.isnan(read.numbers[1:]).all()
        assert read.unreadable[1:].all() and read.currencies == []


def test_a_mark_that_could_be_either_is_asked_about():
    with pytest.raises(InputError, match="decimal mark"):
        read_money(column("1,459", "2"), "price", None)
    assert read_money(column("1,459", "2"), "price", "comma").numbers.tolist() == [1.459, 2]


@pytest.mark.parametrize(
    ("name", "found"),
    [
        *[
            ("Price (£)", ["£"]),
            ("price_usd", ["usd"]),
            ("PriceEUR", ["EUR"]),
            ("単価（円）", ["円"]),
        ],
        *[("UnitPrice", []), ("price_fr", []), ("Europe price", []), ("Cadeau", [])],
    ],
)
def test_a_name_gives_a_currency_only_as_a_word_or_a_sign(name, found):
    assert currencies_in_name(name) == found


@pytest.mark.parametrize(
    ("named", "count"),
    [("£ GBP gbp", 1), ("$ CAD", 1), ("¥ 円", 1), ("€ Euro", 1), ("$ USD CAD", 3), ("£ $", 2)],
)
def test_spellings_of_one_currency_are_one(named, count):
    assert len(different_currencies(named.split())) == count
