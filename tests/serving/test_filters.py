from argparse import Namespace

import numpy as np
import pandas as pd
import pytest

from recsys_core.cli.serving import read_filter
from recsys_core.data.dataset import Feature
from recsys_core.errors import InputError
from recsys_core.readers.loading import load
from recsys_core.serving.filters import ItemColumn
from recsys_core.serving.recommender import load_model
from tests.training.builders import lists_of

ITEMS = pd.DataFrame(
    {
        "item": range(40),
        "tags": ["new|sale", "sale", "plain", "new"] * 10,
        "price": np.arange(40) + 0.5,
        "size": np.arange(40) % 5,
    }
)
PRICES = ItemColumn.of(
    Feature("item", "price", "numeric", [1, 9.99, 100, 200, None, 1000, 1500, 2500])
)


@pytest.fixture(scope="module")
def shop(fit):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(np.argwhere(random.random((80, 40)) < 0.2), columns=["user", "item"])
    return fit(load(rows, items=ITEMS), "ease", "ranking").model


@pytest.mark.parametrize(
    ("wanted", "allowed"),
    [
        ({"only": range(12)}, range(12)),
        ({"without": [*range(25)]}, range(25, 40)),
        ({"without": "7"}, {*range(40)} - {7}),
        ({"where": {"tags": "sale"}}, [n for n in range(40) if n % 4 < 2]),
        ({"where": {"TAGS": ["Plain", "NEW"]}}, [n for n in range(40) if n % 4 != 1]),
        ({"where": {"price": "10..20"}}, range(10, 20)),
        ({"where": {"price": "..9", "tags": "new"}, "without": [0]}, [3, 4, 7, 8]),
        ({"where": {"size": "..2"}}, [n for n in range(40) if n % 5 < 3]),
        ({"where": {"size": 4.0}}, range(4, 40, 5)),
    ],
)
def test_a_filter_applies_before_the_list_is_cut(shop, wanted, allowed):
    for call, who in (shop.recommend, 3), (shop.recommend, "nobody"), (shop.recommend_for, [1, 2]):
        whole = call(who, 40, exclude="nothing")["item"]
        expected = [item for item in whole if int(item) in allowed][:4]
        assert call(who, 4, exclude="nothing", **wanted)["item"].tolist() == expected
        assert len(expected) == min(4, len(allowed))


def test_a_model_file_keeps_the_columns_that_its_model_does_not_use(shop, tmp_path):
    shop.save(tmp_path / "model")
    wanted = {"where": {"tags": "sale", "price": "5.."}}
    assert load_model(tmp_path / "model").recommend(3, **wanted).equals(shop.recommend(3, **wanted))


@pytest.mark.parametrize(
    ("text", "prices"),
    [
        ("1,000..2,000", [1000, 1500]),
        ("1,500 .. 2,500", [1500, 2500]),
        ("500..1,500", [1000, 1500]),
        ("2,000..", [2500]),
        ("1,500", [1500]),
        ("1,000..1,200, 2,500", [1000, 2500]),
        ("1..5,2,000..3,000", [1, 2500]),
        ("100,200", [100, 200]),
        ("1..100,200", [1, 9.99, 100, 200]),
        ("1,9.99,", [1, 9.99]),
    ],
)
def test_a_comma_marks_thousands_or_parts_values_as_makes_sense(text, prices):
    assert PRICES.numbers[PRICES.matches(text)].tolist() == prices


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1,500..", "could be one value or several"),
        ("9,99..19,99", "Write a fraction as 9.99"),
        ("1,100,7", "No item's 'price' is '7'"),
        ("1k..2k", "holds numbers"),
        (",", "holds numbers"),
    ],
)
def test_a_comma_that_makes_no_sense_or_two_is_asked_about(text, words):
    with pytest.raises(InputError, match=words):
        PRICES.matches(text)


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("price=0..1,000", range(40)),
        ("PRICE=0.5,1.5", [0, 1]),
        ('price="0.5","1.5"', [0, 1]),
        ("size=0,1", [n for n in range(40) if n % 5 < 2]),
        ("size=4..1,000", range(4, 40, 5)),
    ],
)
def test_the_command_line_reads_numbers_in_the_same_way(shop, text, items):
    wanted = read_filter(Namespace(where=[text], only=None, without=None), shop._trained)
    top = shop.recommend(3, 40, exclude="nothing", where=wanted.where)
    assert sorted(map(int, top["item"])) == list(items)


def test_an_id_that_the_data_lacks_is_named(shop):
    with pytest.warns(UserWarning, match="without: the data has no item 'POST'"):
        assert shop.recommend(3, without=["POST"]).equals(shop.recommend(3))


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ({"colour": "red"}, "It has: tags, price"),
        ({"tags": "old"}, "Its values include: new, plain, sale"),
        ({"price": "cheap"}, "holds numbers"),
        ({"price": (5, 10)}, "Write a range as text"),
        ({"price": "9..2"}, "holds numbers"),
        ("tags=new", "must map item columns"),
    ],
)
def test_a_slip_in_where_is_an_error_and_not_an_empty_list(shop, where, words):
    with pytest.raises(InputError, match=words):
        shop.recommend(3, where=where)


@pytest.mark.parametrize("k", [1, 10, 3000])
def test_the_top_k_is_that_of_a_full_sort_with_ties_to_the_popular(k):
    random = np.random.default_rng(0)
    scores = random.integers(0, 50, (7, 2500)).astype(np.float32)
    scores[random.random(scores.shape) < 0.3], scores[3] = -np.inf, -np.inf
    counts = random.permutation(2500)
    scores[5], scores[6, :3] = random.permutation(2500), np.nan
    found = lists_of(scores.copy(), k, counts)
    for query, row in enumerate(np.nan_to_num(scores, nan=-np.inf, neginf=-np.inf)):
        order = np.lexsort((-counts, -row))[:k]
        alone = lists_of(scores[[query]], k, counts)
        assert alone.item.tolist() == found.item[found.query == query].tolist()
        assert found.item[found.query == query].tolist() == order[row[order] > -np.inf].tolist()


def test_a_filter_that_leaves_nothing_says_so(shop):
    for wanted in {"only": []}, {"where": {"price": "900.."}}:
        with pytest.warns(UserWarning, match="No item passes"):
            assert shop.recommend(3, **wanted).empty
