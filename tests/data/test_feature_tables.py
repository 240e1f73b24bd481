import numpy as np
import pandas as pd

from recsys_core.data.loading import load
from tests.data.samples import csv, feature_values, ratings, refusal, table, warnings_of

ROWS = ratings(users=30)


def test_ids_match_across_types_and_the_rate_is_shown():
    users = pd.DataFrame({"id": [2.0, 1.0, 1.0, np.nan], "plan": ["free", "paid", "old", "old"]})
    data = load(table("user,item", "1,x", "2,x", "3,x", "4,x"), users=users)
    assert feature_values(data, "user.plan") == ["paid", "free", None, None]
    assert data.summary.notes.matched == {"users": 0.5}
    assert "2 of 4 users are not in" in warnings_of(data) and "repeat an id" in warnings_of(data)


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
