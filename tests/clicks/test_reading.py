import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from tests.clicks.tables import clicks, criteo, kinds

TABLE = clicks(400)
KINDS = {"price": "numeric", "site": "categorical", "device": "categorical", "ad": "categorical"}
RANDOM, ROWS = np.random.default_rng(0), 4000


@pytest.fixture
def save(tmp_path):
    def write(text, name="rows.txt"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def refusal(source, **options):
    with pytest.raises(rc.InputError) as caught:
        rc.load(source, **options)
    return caught.value


def test_every_way_of_saving_gives_the_same_data(tmp_path):
    TABLE.to_csv(tmp_path / "a.csv", index=False)
    TABLE.to_csv(tmp_path / "b.csv.gz", sep=";", decimal=",")
    TABLE.to_parquet(tmp_path / "c.parquet")
    data = rc.load(TABLE, label_column="label")
    assert kinds(data) == KINDS and repr(data) == "<Dataset table: 400 rows, 4 fields>"
    pd.testing.assert_frame_equal(data.to_frame(), TABLE)
    files = ("a.csv", "b.csv.gz", "c.parquet")
    assert {rc.load(tmp_path / name).summary.key for name in files} == {data.summary.key}


def test_a_label_is_taken_by_its_name_and_otherwise_asked_for():
    assert "read as a click table" in rc.load(TABLE).to_dict()["warnings"][0]
    asked = refusal(TABLE.rename(columns={"label": "granted"}))
    assert (asked.option, asked.choices) == ("label_column", ["granted", "none"])
    assert refusal(TABLE, label_column="none").option == "user_column"
    assert refusal(TABLE, rating_column="label").option == "user_column"
    assert "name their label column" in str(refusal(TABLE.rename(columns={"ad": "user"})))


def test_users_and_items_are_fields_only_when_a_label_is_named():
    log = TABLE.rename(columns={"site": "user", "ad": "item"})
    assert rc.load(log).summary.schema.ids == ["user", "item"]
    assert kinds(rc.load(log, label_column="label")).keys() == {"price", "user", "device", "item"}


def test_a_table_with_no_header_takes_one_question(save):
    path = save(TABLE.to_csv(index=False, header=False))
    asked = refusal(path)
    assert len(kinds(rc.load(path, **{asked.option: asked.choices[0]}))) == 4


@pytest.mark.parametrize("no, yes", [(-1, 1), ("No", "Yes"), (False, True), (1, 2)])
def test_spellings_of_the_label(no, yes):
    data = rc.load(TABLE.assign(label=np.where(TABLE["label"], yes, no)), label_column="label")
    assert data.to_frame()["label"].tolist() == TABLE["label"].tolist()
    assert any("2 is read as yes" in w for w in data.to_dict()["warnings"]) == (yes == 2)


def test_rows_without_a_label_are_counted():
    data = rc.load(
        TABLE.assign(label=["", "maybe", *TABLE["label"][2:].astype(str)]), label_column="label"
    )
    assert data.to_dict()["dropped"] == {"label is neither yes nor no": 1, "no label": 1}
    assert data.to_frame()["ad"].tolist() == TABLE["ad"][2:].tolist()


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"label_column": "device"}, "has two values"),
        ({"label_column": "price"}, "has two values"),
        ({"label_column": "clicked"}, "no column called 'clicked'"),
        ({"label_column": "label", "user_column": "ad"}, "user_column does not go with"),
        ({"group_column": "label"}, "two roles"),
        ({"numeric_columns": "device"}, "not numbers, such as"),
        ({"numeric_columns": "site", "ignored_columns": "site"}, "two kinds"),
        ({"ignored_columns": "all"}, "No column is left"),
        ({"user_column": "site", "item_column": "ad", "group_column": "ad"}, "belongs to a click"),
    ],
)
def test_bad_options_are_refused_with_the_cause(options, cause):
    assert cause in str(refusal(TABLE, **options))


@pytest.mark.parametrize(
    "name, values, kind",
    [
        ("x", RANDOM.normal(size=ROWS), "numeric"),
        ("x", RANDOM.normal(40, 12, ROWS).round().clip(0), "numeric"),
        ("x", RANDOM.lognormal(3, 2, ROWS).round(), "numeric"),
        ("x", RANDOM.geometric(0.01, ROWS) * (RANDOM.random(ROWS) < 0.2), "numeric"),
        ("x", RANDOM.permutation(9999)[RANDOM.zipf(1.3, ROWS) % 900] + 117_000, "categorical"),
        ("x", RANDOM.integers(0, 300, ROWS), "categorical"),
        ("x", RANDOM.integers(2**62, size=200)[RANDOM.integers(0, 200, ROWS)], "categorical"),
        ("x", np.arange(ROWS), "not used"),
        ("x", [f"id{n}" for n in range(ROWS)], "not used"),
        ("x", np.ones(ROWS), "not used"),
        ("campaignId", RANDOM.geometric(0.05, ROWS), "categorical"),
        ("paid", RANDOM.geometric(0.05, ROWS), "numeric"),
        ("hours_per_week", RANDOM.permutation(99)[RANDOM.zipf(1.3, ROWS) % 99], "numeric"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_quantity_is_told_from_a_code(name, values, kind):
    table = pd.DataFrame({"label": np.arange(ROWS) % 2, "other": np.arange(ROWS) % 3, name: values})
    assert kinds(rc.load(table, label_column="label"))[name] == kind


def test_a_guess_is_told_and_can_be_corrected():
    table = TABLE.assign(slot=np.random.default_rng(0).geometric(0.1, len(TABLE)))
    assert "read as quantities: slot." in " ".join(rc.load(table).to_dict()["warnings"])
    data = rc.load(table, category_columns="all", numeric_columns=["price"], ignored_columns="ad")
    assert kinds(data) == KINDS | {"slot": "categorical", "ad": "not used"}
    assert "slot" not in " ".join(data.to_dict()["warnings"])


def test_a_field_that_gives_the_label_away_is_flagged():
    data = rc.load(TABLE.assign(paid=TABLE["label"]), label_column="label")
    assert data.summary.telltale_features == ["field.paid"]


def test_criteo_keeps_its_columns_in_place(save):
    data = rc.load(save(criteo() + "1\t2\t3\n"))
    expected = {f"I{n}": "numeric" for n in range(1, 14)} | {"I5": "not used"}
    assert kinds(data) == expected | {f"C{n}": "categorical" for n in range(1, 27)}
    assert data.to_dict()["dropped"] == {"malformed line": 1} and data.summary.rows == 60
    assert set(data.to_frame()["C26"].dropna()) == {"0019e000", "0019e001", "0019e002"}
    assert "can only be scored" in str(refusal(save(criteo(labelled=False))))


def test_libfm_fields_by_place(save):
    frame = rc.load(
        save("# made by a script\n+1 0:1 1:1\n-1 2:1 1:1\n-1 0:1 3:1 # last\n")
    ).to_frame()
    assert frame.to_numpy().tolist() == [[1, "0", "1"], [0, "2", "1"], [0, "0", "3"]]


def test_libfm_fields_by_range_with_gaps_and_numbers(save):
    frame = rc.load(save("1 0:1 5:1 9:0.5\n0 6:1 1:1\n1 1:1 9:2e1\n0 5:1 9:1\n")).to_frame()
    assert frame.fillna("").to_dict("list") == {
        "label": [1, 0, 1, 0],
        "field 1": ["0", "1", "1", ""],
        "field 2": ["5", "6", "", "5"],
        "feature 9": [0.5, 0, 20, 1],
    }


def test_libfm_parts_share_their_fields(save):
    parts = {part: save(f"1 {n}:1 8:1\n0 9:1\n", part) for n, part in enumerate(("valid", "test"))}
    test = rc.split(rc.load(save("1 0:1 8:1\n0 1:1 9:1\n"), **parts)).test
    assert test.fillna("").to_numpy().tolist() == [[5, 1, "1", "8"], [6, 0, "", "9"]]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("1 0:1 2:1\n0 1:1 3:1\n1 0:1 x\n", "Line 3 of rows.txt"),
        ("1 0:1 2:1\n3 1:1 3:1\n5 1:1 2:1\n", "has two values"),
        ("0 0:1\n1 " + " ".join(f"{n}:1" for n in range(150)), "150 fields"),
    ],
    ids=["line", "ratings", "words"],
)
def test_libfm_refusals(save, text, cause):
    assert cause in str(refusal(save(text)))
