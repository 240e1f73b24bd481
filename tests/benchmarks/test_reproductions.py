"""Each reproduction finds what is planted in generated data of the real data's layout."""

import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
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
from recsys_core.metrics import direction

pytestmark = pytest.mark.slow
QUICK = {"epochs": 4, "batch_size": 128}


@pytest.fixture(scope="module")
def rows():
    """Odd users like odd items and even users even ones, which no bias can tell."""
    user, item = np.divmod(np.random.default_rng(0).permutation(40 * 50)[:1500], 50)
    rating, timestamp = 5 - 4 * ((user + item) % 2), 10**9 + np.arange(1500)
    return pd.DataFrame(
        {"user": user + 1, "item": item + 1, "rating": rating, "timestamp": timestamp}
    )


@pytest.fixture
def log():
    """Everyone launches the same ten apps, and one of their own, which is the others' negative."""
    random, (user, step) = np.random.default_rng(0), np.divmod(np.arange(440), 11)
    rows = pd.DataFrame({"user": user, "item": step + user * (step == 10)})
    context = {name: random.choice(["a", "b"], len(rows)) for name in frappe_rows.CONTEXT}
    return rows.astype(str).assign(cnt=1, **context)


def bare(frame, separator):
    return frame.to_csv(header=False, index=False, lineterminator="\n").replace(",", separator)


def assert_scored(table, module, metric, bar):
    """Every trial clears, on validation, a bar that is out of reach without what is planted."""
    assert table["model"].tolist() == [trial.label for trial in module.TRIALS]
    assert set(table["metric"]) == {metric}
    assert (direction(metric) * (table["valid"] - bar) > 0).all(), table


def test_a_row_has_its_own_parts_figures_and_shared_settings_win(rows):
    flipped = rows[:200].assign(rating=6 - rows["rating"])
    data = rc.load(rows[400:], valid=rows[200:400], test=flipped)
    own = {"epochs": 1, "learning_rate": 0.02, "batch_size": 64}
    trials = [running.Trial("Fast", "mf", 0.5, own)]
    trials += [running.Trial("Frozen", "mf", None, own | {"learning_rate": 1e-7})]
    fast, frozen = running.run_trials(data, trials, "rmse", task="rating", epochs=4).itertuples()
    # A constant guess is 2 from every rating, and the truth is 4 from every flipped one.
    assert fast.valid < 1 and 3 < fast.test_low < fast.test < fast.test_high <= 4
    assert fast.best_epoch > 1 and frozen.valid == pytest.approx(2, abs=0.05)
    assert fast.published == 0.5 and np.isnan(frozen.published)


def test_frappes_negatives_keep_the_context_and_are_never_the_users_own_apps(log):
    labelled = frappe_rows.labelled_rows(log)
    launches, others = labelled[labelled["label"] > 0], labelled[labelled["label"] < 0]
    situation = ["user", *frappe_rows.CONTEXT]
    assert len(launches) == len(log)
    assert others.groupby(situation).size().equals(2 * launches.groupby(situation).size())
    assert others.merge(log, on=["user", "item"]).empty


# A constant guess has an RMSE of 0.94.
@pytest.mark.parametrize(
    "module, metric, bar", [(frappe_rmse, "rmse", 0.8), (frappe_auc, "auc", 0.9)]
)
def test_frappe(tmp_path, log, module, metric, bar):
    with zipfile.ZipFile(tmp_path / "frappe.zip", "w") as archive:
        archive.writestr("Mobile_Frappe/frappe/frappe.csv", log.to_csv(sep="\t", index=False))
    assert_scored(module.reproduce(tmp_path / "frappe.zip", **QUICK), module, metric, bar)


def test_ml100k_is_tested_on_u1_test_alone(tmp_path, rows):
    users = (f"{n}|{20 + n}|{'FM'[n % 2]}|job{n % 3}|0{n % 5}" for n in range(1, 41))
    films = (f"{n}|Film|01-Jan-{1900 + n}||url|{n % 2}{'|1' * 18}" for n in range(1, 51))
    files = {"u1.base": bare(rows[300:], "\t"), "u1.test": bare(rows[:300], "\t")}
    for name, text in (files | {"u.user": "\n".join(users), "u.item": "\n".join(films)}).items():
        (tmp_path / name).write_text(text)
    assert ml100k_u1.u1(tmp_path).coded["part"].value_counts().to_dict() == {0: 1176, 1: 24, 2: 300}
    assert_scored(ml100k_u1.reproduce(tmp_path, epochs=4), ml100k_u1, "rmse", 1)


def test_ml1m_from_the_command_line(tmp_path, monkeypatch, capsys):
    # Each user has 12 of the 15 items of one of ten groups, and every group is as popular.
    user, step = np.divmod(np.arange(1200), 12)
    item = user % 10 * 15 + np.random.default_rng(0).random((100, 15)).argsort()[:, :12].ravel()
    rows = pd.DataFrame({"user": user, "item": item, "rating": 1 + step % 5, "time": 10**9 + step})
    (tmp_path / "ratings.dat").write_text(bare(rows, "::"))
    monkeypatch.setattr(sys, "argv", ["ml1m_ncf", str(tmp_path), "--epochs", "1"])
    running.main(ml1m_ncf.reproduce, None)
    printed = capsys.readouterr().out.splitlines()[1:]
    assert [line.split()[:2] for line in printed] == [[t.label, "hit@10"] for t in ml1m_ncf.TRIALS]
    popular, _, ease = (float(line.split()[2]) for line in printed)
    assert popular < 0.25 and ease > 0.95


def test_ml20m(tmp_path, rows, monkeypatch):
    monkeypatch.setattr(ml20m_buckets, "TRIALS", ml20m_buckets.TRIALS[:1])  # the smallest
    header = ["userId", "movieId", "rating", "timestamp"]
    liked_if_odd = rows.assign(rating=1 + 4 * (rows["item"] % 2))
    liked_if_odd.to_csv(tmp_path / "ratings.csv", header=header, index=False)
    assert_scored(ml20m_buckets.reproduce(tmp_path, **QUICK), ml20m_buckets, "accuracy", 0.9)


def test_employee_access_reads_its_columns_as_codes(tmp_path, rows):
    action = (rows["user"] + (np.arange(len(rows)) % 11 == 0)) % 2  # or ROLE would give it away
    table = pd.DataFrame({"ACTION": action, "ROLE": rows["user"], "ASKED": rows["item"]})
    for n, part in enumerate(("train", "valid", "test")):
        table[n::3].to_csv(tmp_path / f"{part}.csv.gz", index=False)
    features = employee_access.employee_access(tmp_path).catalogue.features
    assert [feature.kind for feature in features] == ["categorical"] * 2
    # AUC chooses the first epoch, which already separates them. A coin scores 0.693.
    assert (employee_access.reproduce(tmp_path, epochs=3)["valid"] < 0.62).all()
