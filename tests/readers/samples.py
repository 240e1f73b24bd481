"""One small table of ratings, and what it must read as however it is saved."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from recsys_core.errors import InputError
from recsys_core.readers.loading import load

MANUAL = (Path(__file__).parents[2] / "docs" / "reference" / "data.md").read_text("utf-8")
FILMS = [
    "Amélie",
    "Léon",
    "Heat, Part 2",
    'The "Best" Day',
    "Crème brûlée",
    "Up",
    "M*A*S*H",
    "Jaws",
]


def ratings(users=10, items=8):
    random = np.random.default_rng(0)
    user, item = (random.random((users, items)) < 0.75).nonzero()
    return pd.DataFrame(
        {
            "user": user + 1,
            "item": item + 1,
            "rating": random.integers(1, 11, len(user)) / 2,
            "timestamp": 1_700_000_040 + 60 * random.integers(200_000, size=len(user)),
        }
    )


def moments(frame):
    return pd.to_datetime(frame["timestamp"], unit="s")


def with_titles(frame):
    return frame.assign(item=[FILMS[item - 1] for item in frame["item"]])


def csv(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def table(*lines):
    """A DataFrame of text from lines such as "a,x,4", the first of which is the header."""
    header, *rows = (line.split(",") for line in lines)
    return pd.DataFrame(rows, columns=header)


def column(*cells):
    return pa.chunked_array([list(cells)])


def feature_values(data, name):
    return next(feature.values for feature in data.catalogue.features if feature.name == name)


def assert_holds(data, frame):
    """Row for row, in any order."""
    found = data.to_frame().rename(columns={"time": "timestamp"})
    wanted = frame.astype({"user": str, "item": str})
    if "timestamp" in wanted:
        wanted["timestamp"] = moments(frame)
    assert sorted(found.values.tolist()) == sorted(wanted.values.tolist())


def refusal(source, **options):
    with pytest.raises(InputError) as caught:
        load(source, **options)
    return caught.value


def warnings_of(data):
    return " ".join(data.to_dict()["warnings"])


def chance_ratings(users=60, items=40):
    """Half of all pairs, with stars that nothing predicts."""
    random = np.random.default_rng(0)
    user, item = np.divmod(random.permutation(users * items)[: users * items // 2], items)
    ids = {"user": [f"u{n}" for n in user], "item": [f"i{n}" for n in item]}
    return pd.DataFrame(ids | {"rating": random.integers(1, 6, len(user))})


def ratings_with_context():
    """`weather` is pure chance, and `returned` follows a poor rating."""
    rows = chance_ratings()
    weather, lots = np.random.default_rng(1).random((2, len(rows)))
    returned = np.where((rows["rating"] <= 2) & (lots < 0.8), "yes", "no")
    return rows.assign(weather=np.where(weather < 0.5, "rain", "sun"), returned=returned)
