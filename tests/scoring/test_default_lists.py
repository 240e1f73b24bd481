"""What a list holds when nothing is asked for."""

import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from tests.scoring.logs import START, log, with_column

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def fitted(table, key="ease", **options):
    return rc.compare(table, [key], task="ranking", device="cpu", **options)[key]


def listed(model, rows, **options):
    """Those of the rows whose item is in their user's list."""
    lists = model.recommend(rows["user"].unique(), **options)
    return rows.merge(lists[["user", "item"]])


@pytest.mark.parametrize("key", ["ease", "buy-again"])
@pytest.mark.parametrize("repeat_items", ["include", "exclude"])
def test_repeat_items_are_listed_if_they_counted_before_and_after_a_refit(key, repeat_items):
    table = log(0, each=6, repeats=True)
    tested = fitted(table, key, repeat_items=repeat_items)
    train = rc.split(table, repeat_items=repeat_items).train
    for model, had in (tested, train), (tested.refit(), table):
        assert listed(model, had).empty == (repeat_items == "exclude")


def test_a_tested_model_leaves_out_what_it_has_seen_and_no_more():
    model, parts = fitted(log(0), split="random"), rc.split(log(0), split="random")
    assert listed(model, pd.concat([parts.train, parts.valid]), k=50).empty
    assert len(listed(model, parts.test, k=50)) == len(parts.test)


@pytest.mark.parametrize(
    ("column", "values", "options"),
    [
        ("rating", [0, 1, 1], {}),
        ("Liked", ["no", "yes", "yes"], {}),
        ("rating", [1, 4, 5], {"threshold": 4}),
        ("event", ["Dislike", "view", "purchase"], {}),
        ("event", ["thumbs_down", "view", "purchase"], {}),
    ],
)
def test_a_dislike_is_never_listed_again(column, values, options, tmp_path):
    table = with_column(log(0), 0, **{column: values}).drop(columns="time")
    disliked, tested = table[table[column] == values[0]], fitted(table, **options)
    tested.refit().save(tmp_path / "model.safetensors")
    for model in tested, tested.refit(), rc.load_model(tmp_path / "model.safetensors"):
        assert listed(model, disliked, k=50).empty
        assert not listed(model, disliked, k=50, exclude="nothing").empty


def test_a_dislike_stays_out_of_lists_that_hold_repeats():
    table = with_column(log(0, each=20, repeats=True), 0, event=["purchase"] * 5 + ["dislike"])
    model, bought = fitted(table, "buy-again").refit(), table[table["event"] == "purchase"]
    assert listed(model, table[table["event"] == "dislike"]).empty and len(listed(model, bought))
    history = pd.DataFrame({"item": ["i0", "i1", "i1"], "event": ["purchase"] * 2 + ["dislike"]})
    items = model.recommend_for(history)["item"].tolist()
    assert items[0] == "i0" and "i1" not in items


@pytest.mark.parametrize("split", ["time", "latest"])
def test_a_later_dislike_changes_no_figure(split):
    table = with_column(log(0), 0, event=["view", "purchase"])
    later = table.assign(item=table["item"].to_numpy()[::-1], event="dislike")
    both = pd.concat([table, later.assign(time=START + pd.Timedelta(days=200))])
    one, other = (rc.compare(rows, "ease", split=split).table for rows in (table, both))
    pd.testing.assert_frame_equal(one.filter(like="ndcg"), other.filter(like="ndcg"))


def test_a_showing_with_no_click_may_come_again():
    table = with_column(log(0), 0, clicked=[0, 1, 1])
    model = fitted(table).refit()
    assert not listed(model, table[table["clicked"] == 0]).empty
    assert listed(model, table[table["clicked"] == 1], k=50).empty


def test_new_users_are_judged_on_the_best_sellers_that_they_get():
    table = log(0, users=400, each=4, newcomers=True)
    table["time"] = table.groupby("user")["time"].transform("min")
    hits = rc.compare(table, ["popular", "ease", "item-knn"]).table["test_hit@10"]
    assert hits.nunique() == 1 and hits[0] > 0.7


@pytest.mark.parametrize("key", ["sasrec", "item-knn", "ease"])
def test_on_test_a_model_reads_the_history_up_to_the_test(key):
    starts = np.random.default_rng(0).integers(40, size=300)
    steps = [(u, (first + n) % 40, n) for u, first in enumerate(starts) for n in range(5 + u % 6)]
    table = pd.DataFrame(steps, columns=["user", "item", "time"])
    table["time"] = START + pd.to_timedelta(table["time"], "D")
    own = {"epochs": 15, "factors": 16, "dropout": 0} if key == "sasrec" else {}
    result = rc.compare(table, {key: own}, split="leave-last-out", k=2, device="cpu")
    assert result.table["test_hit@2"][0] > 0.95
    history = table.loc[table["user"] == 0, ["item", "time"]][:-1]
    lists = result[key].recommend(0, 2), result[key].recommend_for(history, 2)
    assert lists[0]["score"].tolist() == pytest.approx(lists[1]["score"].tolist(), abs=1e-4)


@pytest.mark.parametrize("in_time", [True, False])
def test_given_validation_rows_are_read_only_if_they_come_before_the_test(in_time):
    table = log(0).sort_values("time") if in_time else log(0).sample(frac=1, random_state=0)
    place = table.groupby("user").cumcount()
    data = rc.load(table[place < 8], valid=table[place == 8], test=table[place == 9])
    model = rc.compare(data, ["ease"], refit=False)["ease"]
    history = table.loc[(table["user"] == "u0") & (place < 8 + in_time), "item"].tolist()
    lists = model.recommend("u0", 1), model.recommend_for(history, 1)
    assert lists[0]["score"][0] == pytest.approx(lists[1]["score"][0], abs=1e-5)


@pytest.mark.parametrize("key", ["item-knn", "rp3beta"])
def test_a_user_who_has_had_everything_is_left_out_of_the_neighbours_and_that_is_said(key):
    table = log(0).drop(columns="time")
    bot = pd.DataFrame({"user": "bot", "item": [f"i{n}" for n in range(3000)]})
    result = rc.compare(pd.concat([table, bot]), [key])
    assert "all but 1 user with 2," in result.table["flags"][0]
    assert result.table["parameters"][0] < 50 * 50
