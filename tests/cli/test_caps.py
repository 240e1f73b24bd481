"""`--at-most` gives the lists that Python gives."""

import pandas as pd
import pytest

import recsys_core as rc
from tests.cli.test_commands import DATA, recsys  # noqa: F401

# ruff: noqa: F811


@pytest.fixture
def run(recsys):
    (found,) = recsys(f"compare {DATA} --models ease --task ranking --json")["runs"]
    return f"recommend {found['id']} --no-refit"


def test_the_flags_cap_each_kind_of_list(recsys, run):
    model = rc.compare(DATA, ["ease"], task="ranking")["ease"]
    flags = "-k 5 --without P1 --at-most Category=1 --at-most title=2"
    wanted = {"k": 5, "without": "P1", "at_most": {"category": 1, "title": 2}}
    for target, call, who in (
        ("--user C1", model.recommend, "C1"),
        ("--history P2,P3", model.recommend_for, ["P2", "P3"]),
    ):
        found = [row["item"] for row in recsys(f"{run} {target} {flags} --json")]
        assert found == call(who, **wanted)["item"].tolist()
        assert found != call(who, 5, without="P1")["item"].tolist()
    recsys(f"{run} -o all.csv {flags}")
    written = pd.read_csv("all.csv").query("user == 'C1'")
    assert written["item"].tolist() == model.recommend("C1", **wanted)["item"].tolist()


def test_short_lists_and_slips_are_named(recsys, run):
    for target in "--user C1", "--history P2", "-o all.csv":
        assert "fewer than 40 items" in recsys(f"{run} {target} -k 40 --at-most category=1")
    for cap in "category", "category=0", "category=-1", "category=1.5", "=2":
        assert "--at-most takes COLUMN=N" in recsys(f"{run} --user C1 --at-most {cap}", 2)
    assert "called 'colour'" in recsys(f"{run} --user C1 --at-most colour=2", 2)
