import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.splits.protocol import Protocol
from tests.scoring.logs import START, log, with_column

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
STARS = [1, 2, 3, 4, 5]


def in_one_sitting(table):
    """Each user's rows lie within a minute, and some share their second."""
    seconds = pd.to_timedelta(np.random.default_rng(0).integers(5, size=len(table)), "s")
    return table.assign(
        time=START + pd.to_timedelta(table["user"].str[1:].astype(int), "D") + seconds
    )


def two_dates(table):
    return table.assign(
        time=np.where(table["time"] < table["time"].median(), "2024-01-01", "2024-01-02")
    )


TABLES = {
    "log": (log(0), "time"),
    "log of two dates": (two_dates(log(0)), "latest"),
    "ratings": (with_column(log(0), 0, rating=STARS), "time"),
    "ratings in one sitting": (with_column(in_one_sitting(log(0)), 1, rating=STARS), "latest"),
    "thumbs in one sitting": (with_column(in_one_sitting(log(0)), 1, liked=[0, 1]), "latest"),
    "impressions": (with_column(in_one_sitting(log(0)), 1, clicked=[0, 1]), "time"),
    "ratings with no times": (with_column(log(0), 0, rating=STARS).drop(columns="time"), "random"),
    "log with no times": (log(0).drop(columns="time"), "random"),
}


def protocol_of(data, **options):
    return Protocol.from_options(data.summary, options)


def pairs(part):
    return sorted(zip(part["user"], part["item"], strict=True))


@pytest.mark.parametrize("name", TABLES)
def test_the_default_split_holds_out_nobodys_past_and_ignores_the_order_of_the_rows(name):
    table, split = TABLES[name]
    assert protocol_of(rc.load(table)).split == split
    parts, shuffled = rc.split(table), rc.split(table.sample(frac=1, random_state=0))
    for part in "train", "valid", "test":
        assert pairs(getattr(parts, part)) == pairs(getattr(shuffled, part))
    for earlier, later in [(parts.train, parts.valid), (parts.valid, parts.test)] * (
        "time" in table
    ):
        gaps = later.groupby("user")["time"].min() - earlier.groupby("user")["time"].max()
        assert not (gaps < pd.Timedelta(0)).any()


def test_latest_holds_out_two_tenths_of_each_user_who_has_three_rows():
    sizes = {"a": 2, "b": 3, "c": 10, "d": 30}
    rows = [
        (user, n, START + pd.Timedelta(days=n)) for user, size in sizes.items() for n in range(size)
    ]
    parts = rc.split(pd.DataFrame(rows, columns=["user", "item", "time"]), split="latest")
    assert pairs(parts.test) == [("b", "2"), ("c", "9"), ("d", "27"), ("d", "28"), ("d", "29")]
    assert pairs(parts.valid) == [("b", "1"), ("c", "8"), ("d", "24"), ("d", "25"), ("d", "26")]


def test_latest_trains_on_no_repeat_that_comes_after_a_held_out_row():
    parts = rc.split(log(0, repeats=True), split="latest", repeat_items="exclude")
    gaps = parts.test.groupby("user")["time"].min() - parts.train.groupby("user")["time"].max()
    assert len(gaps.dropna()) and not (gaps < pd.Timedelta(0)).any()


def test_a_timed_click_table_is_split_in_time_so_a_session_id_predicts_nothing():
    random, session = np.random.default_rng(0), np.arange(400).repeat(6)
    table = pd.DataFrame({"session_id": [f"s{n}" for n in session], "slot": [*"abc"] * 800})
    table["timestamp"] = START + pd.to_timedelta(session, "h")
    table["clicked"] = random.integers(2, size=400)[session] ^ (random.random(len(session)) < 0.15)
    data = rc.load(table, label_column="clicked")
    auc = {s: rc.compare(data, "logistic", split=s).table["test_auc"][0] for s in (None, "random")}
    assert auc["random"] > 0.7 and auc[None] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("days", [(0, 100), (99, 100), (0, 1)])
def test_a_bot_is_named_and_decides_neither_the_repeats_nor_the_dates(days):
    table, random = log(0), np.random.default_rng(0)
    times = START + pd.to_timedelta(random.uniform(*days, 900), "D")
    bot = pd.DataFrame(
        {"user": "crawler", "item": random.choice(table["item"], 900), "time": times}
    )
    plain, data = rc.load(table), rc.load(pd.concat([table, bot]))
    assert protocol_of(data).description == protocol_of(plain).description
    assert any(
        "The user crawler has 60% of the rows" in each for each in data.to_dict()["warnings"]
    )
    assert not plain.to_dict()["warnings"]
    test = rc.split(data).test
    assert pairs(test[test["user"] != "crawler"]) == pairs(rc.split(plain).test)
