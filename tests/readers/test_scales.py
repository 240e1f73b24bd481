import numpy as np
import pytest

from recsys_core.readers.loading import load
from recsys_core.splits.protocol import Protocol
from tests.readers.samples import ratings, refusal, warnings_of

ROWS = ratings(users=40, items=20)
SIZE = len(ROWS)
AMOUNTS = {
    "hours": lambda draw: draw.lognormal(1.2, 1.5, SIZE).round(1),
    "under a hundred": lambda draw: draw.lognormal(0.5, 1, SIZE).round(2),
    "prices": lambda draw: draw.exponential(80, SIZE).round(2),
    "plays": lambda draw: draw.zipf(1.8, SIZE),
    "mostly zero": lambda draw: draw.lognormal(2, 1.5, SIZE).round(1) * (draw.random(SIZE) < 0.4),
}
SCALES = {
    "five stars": lambda draw: draw.integers(1, 6, SIZE),
    "half stars": lambda draw: draw.integers(1, 11, SIZE) / 2,
    "percent": lambda draw: draw.integers(0, 101, SIZE),
    "harsh percent": lambda draw: (100 * draw.beta(1, 3, SIZE)).round(),
    "kind percent": lambda draw: np.r_[5, draw.integers(85, 101, SIZE - 1)],
    "mostly unrated": lambda draw: draw.integers(1, 101, SIZE) * (draw.random(SIZE) < 0.1),
    "jokes": lambda draw: draw.uniform(-10, 10, SIZE).round(2),
    "chances": lambda draw: draw.beta(0.3, 5, SIZE),
}


def rated(values, name="rating"):
    return ROWS.drop(columns="rating").assign(**{name: values})


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("shape", AMOUNTS)
def test_amounts_with_a_long_tail_are_read_like_counts(shape, seed):
    frame = rated(AMOUNTS[shape](np.random.default_rng(seed)), "value")
    data = load(frame, rating_column="value")
    assert (data.summary.value_kind, data.summary.rows) == ("counts", SIZE)
    assert Protocol.from_options(data.summary, {}).task.key == "ranking"
    assert "read as counts or amounts" in warnings_of(data)
    as_stars = load(frame, rating_column="value", value_kind="stars").summary
    assert (as_stars.value_kind, as_stars.rows) == ("stars", SIZE)


@pytest.mark.parametrize("name", ["rating", "value"])
@pytest.mark.parametrize("shape", SCALES)
def test_rating_scales_stay_stars(shape, name):
    summary = load(rated(SCALES[shape](np.random.default_rng(0)), name)).summary
    assert (summary.value_kind, summary.rows) == ("stars", SIZE)


@pytest.mark.parametrize(
    ("shape", "strays"),
    [
        *(("five stars", strays) for strays in ([999], [55], [-999], [44, 9999], [999] * 90)),
        ("half stars", [450.5]),
        ("percent", [150]),
        ("jokes", [999, -500]),
    ],
)
def test_a_stray_rating_is_named_and_asked_about(shape, strays):
    values = SCALES[shape](np.random.default_rng(0))[len(strays) :]
    frame = rated([*strays, *values])
    error = refusal(frame)
    assert (error.option, error.choices) == ("value_kind", ["stars", "counts"])
    assert f"{strays[0]:g}" in error.reason
    summary = load(frame, value_kind="stars").summary
    assert summary.to_dict()["dropped"] == {"rating off the scale": len(strays)}
    assert summary.rating_range == [values.min(), values.max()]
    assert load(frame, value_kind="counts").summary.rating_range[1] == frame["rating"].max()


def test_a_stray_in_a_given_file_is_traced_to_it():
    train, valid, test = ROWS[:400], ROWS[400:500].copy(), ROWS[500:]
    valid.loc[450, "rating"] = 999
    assert "999 in 1 row of the validation data" in str(refusal(train, valid=valid, test=test))
    assert load(train, valid=valid, test=test, value_kind="stars").summary.rating_range == [0.5, 5]


def test_likes_stay_likes_without_their_stray():
    frame = rated([999, *np.arange(SIZE - 1) % 2])
    assert load(frame, value_kind="stars").summary.value_kind == "binary"


def test_one_large_count_is_no_stray():
    counts = [800, *np.random.default_rng(0).geometric(0.5, SIZE - 1)]
    assert load(rated(counts)).summary.value_kind == "counts"
    few = rated([800, *np.arange(SIZE - 1) % 5], "quantity")
    assert load(few, rating_column="quantity").summary.rows == SIZE


@pytest.mark.parametrize("mark", [10, 99, -9])
def test_a_value_apart_from_the_stars_is_asked_about(mark):
    error = refusal(ratings().assign(rating=[1, 2, 3, 4, 5, mark] * 10))
    assert (error.option, error.choices) == ("unrated", [str(mark), "none"])
