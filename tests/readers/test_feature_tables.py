import json

import numpy as np
import pandas as pd
import pytest

from recsys_core.data.dataset import Catalogue
from recsys_core.readers import feature_tables
from recsys_core.readers.loading import load
from tests.readers.samples import csv, feature_values, ratings, refusal, table, warnings_of

ROWS = ratings(users=30)


def test_ids_match_across_types_and_the_rate_is_shown():
    users = pd.DataFrame({"id": [2.0, 1.0, 1.0, np.nan], "plan": ["free", "paid", "old", "old"]})
    data = load(table("user,item", "1,x", "2,x", "3,x", "4,x"), users=users)
    assert feature_values(data, "user.plan") == ["old|paid", "free", None, None]
    assert data.summary.notes.matched == {"users": 0.5}
    assert "2 of 4 users are not in" in warnings_of(data) and "repeats an id" in warnings_of(data)


def test_no_overlap_at_all_is_an_error():
    error = refusal(ROWS, users=table("user,plan", "u1,free", "u2,paid"))
    assert "they have 1, 2, 3, and the table has u1, u2" in str(error)


def test_an_index_is_neither_the_key_nor_a_feature(save):
    users = pd.DataFrame({"who": [2, 1], "plan": ["free", "paid"]})
    data = load(ROWS, users=save(csv(users, index=True)))
    assert [*data.summary.features] == ["user.plan"]
    assert feature_values(data, "user.plan")[:2] == ["paid", "free"]


def test_items_named_by_title_join_on_it():
    items = table("item_id,title,colour", "1,Mug,red", "2,Cap,blue")
    data = load(table("user,product", "a,Cap", "a,Mug"), items=items)
    assert feature_values(data, "item.colour") == ["blue", "red"]


def test_titles_stay_letter_for_letter(save):
    titles = ["M*A*S*H", "<b>Bold</b>", "![a](b.png)", "=1+1", "NA", "007", "a\nb", ""]
    items = save(csv(pd.DataFrame({"item": range(1, 9), "title": titles})))
    catalogue = load(ROWS, items=items).catalogue
    assert catalogue.titles == [titles[int(item) - 1] or item for item in catalogue.item_ids]


def test_one_row_for_each_item_and_tag_gives_a_list():
    items = table(
        "item,title,tag",
        "1,Mug,red",
        "2,Cap,blue",
        "1,Big mug,large",
        "1,Mug,RED",
        "9,Hat,a",
        "9,Hat,b",
    )
    data = load(table("user,item", "a,1", "a,2", "b,3"), items=items)
    assert data.summary.features == {"item.tag": "multi-valued", "item.title": "text"}
    assert feature_values(data, "item.tag") == ["large|red", "blue", None]
    assert data.catalogue.titles == ["Mug", "Cap", "3"]
    assert data.catalogue.new.features[0].values == ["a|b"]


@pytest.mark.parametrize("prices", [3, 21])
def test_of_several_prices_the_first_stands(prices):
    log = pd.DataFrame({"user": 1, "item": range(20)})
    items = pd.DataFrame({"item": [*range(20), 0], "price": np.arange(21) % prices + 0.5})
    data = load(log, items=items)
    assert float(feature_values(data, "item.price")[0]) == 0.5 and "first is used" in warnings_of(
        data
    )


def test_the_ids_of_a_long_table_are_read_once(monkeypatch):
    sizes, read = [], feature_tables.read_ids
    monkeypatch.setattr(feature_tables, "read_ids", lambda c: sizes.append(len(c)) or read(c))
    data = load(ROWS, items=pd.DataFrame({"item": range(5000), "kind": np.arange(5000) % 3}))
    assert sizes == [5000] and len(data.catalogue.new.item_ids) == 4992


def test_new_items_are_parsed_only_when_they_are_asked_for():
    items = pd.DataFrame({"item": ["1", "2", ', "new": '], "kind": [', "new": ', "b", "b"]})
    text = load(ROWS, items=items).catalogue.to_json()
    stored = Catalogue.from_json(text)
    assert stored.to_json() == text == json.dumps(json.loads(text)) and "new" not in vars(stored)
    assert stored.new.item_ids == [', "new":']
    with pytest.raises(ValueError):
        Catalogue.from_json(text[:-5])
