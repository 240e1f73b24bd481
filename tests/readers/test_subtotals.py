import pandas as pd
import pytest

from recsys_core.readers.loading import load
from tests.readers.samples import assert_holds, csv, ratings

ROWS = ratings().drop(columns="timestamp")
ROWS["user"] = "m" + ROWS["user"].astype(str)


def with_subtotals(form, last):
    lines = ["user,item,rating\n"]
    for user, own in ROWS.groupby("user", sort=False):
        stars = own["rating"]
        figures = {"sum": stars.sum(), "mean": round(stars.mean(), 1), "count": len(own)}
        lines += [csv(own, header=False), form.format(user=user, **figures), "\n"]
    return "".join([*lines, last])


@pytest.mark.parametrize(
    "form",
    [
        *("{user},小計,{sum}", "【小　計】,{count},{sum}", "{user} 集計,{count},{sum}"),
        *("{user},Sub-total:,{sum}", "{user},Total,{sum}", "{user},TOTAL,{count}"),
        *("{user} Total,,{sum}", "Total for {user},{count},{sum}", "{user},Average,{mean}"),
        *("{user},Zwischensumme,{sum}", "Subtotal ({user}),{count},{sum}"),
    ],
)
def test_subtotals_are_dropped_and_counted(save, form):
    data = load(save(with_subtotals(form, "計,8,170\n")))
    assert_holds(data, ROWS)
    assert data.to_dict()["dropped"] == {"subtotal": 11}
    assert data.summary.key == load(ROWS).summary.key


@pytest.mark.parametrize(
    "name", ["Total", "Average", "Colgate Total", "Total Recall", "時計", "Sum 41"]
)
def test_an_item_with_such_a_name_is_kept(save, name):
    rows = ROWS.assign(item=ROWS["item"].astype(str).replace({"3": "Colgate", "4": name}))
    assert_holds(load(save(csv(rows))), rows)


def test_such_words_outside_the_ids_are_values(save):
    assert_holds(
        load(save(csv(ROWS.assign(note=["Subtotal", "ok"] * 30))), context_columns=()), ROWS
    )


def test_a_title_in_an_item_table_is_kept(save):
    films = pd.DataFrame({"item": range(1, 9), "title": ["Up", "Total", *"cdefgh"]})
    assert "Total" in load(ROWS, items=save(csv(films))).catalogue.titles
