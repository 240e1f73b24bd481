import json
import re
import subprocess
import sys

import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.cli.main import main
from recsys_core.workers.local import InlineWorker
from recsys_core.workers.pool import Pool

DATA = "shop:4000"


@pytest.fixture
def recsys(capsys, monkeypatch, tmp_path):
    """Trains in this process; tests/faults runs the command with real workers."""
    monkeypatch.setattr(Pool, "start", lambda store, *_: Pool(store, [InlineWorker(store)]))
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        assert main(line.split()) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in line else out + err

    return run


def test_compare_prints_the_documented_json(recsys):
    found = recsys(f"compare {DATA} --models mf,nfm --task like --layers 16,8 --json")
    assert found["data"] == recsys(f"inspect {DATA} --json")
    assert (found["task"], found["data"]["rows"]) == ("like", 4000)
    mf, nfm = found["runs"]
    assert (mf["model"], nfm["status"], nfm["settings"]["layers"]) == ("mf", "finished", [16, 8])
    assert mf["test"].keys() == mf["valid"].keys() >= {"auc", "accuracy", "logloss", "user_auc"}
    assert mf["curve"][0].keys() >= {"epoch", "seconds", "train_loss", "valid_loss", "auc"}
    assert found["verdict"]["best"] == max(mf, nfm, key=lambda run: run["valid"]["auc"])["id"]
    assert mf in recsys("runs --json")


def test_the_table_names_the_protocol_and_ends_with_the_verdict(recsys):
    printed = recsys(f"compare {DATA} --models bias,mf --split time --dropout 0.1")
    for words in ("split at a moment in time", "Test RMSE", "baseline", "--dropout has no effect"):
        assert words in printed


def test_a_failed_run_gives_status_1_and_the_others_finish(recsys):
    line = f"compare {DATA} --models bayes-fm,mf --optimizer sgd --learning-rate 1000 --json"
    found = recsys(line, status=1)
    assert [run["status"] for run in found["runs"]] == ["finished", "failed"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare toy --factors many", "factors must be a whole number from 1 to 4,096"),
        ("compare missing.csv", "no file or folder missing.csv"),
        ("compare toy --split time", "Set --split to one of"),
        ("sweep toy --grid factors", "as in factors=16,64"),
        ("sweep toy --tune 0", "must be a number"),
        ("recommend abc --user 1", "No run has"),
        ("report", "no finished run"),
        ("learn nothing", "There are: overfitting"),
        ("learn toy-ncf --data shop", "takes no data"),
        ("app --host 0.0.0.0", "RECSYS_PASSWORD"),
    ],
)
def test_bad_input_gives_status_2_and_a_message(recsys, line, message):
    assert message in recsys(line, status=2)


def test_a_run_recommends_exports_reports_and_is_deleted(recsys, tmp_path):
    run = recsys(f"compare {DATA} --models mf --json")["runs"][0]["id"]
    listed = recsys(f"recommend {run[:6]} --user C1 -k 3 --json")
    assert [item["score"] for item in listed] == sorted((i["score"] for i in listed), reverse=True)
    assert "never saw the user 'nobody'" in recsys(f"recommend {run} --user nobody")

    recsys(f"export {run}")
    exported = rc.load_model(f"mf-{run}.safetensors").recommend("C1", k=3)
    assert exported["item"].tolist() == [item["item"] for item in listed]
    recsys(f"recommend {run} -k 2 -o top.parquet")
    assert pd.read_parquet("top.parquet").groupby("user").size().eq(2).all()

    recsys("report --no-users")
    assert "Leaderboard" in (tmp_path / "report.html").read_text("utf-8")
    assert run not in [left["id"] for left in recsys(f"runs --delete {run} --json")]


def test_a_deletion_is_named_and_can_be_undone_until_the_bin_is_emptied(recsys):
    run = recsys("compare toy --models mf --epochs 1 --json")["runs"][0]["id"]
    told = recsys(f"runs --delete {run}")
    assert f"Deleted the run MF, 1 epoch ({run[:6]})" in told
    undo = re.search(r"recsys (bin --restore \w+)", told)[1]
    assert undo.split()[-1] in recsys("bin")
    recsys(undo)
    assert run in recsys("runs")
    undo = re.search(r"recsys (bin --restore \w+)", recsys(f"runs --delete {run}"))[1]
    assert "Deleted for good: the run MF" in recsys("bin --empty")
    assert "has nothing with the id" in recsys(undo, status=2)


def test_sweep_takes_a_grid_or_a_budget(recsys):
    line = "sweep toy --models mlp --epochs 2 --grid factors=2,4 --grid layers=none,8-4"
    cells = recsys(f"{line} --json")["cells"]
    assert {cell["layers"] for cell in cells} == {"none", "8,4"}
    assert cells[0]["id"] in recsys(line)
    assert "Best RMSE" in recsys("sweep toy --models bias --tune 1")


def test_users_text_is_not_read_as_markup(recsys, tmp_path):
    rows = [f"u{n % 9},i{n % 11},{n % 5 + 1}" for n in range(90)]
    (tmp_path / "r.csv").write_text("\n".join(["[red]user,item,rating", *rows, ",[b]x:smile:,3"]))
    printed = recsys("inspect r.csv --user-column [red]user")
    assert "[red]user" in printed
    assert "[b]x:smile:" in printed


def test_learn_lists_the_lessons_and_runs_one(recsys):
    assert len(recsys("learn --json")) == 7
    found = recsys(f"learn dot-product --data {DATA} --json")
    assert [run["step"] for run in found["runs"]] == ["MF", "MLP", "NeuMF"]
    assert f"{found['runs'][0]['test']['rmse']:.3f}" in found["text"]


def test_what_ray_prints_after_the_results_stays_out_of_them():
    program = (
        "from recsys_core.cli.output import *; "
        "keep_stdout_for_results(); print_json([1]); print('node marked dead')"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (json.loads(done.stdout), done.stderr) == ([1], "node marked dead\n")


def test_a_run_is_refitted_filtered_and_given_a_history(recsys):
    result = rc.compare(DATA, ["ease", "popular"], task="ranking")
    run, final = result.table.set_index("model").loc["ease", "id"], result["ease"].refit()
    items = final.recommend("nobody")["item"].tolist()

    def listed(flags):
        return [row["item"] for row in recsys(f"recommend {run} {flags} --json")]

    basket = final.recommend_for(items[:2], without=items[2:4])["item"].tolist()
    assert listed(f"--history {items[0]},{items[1]} --without {items[2]},{items[3]}") == basket
    assert listed(f"--basket {items[0]},{items[1]} --without {items[2]},{items[3]}") == basket
    assert "never listed" in recsys(f"recommend {run} --basket P1 --exclude nothing", status=2)
    rule = result.table.set_index("model").loc["popular", "id"]
    assert "so item kNN answers" in recsys(f"recommend {rule} --no-refit --basket {items[0]}")
    assert "item kNN" not in recsys(f"recommend {run} --basket {items[0]}")
    assert listed(f"--user nobody --only {items[5]} --only {items[1]}") == [items[1], items[5]]
    assert "COLUMN=VALUE" in recsys(f"recommend {run} --user nobody --where genre", status=2)
    assert "Cannot write" in recsys(f"export {run} -o .", status=2)
    assert "not seen the test rows" in recsys(f"export {run} --no-refit -o tested.safetensors")
    assert rc.load_model("tested.safetensors").refit_of is None
    for flag in "", "--refit ":
        assert f"run {run} earned them" in recsys(f"export {run} {flag}-o final.safetensors")
        assert rc.load_model("final.safetensors").refit_of == run
    assert "no test figures" in recsys("runs")
    rule = result.table.set_index("model").loc["popular", "id"]
    assert "no ONNX form" in recsys(f"export {rule} --refit -o rule.onnx", status=2)
    assert [each["refit_of"] for each in recsys("runs --json") if each["refit_of"]] == [run]
