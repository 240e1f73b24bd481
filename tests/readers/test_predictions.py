import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.readers.predictions import read_predictions
from recsys_core.table_files import to_csv
from recsys_core.tasks import Ranking, Rating
from tests.findings import said

USERS, ITEMS = ["007", "7", "NA", "=1+1", "-3"], ["a", "@b", "1.0", "1.5"]
GRID = pd.MultiIndex.from_product([USERS, ITEMS], names=["Kundennummer", "thing"]).to_frame(False)
DATA = rc.load(GRID.assign(rating=np.arange(20) % 5 + 1), item_column="thing")
PLAIN = "user,item,score\n007,a,4.25\n7,a,1.5\nNA,1.0,3\n"
ROWS = {("007", "a"): 4.25, ("7", "a"): 1.5, ("NA", "1.0"): 3}


@pytest.fixture
def read(tmp_path):
    def read(content, task=Rating, data=DATA):
        path = tmp_path / "scores.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_predictions(path, data.summary, data.catalogue, task())

    return read


def by_pair(found):
    users, items = DATA.catalogue.user_ids, DATA.catalogue.item_ids
    pairs = [(users[user], items[item]) for user, item in found.keys[["user", "item"]].to_numpy()]
    return dict(zip(pairs, found.scores, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace(",", ";").replace(",a", ";a").replace("4.25", "4,25").replace("1.5", "1,5"),
        PLAIN.replace(",", "\t").replace("\n", "\r\n\r\n"),
        "Scores of the old system\n\n" + PLAIN.replace("user,item,score", "USER ID,Item,Score"),
        PLAIN.replace("user,item,score", "Kundennummer,thing,prediction"),
        ",score,rating,item,user\n0,3,1,1.0,NA\n1,1.5,1,a,7\n2,4.25,1,a,007\n",
    ],
)
def test_the_way_a_file_is_saved_changes_nothing(read, text):
    found = read(text)
    assert (by_pair(found), said(found.warnings)) == (ROWS, [])
    assert found.digest == read(PLAIN).digest


def test_ids_that_were_kept_from_running_as_formulas_come_back(read):
    content = to_csv(GRID.set_axis(["user", "item"], axis=1).assign(score=np.arange(20.0)))
    assert b"'=1+1,'@b" in content
    expected = dict(zip(map(tuple, GRID.to_numpy()), range(20), strict=True))
    assert by_pair(read(content)) == by_pair(read(content.replace(b"'", b""))) == expected


def test_every_row_that_is_left_out_is_counted(read):
    extra = "8,a,1\n9,a,1\n7,z,1\n,a,1\n-3,a,\n-3,@b,high\n-3,1.5,inf\n007,a,4.25\n"
    found = read(PLAIN + extra)
    assert by_pair(found) == ROWS
    assert said(found.warnings) == [
        "Left out or merged: 1 (no user), such as ', a, 1'.",
        "Left out or merged: 2 (user is not in the data), such as '8, a, 1'.",
        "Left out or merged: 1 (item is not in the data), such as '7, z, 1'.",
        "Left out or merged: 2 (score is not a finite number), such as '-3, @b, high'.",
        "Left out or merged: 1 (no score), such as '-3, a'.",
        "Left out or merged: 1 (repeated pair), such as '007, a, 4.25'.",
    ]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (PLAIN.partition("\n")[2], "no header, so the columns are read as user, item, score"),
        (PLAIN.replace("score", "rating"), "so 'rating' is read as the score"),
        (PLAIN.replace("\n", ",model\n", 1), "Columns not used: 'model'"),
    ],
)
def test_what_is_assumed_is_said(read, text, warning):
    found = read(text)
    assert by_pair(found) == ROWS
    assert [warning in each for each in said(found.warnings)] == [True]


def test_a_list_is_ordered_by_rank_or_score_or_else_by_its_rows(read):
    by_rank = read("user,item,rank,score\n7,a,2,9\n7,@b,1,0\nNA,a,1,0\n", Ranking)
    by_rows = read("user,item\n7,@b\nNA,a\n7,a\n7,@b\n", Ranking)
    assert by_pair(by_rank) == {("7", "@b"): -1, ("7", "a"): -2, ("NA", "a"): -1}
    assert said(by_rank.warnings) == ["Columns not used: 'score'."]
    assert by_rows.digest == by_rank.digest
    assert (
        "order of its rows" in said(by_rows.warnings)[0]
        and "1 (repeated pair)" in said(by_rows.warnings)[1]
    )


def test_a_pair_can_have_a_score_for_each_part(read):
    found = read("user,item,score,part\n7,a,1,Test\n7,a,2,validation\n7,a,3,train\n")
    assert (found.keys["part"].tolist(), found.scores.tolist()) == ([1, 2], [2, 1])
    assert "1 (marked as a training row)" in said(found.warnings)[0]


def test_a_context_is_matched_as_loading_reads_it(read):
    rows = pd.DataFrame(
        {"user": "u", "item": "i", "sky": ["rain", "sun", None], "rating": [1, 2, 3]}
    )
    data = rc.load(rows, context_columns=["sky"])
    found = read("user,item,sky,score\nu,i,SUN,2\nu,i,,3\nu,i,rain,1\nu,i,fog,4\n", data=data)
    skies = [data.catalogue.features[0].values[code] for code in found.keys["context.sky"]]
    assert dict(zip(skies, found.scores, strict=True)) == {"rain": 1, "sun": 2, None: 3}
    assert "1 (sky is not in the data)" in said(found.warnings)[0]


@pytest.mark.parametrize(
    ("text", "task", "cause"),
    [
        ("", Rating, "is empty"),
        ("user,item,score\n", Rating, "a header but no rows"),
        ("who,item,score\n7,a,1\n", Rating, "No user column was found"),
        ("user,item,rank\n7,a,1\n", Rating, "needs a score column.* the ranking task"),
        ("user,item,score,pred\n7,a,1,2\n", Rating, "'score', 'pred' could be the score"),
        ("user,item,rating,als\n7,a,1,2\n", Rating, "No column is called score.*'als'"),
        ("user,item,relevance\n7,a,1\n", Ranking, "No column is called score.*'relevance'"),
        ("7,a,1\n7,@b,2\n", Ranking, "no header.*score or rank"),
        ("user,item,score\na,7,1\n", Rating, "No user id is in the data.*'a'.*'-3'"),
        ("user,item,score\n7,a,good\n", Rating, "not finite numbers, such as 'good'"),
        ("user,item,score\n7,a,\n", Rating, r"No row is left \(no score: 1\)"),
        ("user,item,score\n7,a,1\n7,a,2\n", Rating, "1 row repeats.*'7, a, 2' and '7, a, 1'"),
        ("user,item,score,part\n7,a,1,holdout\n", Rating, "holds 'holdout'"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(read, text, task, cause):
    with pytest.raises(rc.InputError, match=cause):
        read(text, task)
