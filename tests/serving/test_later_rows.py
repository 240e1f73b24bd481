"""New rows and histories are read as the model's training data was."""

import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.cells.numbers import read_later_numbers
from recsys_core.data.dataset import ReadAs
from recsys_core.errors import InputError
from recsys_core.readers.loading import load
from recsys_core.serving.histories import read_histories
from tests.findings import said
from tests.readers.samples import column

RANDOM = np.random.default_rng(0)
ADS = pd.DataFrame(
    {
        "site": RANDOM.choice(["£5", "Mug"], 600),
        "is_mobile": RANDOM.random(600) < 0.5,
        "price": RANDOM.uniform(1, 9.9, 600).round(3),
    }
)
CLICKS = ADS.assign(click=RANDOM.random(600) < ADS["price"] / 20 + ADS["is_mobile"] / 3)
GERMAN = {"index": False, "sep": ";", "decimal": ",", "float_format": "%.3f", "encoding": "cp1252"}


def shipped(data, key, folder, **settings):
    rc.compare(data, models=[key], **settings)[key].save(folder / "model.safetensors")
    return rc.load_model(folder / "model.safetensors")


def test_new_rows_have_the_decimal_mark_the_encoding_and_the_yeses_of_training(tmp_path):
    CLICKS.to_csv(tmp_path / "clicks.csv", **GERMAN)
    data = load(tmp_path / "clicks.csv", decimal="comma", encoding="cp1252")
    model = shipped(data, "logistic", tmp_path, epochs=3)
    expected = model.predict(ADS)
    assert expected["score"].nunique() > 20 and not expected["unseen"].any()
    flags = ADS["is_mobile"]
    for is_mobile in flags, flags.astype(int), flags.map({True: "Yes", False: "No"}):
        for saved in GERMAN, {"index": False}:
            ADS.assign(is_mobile=is_mobile).to_csv(tmp_path / "new.csv", **saved)
            pd.testing.assert_frame_equal(model.predict(tmp_path / "new.csv"), expected)
    (tmp_path / "new.csv").write_text("site,is_mobile,price\nMug,0,1.125\n")
    one = pd.DataFrame({"site": ["Mug"], "is_mobile": False, "price": 1.125})
    pd.testing.assert_frame_equal(model.predict(tmp_path / "new.csv"), model.predict(one))


def test_new_rows_have_the_separator_of_training(tmp_path):
    CLICKS.drop(columns="site").to_csv(tmp_path / "clicks.csv", **GERMAN)
    model = shipped(load(tmp_path / "clicks.csv", decimal="comma"), "logistic", tmp_path, epochs=1)
    ADS[["price", "is_mobile"]][:5].to_csv(tmp_path / "new.csv", **GERMAN)
    pd.testing.assert_frame_equal(model.predict(tmp_path / "new.csv"), model.predict(ADS[:5]))


@pytest.mark.parametrize("task", ["rating", "ranking"])
def test_a_history_has_the_mark_for_no_rating(tmp_path, task):
    rows = pd.DataFrame({"user": ADS.index % 30, "item": ADS.index // 30})
    data = load(rows.assign(rating=np.random.default_rng(0).integers(6, size=600)), unrated=0)
    model = shipped(data, "mf", tmp_path, task=task, epochs=1)
    found = model.recommend_for({1: 5, 2: 0}, k=20, exclude="nothing")
    same = {1: 5, 2: None} if task == "ranking" else {1: 5}
    pd.testing.assert_frame_equal(found, model.recommend_for(same, k=20, exclude="nothing"))


def test_a_context_has_the_decimal_mark_and_the_yeses_of_training(tmp_path):
    rows = ADS.assign(user=ADS.index % 30, item=ADS.index // 30, rating=ADS.index % 5 + 1)
    rows.drop(columns="site").to_csv(tmp_path / "ratings.csv", **GERMAN)
    data = load(tmp_path / "ratings.csv", decimal="comma", context_columns="is_mobile,price")
    model = shipped(data, "fm", tmp_path, features="all", epochs=2)
    expected = model.predict(1, 1, {"is_mobile": "True", "price": 2.125})
    assert expected["known_context"].all()
    for flag in True, 1, "yes":
        found = model.predict(1, 1, {"is_mobile": flag, "price": "2,125"})
        pd.testing.assert_frame_equal(found, expected)


def test_what_the_cells_settled_is_kept_too():
    rows = {"who": "a", "what": ["x", "y"], "stars": ["4,5", "1"], "t_dat": "13/02/2024"}
    data = load(pd.DataFrame(rows), user_column="who", item_column="what")
    assert data.summary.read_as.options == {"decimal": "comma", "date_order": "day-first"}
    later = rows | {"stars": ["2,500", "3"], "t_dat": ["01/03/2024", "02/02/2024"]}
    histories = read_histories(pd.DataFrame(later), data.summary.read_as)
    assert histories.users == ["a"] and not said(histories.warnings)
    (history,) = histories.each
    assert (history.items, history.ratings.tolist()) == (["y", "x"], [3, 2.5])
    assert history.ages.tolist() == [28 * 86_400, 0]


def test_a_history_has_its_date_and_clock_and_its_yeses():
    table = pd.DataFrame({"item": [*"xyz"], "Date": "2024-03-01", "liked": ["yes", "no", None]})
    read_as = ReadAs({"time": "Date", "clock": "Time", "rating": "liked"})
    (history,) = read_histories(table.assign(Time=["10:00", "9:30", "11:00"]), read_as).each
    assert history.items == [*"yxz"]
    np.testing.assert_array_equal(history.ratings, [0, 1, np.nan])
    whole = pd.DataFrame({"item": [*"xy"], "time": pd.to_datetime(["2024-03-02", "2024-03-01"])})
    assert read_histories(whole, read_as).each[0].items == [*"yx"]


def test_dates_that_nothing_settles_are_refused():
    with pytest.raises(InputError, match="as datetimes"):
        read_histories(pd.DataFrame({"item": ["x"], "date": "01/02/2024"}), ReadAs())


@pytest.mark.slow
def test_sasrec_follows_a_history_in_the_order_of_its_own_time_column(tmp_path):
    user, step = np.divmod(np.arange(2400), 12)
    first, day = np.random.default_rng(0).integers(60, size=(2, 200))[:, user]
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(1440 * day + 7 * step, "m")
    chain = pd.DataFrame({"user": user, "item": (first + step) % 60, "t_dat": when})
    model = shipped(load(chain), "sasrec", tmp_path, epochs=2)
    dates = ["2024-03-03", "2024-03-01", "2024-03-02"]
    history = pd.DataFrame({"user": "new", "item": [25, 3, 4], "t_dat": dates})
    scores = model.recommend_for(history)["score"].tolist()
    assert scores == model.recommend_for([3, 4, 25])["score"].tolist()
    assert scores != model.recommend_for([25, 3, 4])["score"].tolist()


@pytest.mark.parametrize(
    ("text", "decimal", "known", "number"),
    [
        ("2.500", None, [5, 3000], 2.5),
        ("2,500", "comma", [5, 3000], 2.5),
        ("2.500", "comma", [5, 3000], 2500),
        ("2.500", "comma", [1, 9], 2.5),
        ("2.5", None, [], 2.5),
    ],
)
def test_a_small_number_is_never_made_thousands_to_fit_the_range(text, decimal, known, number):
    assert read_later_numbers(column(text), "price", decimal, known)[0].tolist() == [number]


def test_a_history_with_no_time_of_day_says_so():
    table = pd.DataFrame({"item": [*"xy"], "Date": "2024-03-01", "Time": ["10:00", "NULL"]})
    (warning,) = said(read_histories(table, ReadAs({"time": "Date", "clock": "Time"})).warnings)
    assert "midnight stands in 1 row" in warning
