import numpy as np
import pandas as pd
import pytest

from recsys_core.cells import limits
from recsys_core.readers import roles
from recsys_core.readers.loading import load
from tests.readers.samples import (
    csv,
    moments,
    ratings,
    refusal,
    table,
    warnings_of,
)

ROWS = ratings()


@pytest.mark.parametrize(
    "header",
    [
        "reviewerID,asin,overall,unixReviewTime",
        "User-ID,ISBN,Book-Rating,when",
        "Kunde,Artikel,Bewertung,Datum",
        "顧客番号,商品コード,評価,購入日",
    ],
)
def test_roles_come_from_names_and_contents(header):
    names = header.split(",")
    data = load(ROWS.set_axis(names, axis=1).iloc[:, ::-1])
    assert data.summary.notes.columns == dict(
        zip(("user", "item", "rating", "time"), names, strict=True)
    )


@pytest.mark.parametrize(
    ("frame", "option", "choices"),
    [
        (ROWS.rename(columns={"user": "who"}), "user_column", ["who"]),
        (ROWS.assign(score=1), "rating_column", ["rating", "score"]),
        (ROWS.rename(columns={"rating": "x"}), "rating_column", ["x", "none"]),
        (ROWS.drop(columns="rating").assign(value=250.5), "rating_column", ["value", "none"]),
        (ROWS.assign(rating="good"), "rating_column", ["none"]),
        (ROWS[["user", "item", "rating", "rating"]], "rating_column", ["rating", "rating (2)"]),
    ],
)
def test_a_doubt_is_one_question_whose_answer_settles_it(frame, option, choices):
    error = refusal(frame)
    assert (error.option, error.choices) == (option, choices)
    assert load(frame, **{option: choices[-1]}).summary.rows == len(ROWS)


@pytest.mark.parametrize("first", ["index", "timestamp", "rating"])
def test_with_no_header_only_ids_are_taken_for_the_user(save, first):
    path = save(csv(ROWS.reset_index()[[first, "user", "item"]], header=False))
    assert refusal(path).option == "user_column"


def test_given_roles_win_whatever_their_case():
    data = load(ROWS, user_column="ITEM", item_column="User", time_column="none")
    assert data.summary.notes.columns == {"user": "item", "item": "user", "rating": "rating"}
    assert load(ROWS, title_column="item").summary.notes.columns["item"] == "item"
    assert "two roles" in str(refusal(ROWS, user_column="user", item_column="user"))
    assert refusal(ROWS, user_column="nobody").choices == [*ROWS]
    assert "no option called 'colour'" in str(refusal(ROWS, colour="red"))


def test_of_a_time_of_day_and_a_date_the_date_is_the_time():
    when = moments(ROWS).dt
    frame = ROWS.drop(columns="timestamp").assign(time=when.strftime("%H:%M"), date=when.date)
    assert load(frame).summary.notes.columns["time"] == "date"


def test_a_quantity_is_a_count_only_when_chosen():
    log = table("customer,sku,quantity", "a,x,2", "a,x,3", "a,y,-1", "b,x,1")
    data = load(log)
    assert data.summary.value_kind == "none" and "choose it as the rating" in warnings_of(data)
    data = load(log, rating_column="quantity")
    assert data.to_frame().values.tolist() == [["a", "x", 2], ["a", "x", 3], ["b", "x", 1]]
    assert data.to_dict()["dropped"] == {"negative count": 1}


def test_a_reviews_title_is_not_the_items():
    data = load(ROWS.assign(title=[f"Review {n}" for n in ROWS.index]))
    assert data.catalogue.titles == data.catalogue.item_ids


def visits(stand_in, nobody, members):
    """Thirty visitors, of whom the first `members` have signed in."""
    rows = ratings(users=30)
    user = rows["user"].astype(str).where(rows["user"] <= members, nobody)
    return rows.assign(user=user, **{stand_in: "v" + rows["user"].astype(str)})


@pytest.mark.slow
@pytest.mark.parametrize("stand_in", ["user_pseudo_id", "session_id", "anonymousId", "Cookie"])
@pytest.mark.parametrize(
    ("nobody", "members"), [("", 4), ("", 0), ("NA", 4), ("NULL", 24), ("0", 9), ("(not set)", 9)]
)
def test_a_mostly_anonymous_user_column_is_asked_about(save, stand_in, nobody, members):
    path = save(csv(visits(stand_in, nobody, members)))
    error = refusal(path)
    assert (error.option, error.choices) == ("user_column", [stand_in, "user"])
    assert load(path, user_column=stand_in).summary.users == 30


def test_a_user_column_that_was_chosen_or_is_mostly_filled_is_kept():
    assert load(visits("session_id", "", 4), user_column="user").summary.users == 4
    data = load(visits("session_id", "", 24))
    assert data.summary.users == 24 and "'session_id' is filled" in warnings_of(data)
    assert load(visits("invoice_no", "", 4)).summary.users == 4


def test_a_user_numbered_zero_is_somebody():
    data = load(ROWS.assign(user=ROWS["user"] - 1, session_id=ROWS.index // 2))
    assert data.summary.users == 10 and "names no user" not in warnings_of(data)


@pytest.mark.parametrize("name", ["price", "Unit Price (€)", "amount", "total_usd", "単価"])
def test_money_is_no_rating(name):
    data = load(ratings().rename(columns={"rating": name}))
    assert data.summary.value_kind == "none" and data.summary.is_log


def test_an_item_with_no_user_is_a_field_of_a_click_table():
    rows = ratings()
    clicks = pd.DataFrame({"app_id": rows["item"], "click": rows["user"] % 2})
    assert load(clicks).summary.schema.ids == []
    error = refusal(clicks.assign(session_id=rows["user"]))
    assert (error.option, error.choices) == ("label_column", ["click", "none"])


def test_an_ignored_column_takes_no_role():
    data = load(ratings(), ignored_columns="rating")
    assert data.summary.notes.columns == {"user": "user", "item": "item", "time": "timestamp"}


@pytest.mark.slow
def test_only_as_many_columns_are_examined_as_could_be_used(save, monkeypatch):
    examined, looks = [], roles.looks_like_times
    monkeypatch.setattr(roles, "looks_like_times", lambda cells: examined.append(1) or looks(cells))
    rows = ratings().drop(columns="timestamp")
    more = pd.DataFrame(np.random.default_rng(0).integers(9, size=(len(rows), 2000))).add_prefix(
        "x"
    )
    data = load(save(csv(rows.join(more))))
    assert len(examined) == limits.MAX_FEATURES and "and 1,988 more" in warnings_of(data)
