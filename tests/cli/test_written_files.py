"""What -o may replace, and what the files hold."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.table_files import to_csv
from tests.cli.test_commands import recsys  # noqa: F401
from tests.conftest import small_shop

LISTS = pd.DataFrame(
    {"user": np.arange(400) // 10, "rank": 1, "item": np.arange(400) % 23, "title": "A"}
).assign(score=np.arange(400) % 5 + 1.0, fallback=False)
WRITERS = [
    ("recommend {}", "out.csv"),
    ("recommend {}", "out.parquet"),
    ("export {}", "out.safetensors"),
    ("report {}", "out.html"),
]


@pytest.fixture
def run(recsys):  # noqa: F811
    """Runs a command on a model of orders.csv, whose ids are signed numbers."""
    rows = small_shop().to_frame()
    rows = rows.assign(user="+819" + rows["user"].str[1:], item="-" + rows["item"].str[1:])
    rows[["user", "item", "rating"]].to_csv("orders.csv", index=False)
    trained = rc.compare("orders.csv", ["bias"]).table["id"][0]
    return lambda line, status=0: recsys(line.format(trained), status)


@pytest.fixture
def predict(recsys):  # noqa: F811
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"change": random.choice([-12.5, 3.0], 300), "site": ["a", "b"] * 150})
    rows.assign(click=random.integers(0, 2, 300)).to_csv("clicks.csv", index=False)
    rows.to_csv("new.csv", index=False)
    trained = rc.compare(rc.load("clicks.csv", label_column="click"), ["logistic"]).table["id"][0]
    return lambda line, status=0: recsys(f"predict {trained} {line}", status)


def test_no_command_replaces_the_training_file_or_trains_before_it_says_so(run, store):
    content = Path("orders.csv").read_bytes()
    Path("link.onnx").symlink_to("orders.csv")
    lines = [f"{command} -o orders.csv" for command, _ in WRITERS]
    for line in *lines, "export {} -o link.onnx", "predict {} new.csv -o orders.csv":
        assert "left as it is" in run(line, status=2)
    assert "Cannot write" in run("export {} -o orders.csv/model", status=2)
    assert "must end in .csv or .parquet" in run("recommend {} -o top.xlsx", status=2)
    assert Path("orders.csv").read_bytes() == content and len(store.all_runs()) == 1


def test_a_default_name_is_guarded_too(run):
    Path("report.html").write_text("<!doctype html><title>Mine</title>")
    assert "report.html exists and is not a report" in run("report", status=2)


@pytest.mark.parametrize(("command", "name"), WRITERS)
def test_a_command_replaces_an_empty_file_and_its_own_output_and_no_others(run, command, name):
    Path(name).touch(0o600)
    for _ in range(2):
        assert f"Wrote {name}" in run(f"{command} -o {name}")
    assert Path(name).stat().st_size and Path(name).stat().st_mode & 0o777 == 0o600
    for other in {other for other, _ in WRITERS} - {command}:
        assert "left as it is" in run(f"{other} -o {name}", status=2)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_file_with_the_columns_of_lists_is_still_safe(run):
    LISTS.to_csv("plain.csv", index=False)
    Path("words.csv").write_bytes(to_csv(LISTS.assign(rank="gold")))
    Path("trained.csv").write_bytes(to_csv(LISTS))
    LISTS.to_parquet("trained.parquet")
    LISTS.assign(rank=3).to_parquet("ranks.parquet")
    for n, name in enumerate(["trained.csv", "trained.parquet"]):
        data = rc.load(name, rating_column="score", sample_users=30 + n)
        rc.compare(data, ["bias"])
    for name in "plain.csv", "words.csv", "ranks.parquet", "trained.csv", "trained.parquet":
        assert "left as it is" in run(f"recommend {{}} -o {name}", status=2)


def test_lists_go_to_a_pipe_or_a_file_from_mktemp_as_csv(run):
    Path("tmp.x7Qp").touch()
    reading, writing = os.pipe()
    for name in "tmp.x7Qp", f"/dev/fd/{writing}":
        run(f"recommend {{}} -k 1 --no-refit -o {name}")
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        assert pipe.read() == Path("tmp.x7Qp").read_bytes()
    assert pd.read_csv("tmp.x7Qp")["rank"].eq(1).all()


def test_signed_ids_join_back_to_their_source(run):
    assert "Warning" not in run("recommend {} -o top.csv") + run("split orders.csv -o parts")
    orders = pd.read_csv("orders.csv", dtype=str)
    for name in "top.csv", "parts/train.csv":
        written = pd.read_csv(name, dtype=str)
        assert all(written[side].isin(orders[side]).all() for side in ("user", "item"))


def test_scores_keep_their_numbers_and_a_guarded_cell_is_named(predict):
    for name in ["out.csv", "out.parquet"] * 2:
        assert "apostrophe" not in predict(f"new.csv -o {name}")
    assert pd.read_csv("out.csv")["change"].equals(pd.read_csv("new.csv")["change"])
    assert "the table itself" in predict("out.csv -o out.csv", status=2)
    assert "left as it is" in predict("new.csv -o clicks.csv", status=2)
    pd.read_csv("new.csv").assign(score=4.5, unseen=0).to_parquet("stars.parquet")
    assert "left as it is" in predict("new.csv -o stars.parquet", status=2)
    pd.read_csv("new.csv").assign(note="=1+1").to_csv("new.csv", index=False)
    assert "such as '=1+1', is written after an apostrophe" in predict("new.csv -o out.csv")
    assert pd.read_csv("out.csv")["note"].eq("'=1+1").all()


def test_export_says_what_the_file_holds_and_a_report_has_users_when_asked(run):
    assert "who had which items" in run("export {}")
    for flag, count in ("", 0), ("--users", 3), ("--no-users", 0):
        run(f"report {flag}")
        assert Path("report.html").read_text("utf-8").count("History of +819") == count


def test_damaged_weights_say_how_to_recover(run, store):
    (trained,) = store.all_runs()
    content = bytearray((path := store.weights_path(trained.id)).read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    told = run("recommend {} --user 1", status=2)
    assert "damaged" in told and f"recsys runs --delete {trained.id}" in told
    run("runs --delete {}")
    run("compare orders.csv --models bias")
    assert "Title" in run("recommend {} --user 1")


def test_any_command_clears_what_a_killed_one_left(recsys, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (left := tmp_path / ".recsys-killed.partial/files").mkdir(parents=True)
    recsys("runs")
    assert not left.parent.exists()
