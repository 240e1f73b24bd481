"""Each reproduction runs from end to end on generated data in the real data's layout."""

import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

from benchmarks.reproductions import (
    employee_access,
    frappe_auc,
    frappe_rmse,
    frappe_rows,
    ml1m_ncf,
    ml20m_buckets,
    ml100k_u1,
    running,
)
from recsys_core.data.shop import generate_shop


@pytest.fixture(scope="module")
def rows():
    coded = generate_shop(1500, users=40, items=150).coded.astype(int)
    return coded.assign(user=coded["user"] + 1, item=coded["item"] + 1)


@pytest.fixture
def log(rows):
    random = np.random.default_rng(0)
    context = {name: random.choice(["a", "b"], len(rows)) for name in frappe_rows.CONTEXT}
    return rows[["user", "item"]].astype(str).assign(cnt=1, **context)


def bare(frame, separator):
    return frame.to_csv(header=False, index=False, lineterminator="\n").replace(",", separator)


def assert_scored(table, module):
    assert table["model"].tolist() == [trial.label for trial in module.TRIALS]
    assert table["test"].between(0, 2).all()


def test_frappes_negatives_keep_the_context_and_are_never_the_users_own_apps(log):
    labelled = frappe_rows.labelled_rows(log)
    launches, others = labelled[labelled["label"] > 0], labelled[labelled["label"] < 0]
    situation = ["user", *frappe_rows.CONTEXT]
    assert len(launches) == len(log)
    assert others.groupby(situation).size().equals(2 * launches.groupby(situation).size())
    assert others.merge(log, on=["user", "item"]).empty


@pytest.mark.parametrize("module", [frappe_rmse, frappe_auc])
def test_frappe(tmp_path, log, module):
    with zipfile.ZipFile(tmp_path / "frappe.zip", "w") as archive:
        archive.writestr("Mobile_Frappe/frappe/frappe.csv", log.to_csv(sep="\t", index=False))
    assert_scored(module.reproduce(tmp_path / "frappe.zip", epochs=1), module)


def test_ml100k_is_tested_on_u1_test_alone(tmp_path, rows):
    users = (f"{n}|{20 + n}|{'FM'[n % 2]}|job{n % 3}|0{n % 5}" for n in range(1, 41))
    films = (f"{n}|Film|01-Jan-{1900 + n}||url|{n % 2}{'|1' * 18}" for n in range(1, 151))
    files = {"u1.base": bare(rows[300:], "\t"), "u1.test": bare(rows[:300], "\t")}
    for name, text in (files | {"u.user": "\n".join(users), "u.item": "\n".join(films)}).items():
        (tmp_path / name).write_text(text)
    assert ml100k_u1.u1(tmp_path).coded["part"].value_counts().to_dict() == {0: 1176, 1: 24, 2: 300}
    assert_scored(ml100k_u1.reproduce(tmp_path, epochs=2), ml100k_u1)


def test_ml1m_from_the_command_line(tmp_path, rows, monkeypatch, capsys):
    (tmp_path / "ratings.dat").write_text(bare(rows, "::"))
    monkeypatch.setattr(sys, "argv", ["ml1m_ncf", str(tmp_path), "--epochs", "1"])
    running.main(ml1m_ncf.reproduce, None)
    printed = capsys.readouterr().out.splitlines()[1:]
    assert [line.split()[:2] for line in printed] == [[t.label, "hit@10"] for t in ml1m_ncf.TRIALS]
    assert all(0 < float(line.split()[3]) < 1 for line in printed)


def test_ml20m(tmp_path, rows, monkeypatch):
    monkeypatch.setattr(ml20m_buckets, "TRIALS", ml20m_buckets.TRIALS[:1])  # the smallest
    header = ["userId", "movieId", "rating", "timestamp"]
    rows.to_csv(tmp_path / "ratings.csv", header=header, index=False)
    assert_scored(ml20m_buckets.reproduce(tmp_path, epochs=1), ml20m_buckets)


def test_employee_access_reads_its_columns_as_codes(tmp_path, rows):
    table = pd.DataFrame({"ACTION": rows["user"] % 2, "ROLE": rows["user"], "ASKED": rows["item"]})
    for n, part in enumerate(("train", "valid", "test")):
        table[n::3].to_csv(tmp_path / f"{part}.csv.gz", index=False)
    features = employee_access.employee_access(tmp_path).catalogue.features
    assert [feature.kind for feature in features] == ["categorical"] * 2
    # AUC chooses the first epoch, which already separates them. A coin scores 0.693.
    assert (employee_access.reproduce(tmp_path, epochs=3)["test"] < 0.62).all()
