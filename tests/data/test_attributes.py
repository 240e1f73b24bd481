import numpy as np
import pandas as pd
import pytest

from recsys_core.data.loading import load
from tests.data.samples import csv, ratings, refusal, table, warnings_of

ROWS = ratings(users=30)


def values(data, name):
    return next(feature.values for feature in data.catalogue.features if feature.name == name)


def test_ids_match_across_types_and_the_rate_is_shown():
    users = pd.DataFrame({"id": [2.0, 1.0, 1.0, np.nan], "plan": ["free", "paid", "old", "old"]})
    data = load(table("user,item", "1,x", "2,x", "3,x", "4,x"), users=users)
    assert values(data, "user.plan") == ["paid", "free", None, None]
    assert data.summary.notes.matched == {"users": 0.5}
    assert "2 of 4 users are not in" in warnings_of(data) and "repeat an id" in warnings_of(data)


def test_no_overlap_at_all_is_an_error():
    error = refusal(ROWS, users=table("user,plan", "u1,free", "u2,paid"))
    assert "they have 1, 2, 3, and the table has u1, u2" in str(error)


def test_an_index_is_neither_the_key_nor_a_feature(save):
    users = pd.DataFrame({"who": [2, 1], "plan": ["free", "paid"]})
    data = load(ROWS, users=save(csv(users, index=True)))
    assert [*data.summary.features] == ["user.plan"]
    assert values(data, "user.plan")[:2] == ["paid", "free"]


def test_items_named_by_title_join_on_it():
    items = table("item_id,title,colour", "1,Mug,red", "2,Cap,blue")
    data = load(table("user,product", "a,Cap", "a,Mug"), items=items)
    assert values(data, "item.colour") == ["blue", "red"]


def test_each_column_gets_its_kind():
    n = np.arange(1, 31)
    users = pd.DataFrame({"user": n, "age": n + 17, "zip": n % 12, "city": n % 15, "same": "x"})
    users["income"] = [f"{1234.5 * k:,.2f} USD" for k in n]
    users["tags"] = ["a; b", "c", "b;c"] * 10
    users["plan"] = ["Free", "free.", "free", "free", "Paid"] * 6
    data = load(ROWS, users=users)
    assert data.summary.features == {
        **dict.fromkeys(["user.age", "user.income"], "numeric"),
        **dict.fromkeys(["user.zip", "user.city", "user.plan"], "categorical"),
        "user.tags": "multi-valued",
    }
    assert values(data, "user.income")[1] == 2469
    assert values(data, "user.tags")[:3] == ["a|b", "c", "b|c"]
    assert set(values(data, "user.plan")) == {"free", "Paid"}


def test_columns_beside_the_ratings_go_to_whom_they_describe():
    frame = ROWS.assign(
        country=np.where(ROWS["user"] % 2, "JP", "DE"),
        price=ROWS["item"] * 1.5,
        device=np.random.default_rng(0).choice(["phone", "desk"], len(ROWS)),
        wait=ROWS.index / 8,
    )
    data = load(frame)
    assert [*data.summary.features] == ["user.country", "item.price", "context.device"]
    assert "Not used: wait" in warnings_of(data)
    chosen = load(frame, context_columns="wait")
    assert chosen.to_frame()["context.wait"].tolist() == frame["wait"].tolist()


def test_titles_stay_letter_for_letter(save):
    titles = ["M*A*S*H", "<b>Bold</b>", "![a](b.png)", "=1+1", "NA", "007", "a\nb", ""]
    items = save(csv(pd.DataFrame({"item": range(1, 9), "title": titles})))
    catalogue = load(ROWS, items=items).catalogue
    assert catalogue.titles == [titles[int(item) - 1] or item for item in catalogue.item_ids]


@pytest.mark.parametrize(
    "leak", [np.where(ROWS["rating"] >= 4, "glad", "sad"), ROWS["rating"] * 7.1]
)
def test_a_feature_that_gives_away_the_label_is_named(leak):
    frame = ROWS.assign(mood=leak, day=ROWS.index % 3)
    data = load(frame, context_columns="mood,day")
    assert data.summary.telltale_features == ["context.mood"]
    assert "gives away the label" in warnings_of(data)
