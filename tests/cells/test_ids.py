import numpy as np
import pandas as pd
import pytest

from recsys_core.cells.ids import read_ids
from recsys_core.readers.loading import load
from tests.readers.samples import assert_holds, column, ratings, refusal


def test_ids_are_text():
    awkward = ["7", "07", "007", "NA", "null", "1e5", "100000", "9007199254740993"]
    codes, ids = read_ids(column(*awkward, " 7\u00a0", "7.0", "#N/A", None))
    assert ids.tolist() == awkward
    assert codes[-4:].tolist() == [0, 0, -1, -1]
    assert read_ids(column("1.0", "1.1", "1.10"))[1].tolist() == ["1.0", "1.1", "1.10"]
    assert read_ids(column(1.0, 1e15, np.nan))[1].tolist() == ["1", "1000000000000000"]


@pytest.mark.parametrize("name", ["ids.xlsx", "ids.csv"])
def test_ids_that_a_spreadsheet_rounded_are_refused(tmp_path, name):
    rows, path = ratings(), tmp_path / name
    long = 1234567890123456000 + rows["user"]
    if name.endswith("csv"):
        rows.assign(user=long.map("{:.5E}".format)).to_csv(path, index=False)
    else:
        rows.assign(user=long).to_excel(path, index=False)
    assert "lost digits" in str(refusal(path))


def test_a_workbook_keeps_fifteen_digits_and_any_id_that_is_text(tmp_path):
    rows = ratings()
    rows = rows.assign(
        user=123456789012300 + rows["user"], item=(10**18 + rows["item"]).astype(str)
    )
    rows.to_excel(tmp_path / "ids.xlsx", index=False)
    assert_holds(load(tmp_path / "ids.xlsx"), rows)


def test_one_rounded_id_is_left_out_and_counted():
    rows = ratings().astype({"item": str})
    rows.loc[3, "item"] = "9.78E+12"
    assert load(rows).to_dict()["dropped"] == {"item id has lost digits": 1}


def test_minds_lists_of_showings_are_refused_by_name(save):
    lines = (f"{n}\tU{n % 9}\t11/13/2019 9:05:58 AM\tN1 N2\tN{n}-1 N9-0 N4-0\n" for n in range(40))
    assert "MIND" in str(refusal(save("".join(lines), "behaviors.tsv")))


@pytest.mark.parametrize("write", [" ".join, "|".join, str])
def test_a_list_of_ids_is_no_id(write):
    baskets = [write([f"p{n + k}" for k in range(2 + n % 4)]) for n in range(40)]
    frame = pd.DataFrame({"user": np.arange(40) % 9, "items": baskets})
    assert "hold lists such as" in str(refusal(frame))


def test_an_id_in_several_parts_is_one_id():
    frame = pd.DataFrame(
        {"user": np.arange(40) % 9, "item": [f"{195 + n} 55" + " R16" * (n % 3) for n in range(40)]}
    )
    assert load(frame).summary.items == 40


def test_short_ids_that_a_narrow_column_rounded_are_refused_too():
    rows = ratings()
    assert "lost digits" in str(refusal(rows.assign(item=["1.23E+08", "5"] * 30)))
    assert load(rows.assign(item=["1.2e+07", "5"] * 30)).summary.items == 2
