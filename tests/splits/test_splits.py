import pandas as pd
import pytest

from recsys_core.errors import InputError
from recsys_core.readers.loading import load
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import split_dataset
from tests.readers.samples import ratings, table

# Each rating is its row's number, so that a row can be traced.
ROWS = ratings(users=40, items=30).assign(rating=lambda rows: rows.index + 0.5)


def parts(frame=ROWS, **options):
    data = load(frame)
    split = split_dataset(data, Protocol.from_options(data.summary, options))
    return [frame.loc[rows.ratings.astype(int)] for rows in (split.train, split.valid, split.test)]


@pytest.mark.parametrize("split", ["random", "per-user", "leave-last-out", "time"])
def test_every_row_is_in_one_part_and_always_the_same(split):
    first, again = pd.concat(parts(split=split)), pd.concat(parts(split=split))
    assert sorted(first.index) == [*ROWS.index] and [*first.index] == [*again.index]


def test_a_random_split_holds_out_tenths_by_its_seed():
    _, valid, test = parts()
    assert len(valid) == len(test) == round(len(ROWS) / 10)
    assert [*parts(split_seed=1)[2].index] != [*test.index]


def test_each_user_gives_a_tenth_and_one_with_two_rows_gives_none():
    frame = ROWS[(ROWS["user"] > 1) | (ROWS.index < 2)]
    tenths = (frame["user"].value_counts() / 10).round().drop(1)
    for held in parts(frame, split="per-user")[1:]:
        assert held["user"].value_counts().to_dict() == tenths.to_dict()


def test_leave_last_out_tests_the_last_and_validates_the_one_before():
    _, valid, test = parts(split="leave-last-out")
    latest = ROWS.sort_values("timestamp").groupby("user")
    assert {*test.index} == {*latest.nth(-1).index} and {*valid.index} == {*latest.nth(-2).index}


def test_ties_in_time_do_not_favour_the_files_order():
    test = parts(ROWS.assign(timestamp=1_700_000_000), split="leave-last-out")[2]
    assert 10 < test["item"].mean() < 20


def test_a_split_in_time_never_trains_on_the_future():
    train, valid, test = (part["timestamp"] for part in parts(split="time"))
    assert train.max() < valid.min() and valid.max() < test.min()
    assert len(train) / len(ROWS) == pytest.approx(0.8, abs=0.01)
    train, valid, _ = (part["timestamp"] for part in parts(split="time", cutoff="2024-01-15"))
    assert train.max() < pd.Timestamp("2024-01-15").timestamp() <= valid.min()


@pytest.mark.parametrize("split", ["leave-last-out", "time"])
def test_a_row_with_no_time_trains(split):
    frame = ROWS.assign(timestamp=ROWS["timestamp"].mask(ROWS["user"] == 1))
    assert 1 not in pd.concat(parts(frame, split=split)[1:])["user"].to_numpy()


def test_an_empty_part_is_refused():
    with pytest.raises(InputError, match="no validation rows"):
        parts(split="time", cutoff="2030-01-01")


def test_ranking_leaves_out_the_noes():
    data = load(ROWS.assign(rating=ROWS.index % 2))
    split = split_dataset(data, Protocol.from_options(data.summary, {"task": "ranking"}))
    assert len(split.train) + len(split.valid) + len(split.test) == len(ROWS) // 2


def test_unseen_rows_and_history_come_from_training_alone():
    data = load(
        table("user,item", "a,x", "b,y"),
        valid=table("user,item", "a,y"),
        test=table("user,item", "c,x", "b,x", "a,z"),
    )
    split = split_dataset(data, Protocol.from_options(data.summary, {}))
    assert split.unseen(split.test).tolist() == [True, False, True]
    excluded = split.history.seen[[0]].toarray() | ~split.history.rankable
    assert excluded.tolist() == [[True, False, True]]
