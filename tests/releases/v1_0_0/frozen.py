"""The samples that release 1.0.0 wrote, and ways to compare with them."""

import json
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parent / "samples"
EXPECTED = json.loads((SAMPLES / "expected.json").read_bytes())
RUNS = {run["id"]: run for run in EXPECTED["runs"]}
COMPARISONS = EXPECTED["comparisons"]
# The changelog's upgrade steps: the split is named, so are the features that `all` stood for
# before titles were one, and ranking is judged again.
SPLIT = {"split": "random"}
for stored in *COMPARISONS.values(), *(EXPECTED[name] for name in ("grid", "search", "stopped")):
    stored["call"] = SPLIT | stored["call"]
    if stored["call"].get("features") == "all":
        stored["call"]["features"] = list(EXPECTED["inspect"]["features"])
JUDGED_AGAIN = [name for name, each in COMPARISONS.items() if each["call"]["task"] == "ranking"]

RATINGS = SAMPLES / "ratings.csv"
READING = {
    "users": SAMPLES / "users.csv",
    "items": SAMPLES / "items.csv",
    "context_columns": ["weather"],
}
TOLERANCE = 1e-4  # another CPU rounds the same weights differently


def run_of(comparison, model):
    return next(RUNS[run] for run in COMPARISONS[comparison]["ids"] if RUNS[run]["model"] == model)


def typed(value):
    """A value as it is written in a flag or a link."""
    if isinstance(value, list):
        return ",".join(map(str, value))
    return {True: "on", False: "off"}[value] if isinstance(value, bool) else str(value)


def flags(options):
    pairs = (("--" + name.replace("_", "-"), typed(value)) for name, value in options.items())
    return [word for pair in pairs for word in pair]


def assert_holds(found, expected, tolerance=1e-9, where="value"):
    """Everything expected is there. A later release may add keys, at any depth."""
    if isinstance(expected, dict):
        assert set(found) >= set(expected), where
        for name, value in expected.items():
            assert_holds(found[name], value, tolerance, f"{where}.{name}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        for n, value in enumerate(expected):
            assert_holds(found[n], value, tolerance, f"{where}[{n}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, abs=tolerance), where
    else:
        assert found == expected, where


def assert_same_list(found, expected):
    """Items that tie may change places, so `expected` goes one item further than `found`."""
    found = found if isinstance(found, list) else found.to_dict("records")
    scores = [score for _, _, score in expected]
    assert [row["score"] for row in found] == pytest.approx(scores[:-1], abs=TOLERANCE)
    for row, (item, title, score) in zip(found, expected[:-1], strict=True):
        if sum(abs(score - other) < 2 * TOLERANCE for other in scores) == 1:
            assert (row["item"], row["title"]) == (item, title)
