"""A click table on the command line and on the pages."""

from io import BytesIO

import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.ui.data.pending_import import PendingImport
from tests.cli.test_commands import recsys  # noqa: F401
from tests.clicks.tables import clicks, kinds
from tests.ui.test_pages import link, visit  # noqa: F401

TABLE = clicks(600).rename(columns={"label": "won"})


def test_from_a_file_to_scores(recsys):  # noqa: F811
    TABLE.to_csv("clicks.csv", index=False)
    assert "Set --label-column to one of: won" in recsys("inspect clicks.csv", 2)
    data = "clicks.csv --label-column won"
    assert "written with leading zeros" in recsys(f"inspect {data}")
    run = recsys(f"compare {data} --models logistic --json")["verdict"]["best"]
    recsys(f"split {data} -o parts")
    assert "refitted on every row" in recsys(f"predict {run} parts/test.csv -o refit.csv")
    recsys(f"predict {run} parts/test.csv --no-refit -o scores.csv")
    assert not pd.read_csv("refit.csv")["score"].equals(pd.read_csv("scores.csv")["score"])
    assert list(pd.read_csv("scores.csv")) == ["row", *TABLE, "score", "unseen"]
    runs = recsys(f"compare {data} --models logistic --predictions mine=scores.csv --json")
    own, mine = (standing["test"]["logloss"] for standing in runs["standings"])
    assert mine == pytest.approx(own)
    assert "the table itself" in recsys(f"predict {run} clicks.csv -o clicks.csv", 2)
    assert "no users or items" in recsys(f"recommend {run} --user 1", 2)
    assert "no users or items" in recsys(f"recommend {run} -o lists.csv", 2)
    assert "is a click table" in recsys(f"learn overfitting --data {data}", 2)


@pytest.mark.parametrize(
    "page, said",
    [
        ("data", "In use"),
        ("compare", "Logistic regression"),
        ("explore", "no lists for one user"),
        ("learn", "is a click table"),
        ("sweep", ""),
        ("runs", ""),
    ],
)
def test_every_page_works_or_says_why_not(visit, page, said):  # noqa: F811
    data = rc.load(TABLE, label_column="won")
    rc.compare(data, "logistic")
    app = visit(page, data=data.summary.key, models="logistic", lesson="overfitting", own_data="on")
    assert not app.exception and not app.error
    assert said in " ".join(str(getattr(each, "proto", "")) for each in app._tree)


def test_the_form_moves_between_a_table_and_interactions():
    pending = PendingImport()
    pending.upload("source", "clicks.csv", BytesIO(TABLE.to_csv(index=False).encode()))
    pending.override({"user_column": "site"})
    pending.override({"label_column": "won"})
    pending.override({"numeric_columns": ["site"]})
    assert kinds(pending.read().outcome)["site"] == "numeric"
    assert "user_column" not in pending.usable_options
    pending.override({"ignored_columns": ["site"]})
    assert kinds(pending.read().outcome)["site"] == "not used"
    pending.override({"label_column": "none"})
    assert pending.read().outcome.option == "user_column"
    assert "user_column" in pending.usable_options
