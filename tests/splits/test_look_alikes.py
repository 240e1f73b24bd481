import re
from collections import Counter
from itertools import combinations
from math import log, sqrt

import numpy as np
import pytest

import recsys_core as rc
from recsys_core.data.dataset import Catalogue, Feature
from recsys_core.splits import look_alikes
from recsys_core.splits.look_alikes import LookAlikes


def pairs_alike(kind, values):
    codes = np.arange(len(values))
    found = LookAlikes.of_feature(Feature("item", "x", kind, values)).alike(codes[:, None], codes)
    assert (found == found.T).all()
    return {(int(a), int(b)) for a, b in zip(*np.nonzero(np.triu(found, 1)), strict=True)}


def catalogue(titles=None, **columns):
    ids = [f"P{n}" for n in range(12)]
    features = [Feature("item", name, "categorical", values) for name, values in columns.items()]
    return Catalogue(["u"], ids, titles or ids, features)


def test_items_of_one_category_are_alike_and_those_with_none_are_not():
    assert pairs_alike("categorical", ["bag", "mug", "bag", None, None, "NA", "NA"]) == {(0, 2)}


def test_lists_are_alike_when_they_share_half_of_their_tags():
    tags = ["A|B|C", "B|A|D", "A", "A|E", None, None, "(no genres listed)", "(no genres listed)"]
    assert pairs_alike("multi-valued", tags) == {(0, 1), (2, 3)}


@pytest.mark.parametrize(
    "titles",
    [
        ["JUMBO BAG APPLES", "Jumbo bags, pink", "The Matrix (1999)", "The Mummy (1999)", "7", "7"],
        ["トートバッグ 赤", "花柄のトートバッグ", "ステンレスの水筒", "緑茶の缶", None, None],
        ["男士纯棉短袖T恤", "男士纯棉短袖衬衫", "无线蓝牙耳机", "男士皮鞋", "", ""],
        ["กระเป๋าผ้าสีแดง", "กระเป๋าผ้าลายดอก", "แก้วน้ำ", "รองเท้า", "หมวก", "ร่ม", "ช้อน", "จาน"],
    ],
)
def test_only_the_first_two_titles_are_alike(titles):
    assert pairs_alike("text", titles) == {(0, 1)}


def test_titles_agree_with_a_plain_cosine_in_whatever_order_they_are_asked_about():
    titles = rc.load("shop:2000").catalogue.titles
    words = [{w.removesuffix("s") for w in re.findall("[a-z]+", t.lower())} for t in titles]
    counts = Counter(word for own in words for word in own)

    def weight(some):
        return sum(log((1 + len(titles)) / counts[word]) ** 2 for word in some)

    pairs = np.random.default_rng(0).permutation(list(combinations(range(len(titles)), 2)))
    expected = [
        weight(words[a] & words[b]) / sqrt(weight(words[a]) * weight(words[b])) >= 1 / 3
        for a, b in pairs
    ]
    found = LookAlikes.of_feature(Feature("item", "title", "text", titles))
    in_parts = [found.alike(*part.T) for part in np.split(pairs, [0, 3, 40])]
    assert np.concatenate(in_parts).tolist() == expected
    assert 0 < sum(expected) < len(expected) / 2


def test_a_large_catalogue_is_read_only_where_it_is_asked_about(monkeypatch):
    read, words_of = [], look_alikes.words_of
    monkeypatch.setattr(look_alikes, "SAMPLE", 50)
    monkeypatch.setattr(
        look_alikes, "words_of", lambda texts: read.extend(texts) or words_of(texts)
    )
    titles = ["jumbo bag red", "jumbo bag blue", *(["mug", "cup", "pan"] * 1000)]
    found = LookAlikes.of_feature(Feature("item", "title", "text", titles))
    assert found.alike(0, [1, 2]).tolist() == [True, False]
    assert found.alike(1, [0, 2]).tolist() == [True, False]
    assert len(read) == 50 + 3


THREE, FOUR = [*"abc"] * 4, [*"abcd"] * 3
TITLES = [f"{kind} {n}" for kind in ("mug", "bag", "pan") for n in range(4)]


@pytest.mark.parametrize(
    ("columns", "chosen"),
    [
        ({"colour": FOUR, "year": FOUR, "size_type": FOUR, "Product Category": THREE}, 3),
        ({"department": THREE, "sub_category": FOUR}, 1),
        ({"カテゴリ": THREE}, 0),
        ({"colour": THREE}, None),
        ({"type": ["yes", "no"] * 6}, None),
        ({"category": [*"abc", *[None] * 9]}, None),
        ({"category": [*"ab", *["other"] * 10]}, None),
        ({"category": [*"abcdefghijkl"]}, None),
    ],
)
def test_a_real_column_of_categories_comes_before_titles(columns, chosen):
    expected = "title" if chosen is None else list(columns)[chosen]
    assert LookAlikes.of(catalogue(TITLES, **columns)).column == expected


def test_nothing_is_chosen_where_nothing_describes_items():
    assert LookAlikes.of(catalogue(colour=THREE)) is None
    assert LookAlikes.of(catalogue([f"Item {n}" for n in range(12)])) is None
