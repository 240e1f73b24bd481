import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.cli.main import main
from recsys_core.workers.local import InlineWorker
from recsys_core.workers.pool import Pool
from tests.conftest import small_shop


@pytest.fixture
def recsys(capsys, monkeypatch, tmp_path):
    """In a folder with data.csv, whose ids a spreadsheet would run."""
    monkeypatch.setattr(Pool, "start", lambda store, *_: Pool(store, [InlineWorker(store)]))
    monkeypatch.chdir(tmp_path)
    rows = small_shop().to_frame()
    rows.assign(user="=" + rows["user"], item="-" + rows["item"]).to_csv("data.csv", index=False)

    def run(line, status=0):
        assert main(line.split(" ")) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in line else out + err

    return run


def read(*parts):
    return pd.concat(pd.read_csv(f"parts/{part}.csv") for part in parts)


def test_scores_go_out_and_come_back_through_files(recsys, monkeypatch):
    monkeypatch.setattr("recsys_core.cli.data.ROWS_PER_BLOCK", 150)
    protocol = "--task like --split per-user --split-seed 2"
    assert "written after an apostrophe" in recsys(f"split data.csv {protocol} -o parts")
    assert len(read("train", "valid", "test")) == 4000
    compare = f"compare data.csv {protocol} --models mf --epochs 3"
    recsys(f"export {recsys(f'{compare} --json')['runs'][0]['id']} --no-refit -o mf.safetensors")
    for name, rows in ("both", read("valid", "test")), ("test", read("test")):
        assert rows["user"].str.startswith("'=").all()
        scores = rc.load_model("mf.safetensors").predict(rows["user"].str[1:], rows["item"].str[1:])
        rows.assign(score=scores["score"].to_numpy()).to_csv(f"{name}.csv")

    found = recsys(f"{compare} --predictions both=both.csv --predictions test=test.csv --json")
    mf, both, test = found["runs"]
    assert both["test"] == test["test"] == pytest.approx(mf["test"])
    assert (both["valid"], test["valid"]) == (pytest.approx(mf["valid"]), {})
    assert (both["model"], both["warnings"], both["curve"]) == ("predictions", [], [])
    assert {*found["verdict"]["tied_with"], found["verdict"]["best"]} == {
        run["id"] for run in found["runs"]
    }


def test_every_command_takes_such_a_run_or_says_why_not(recsys):
    recsys("split data.csv -o parts")
    read("test")[1:].assign(score=3.5).to_csv("old.csv", index=False)
    shown = recsys("compare data.csv --models bias --predictions old\x1b[2J=old.csv")
    assert "Warning: old\\x1b[2J: No score for 1 of 400 test rows" in shown
    assert "\x1b" not in shown and shown.count(" – ") == 3
    (run,) = [run["id"] for run in recsys("runs --json") if run["model"] == "predictions"]
    assert run in recsys("runs")
    for line in f"export {run}", f"recommend {run} --user C1", f"recommend {run} -o all.csv":
        assert "made elsewhere, so it has no model" in recsys(line, status=2)
    for line in "report", f"report {run}":
        recsys(line)
        assert "cannot be the leader" in Path("report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("old.csv", "as NAME=FILE"),
        ("a=old.csv --predictions a=new.csv", "Two files of predictions are called 'a'"),
        ("a=parts", "There is no file parts"),
        ("a=old.csv", "could be a fraction or thousands. Which is the decimal mark? Write its"),
    ],
)
def test_bad_predictions_stop_the_command_before_training(recsys, store, flags, cause):
    Path("old.csv").write_text("user;item;score\n=C1;-P1;3,125\n=C1;-P2;4\n")
    assert cause in recsys(f"compare data.csv --predictions {flags}", status=2)
    assert store.all_runs() == []


def test_split_overwrites_nothing(recsys):
    Path("parts").mkdir()
    Path("parts/test.csv").write_text("mine")
    assert "test.csv exists" in recsys("split data.csv -o parts", status=2)
    assert [path.read_text() for path in Path("parts").iterdir()] == ["mine"]
    assert "Cannot write" in recsys("split data.csv -o data.csv", status=2)


def test_split_refuses_ids_that_it_would_write_alike(recsys):
    rows = pd.DataFrame({"user": ["=a", "'=a"] * 20, "item": np.arange(40)})
    rows.to_csv("data.csv", index=False)
    assert "would be written alike" in recsys("split data.csv -o parts", status=2)
    assert not Path("parts").exists()
