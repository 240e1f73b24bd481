"""Everything on docs/cli-and-python.md as 1.0.0 wrote it. Later releases may only add to it."""

import json
import re
import signal
import subprocess
import sys
import time
from contextlib import closing
from http.client import HTTPConnection

import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from tests import driving
from tests.releases.v1_0_0.frozen import (
    COMPARISONS,
    EXPECTED,
    RATINGS,
    READING,
    RUNS,
    SAMPLES,
    SPLIT,
    assert_holds,
    flags,
    run_of,
)

# fmt: off
READING_FLAGS = [
    "--valid", "--test", "--users", "--items", "--user-column", "--item-column", "--rating-column",
    "--time-column", "--title-column", "--context-columns", "--value-kind", "--encoding",
    "--separator", "--quoting", "--header-row", "--sheet", "--layout", "--decimal", "--date-order",
    "--min-user-interactions", "--min-item-interactions", "--sample-users",
]
TRAINING_FLAGS = [
    "--models", "--task", "--threshold", "--split", "--split-seed", "--cutoff", "--k", "--sampled",
    "--seeds", "--device", "--factors", "--layers", "--learning-rate", "--bucket-size",
    "--features", "--epochs", "--batch-size", "--l2", "--dropout", "--activation", "--batch-norm",
    "--optimizer", "--loss", "--negatives", "--ridge", "--patience", "--pretrain", "--seed",
    "--workers", "--ray",
]
FLAGS = {
    "app": ["--port", "--host", "--data-folder", "--no-browser", "--workers", "--ray"],
    "inspect": ["--json", *READING_FLAGS],
    "compare": ["--json", *READING_FLAGS, *TRAINING_FLAGS],
    "sweep": ["--json", "--grid", "--tune", *READING_FLAGS, *TRAINING_FLAGS],
    "learn": ["--json", "--data", "--workers", *READING_FLAGS],
    "runs": ["--json", "--delete"],
    "recommend": ["--json", "--user", "-k", "-o", "--output"],
    "export": ["-o", "--output"],
    "report": ["-o", "--output", "--no-users"],
}
DATA_KEYS = {"rows", "users", "items", "rating_mean", "columns", "features", "dropped", "warnings"}
RUN_KEYS = {
    "id", "model", "label", "status", "error", "settings", "best_epoch", "train_seconds",
    "parameters", "valid", "test", "warnings", "curve",
}
STANDING_KEYS = {"ids", "label", "valid", "test", "from_leader", "from_baseline"}
TABLE_COLUMNS = {
    "id", "model", "label", "seed", "status", "valid_rmse", "test_rmse", "test_rmse_low",
    "test_rmse_high", "from_leader", "from_leader_low", "from_leader_high", "from_baseline",
    "from_baseline_low", "from_baseline_high", "best_epoch", "train_seconds", "parameters",
    "flags", "protocol",
}
POINT_KEYS = {"phase", "epoch", "seconds", "train_loss", "valid_loss"}
CELL_KEYS = {"id", "model", "status", "valid_rmse", "train_seconds", "error"}
BEST_KEYS = {
    "id", "model", "valid_rmse", "default_valid_rmse", "settings", "trials", "pruned", "seconds",
    "importance",
}
LESSONS = {
    "overfitting", "toy-ncf", "dot-product", "nfm-is-fm", "buckets", "why-nfm-lost", "cold-start",
}
# fmt: on

STORED_DATA = [RATINGS, *flags(READING)]
ONE_WORKER = ["--device", "cpu", "--workers", 1]
QUICK = {"factors": 4, "epochs": 2, "device": "cpu"}
MF = run_of("rating", "mf")["id"]
ROWS = pd.read_csv(RATINGS)


def assert_is_a_comparison(printed):
    assert set(printed) >= {"data", "task", "protocol", "runs", "verdict", "standings"}
    assert set(printed["data"]) >= DATA_KEYS
    assert set(printed["verdict"]) >= {"best", "tied_with", "text"}
    for run in printed["runs"]:
        assert set(run) >= RUN_KEYS
        assert (run["status"], run["error"]) == ("finished", None)
        assert all(set(point) >= POINT_KEYS for point in run["curve"])
    for standing in printed["standings"]:
        assert set(standing) >= STANDING_KEYS
    ids = {run["id"] for run in printed["runs"]}
    assert {run for standing in printed["standings"] for run in standing["ids"]} == ids
    assert printed["verdict"]["best"] in printed["standings"][0]["ids"]
    assert isinstance(printed["verdict"]["tied_with"], list)
    assert printed["verdict"]["text"]


# Commands


@pytest.mark.parametrize("command", FLAGS)
def test_help_lists_every_flag(command, recsys):
    assert command in recsys("--help").out
    listed = re.findall(r"(?<![\w-])--?[a-z][\w-]*", recsys(command, "--help").out)
    assert set(listed) >= set(FLAGS[command])


def test_the_version_is_printed(recsys):
    assert rc.__version__ in recsys("--version").out


@pytest.mark.slow
def test_the_app_serves_a_team_behind_its_password(home, tmp_path):
    team = ["--host", "127.0.0.1", "--data-folder", tmp_path, "--workers", 1]
    with (
        driving.Server(home, *team, RECSYS_PASSWORD="a long phrase") as server,
        closing(HTTPConnection("127.0.0.1", server.port, timeout=driving.PATIENCE)) as connection,
    ):
        connection.request("GET", "/", headers={"Accept": "text/html"})
        response = connection.getresponse()
        assert response.status == 401
        assert b"password" in response.read().lower()


def test_inspect_describes_the_data(recsys):
    found = recsys.json("inspect", *STORED_DATA)
    assert set(found) >= DATA_KEYS
    assert_holds(found, {name: EXPECTED["inspect"][name] for name in DATA_KEYS - {"warnings"}})
    assert isinstance(found["warnings"], list)
    assert "900" in recsys("inspect", RATINGS).out


@pytest.fixture
def sources(tmp_path):
    """By name, a source with the reading options that it needs, and what they should give."""
    lines = ["Exported on Monday", "a;b;c;d;e;f"]
    for n, row in enumerate(ROWS.head(150).itertuples()):
        title = f'"Thé \\"{row.item}\\""'
        lines.append(f"{row.item};{row.user};{row.rating},5;0{n % 9 + 1}/02/2024;{title};{row[5]}")
    (tmp_path / "odd.txt").write_text("\n".join(lines), "cp1252")
    odd = {"encoding": "cp1252", "separator": "semicolon", "quoting": "backslash"}
    odd |= {"header_row": 2, "layout": "rows", "decimal": "comma", "date_order": "day-first"}
    odd |= {"item_column": "a", "user_column": "b", "rating_column": "c", "time_column": "d"}
    odd |= {"title_column": "e", "context_columns": ["f"], "value_kind": "stars"}
    roles = {"item": "a", "user": "b", "rating": "c", "time": "d", "title": "e"}
    mean = ROWS["rating"].head(150).mean() + 0.5

    for name, rest in {"train": range(8), "valid": [8], "test": [9]}.items():
        ROWS[(ROWS.index % 10).isin(rest)].to_csv(tmp_path / f"{name}.csv", index=False)
    given = {name: tmp_path / f"{name}.csv" for name in ("valid", "test")}

    extra = pd.DataFrame({"user": ["once", "C1"], "item": ["P1", "rare"], "rating": [3, 4]})
    pd.concat([ROWS[list(extra)], extra]).to_csv(tmp_path / "rare.csv", index=False)
    least = {"min_user_interactions": 2, "min_item_interactions": 2}
    return {
        "text": (tmp_path / "odd.txt", odd, {"rows": 150, "columns": roles, "rating_mean": mean}),
        "sheet": (SAMPLES / "workbook.xlsx", {"sheet": "Autumn"}, {"rows": 45}),
        "given": (tmp_path / "train.csv", given, {"rows": 900}),
        "minimums": (tmp_path / "rare.csv", least, {"rows": 900, "users": 60, "items": 40}),
        "sample": (RATINGS, {"sample_users": 20}, {"rows": 300, "users": 20}),
    }


@pytest.mark.parametrize("name", ["text", "sheet", "given", "minimums", "sample"])
def test_reading_options_work_as_flags_and_as_keywords(name, sources, recsys):
    source, options, expected = sources[name]
    assert_holds(recsys.json("inspect", source, *flags(options)), expected, 1e-6)
    result = rc.compare(rc.load(source, **options), ["bias"], epochs=1, device="cpu")
    assert result.table["status"].tolist() == ["finished"]
    # The run is found again only if both read the same rows.
    training = ["--models", "bias", "--epochs", 1, *ONE_WORKER]
    printed = recsys.json("compare", source, *flags(options), *training)
    assert [run["id"] for run in printed["runs"]] == result.table["id"].tolist()
    assert_holds(printed["data"], expected, 1e-6)


@pytest.mark.slow
def test_compare_trains_with_every_setting(recsys):
    call = COMPARISONS["every setting"]["call"]
    printed = recsys.json("compare", *STORED_DATA, *flags(call), *ONE_WORKER)
    assert_is_a_comparison(printed)
    assert printed["task"] == "like"
    assert [run["settings"]["seed"] for run in printed["runs"]] == [7, 8]
    protocol = {"models", "task", "threshold", "split", "split_seed", "seeds", "seed"}
    for run in printed["runs"]:
        assert_holds(run["settings"], {name: call[name] for name in call.keys() - protocol})
        assert {point["epoch"] for point in run["curve"]} >= {1, 2}
    assert [len(standing["ids"]) for standing in printed["standings"]] == [2]

    # Python takes the same flags as keywords, and shares the store.
    table = rc.compare(rc.load(RATINGS, **READING), device="cpu", **call).table
    seconds = {run["id"]: run["train_seconds"] for run in printed["runs"]}
    assert dict(zip(table["id"], table["train_seconds"], strict=True)) == seconds


@pytest.mark.slow
@pytest.mark.usefixtures("released_store")
def test_compare_takes_the_ranking_flags(recsys):
    expected = COMPARISONS["ranking settings"]
    call = {name: value for name, value in expected["call"].items() if name != "sampled"}
    printed = recsys.json("compare", *STORED_DATA, *flags(call), "--sampled", *ONE_WORKER)
    assert_is_a_comparison(printed)
    settings = {RUNS[run]["model"]: RUNS[run]["settings"] for run in expected["ids"]}
    assert_holds({run["model"]: run["settings"] for run in printed["runs"]}, settings)
    assert "sampled" in printed["protocol"] and "2024-03-01" in printed["protocol"]
    assert all("ndcg@5" in run["test"] for run in printed["runs"])


@pytest.mark.usefixtures("released_store")
def test_compare_gives_standings_best_first_with_intervals(recsys):
    command = ["compare", *STORED_DATA, *flags(COMPARISONS["rating"]["call"]), *ONE_WORKER]
    printed = recsys.json(*command)
    assert_is_a_comparison(printed)
    valid = [standing["valid"]["rmse"] for standing in printed["standings"]]
    assert valid == sorted(valid)
    last = printed["standings"][-1]
    for value, low, high in [last["test"]["rmse"], last["from_leader"], last["from_baseline"]]:
        assert low <= value <= high
    assert f"{RUNS[MF]['test']['rmse']:.4f}" in recsys(*command).out


@pytest.mark.usefixtures("released_store")
def test_sweep_takes_a_grid(recsys):
    grid = ["--grid", "factors=2,3", "--grid", "bucket_size=16,off", "--epochs", 2, *flags(SPLIT)]
    printed = recsys.json("sweep", *STORED_DATA, "--models", "mf", *grid, *ONE_WORKER)
    assert set(printed) >= {"data", "task", "protocol", "cells", "runs"}
    assert all(set(cell) >= CELL_KEYS | {"factors", "bucket_size"} for cell in printed["cells"])
    assert all(set(run) >= RUN_KEYS for run in printed["runs"])
    assert [c["id"] for c in printed["cells"]] == [c["id"] for c in EXPECTED["grid"]["cells"]]


def test_a_grid_writes_layers_with_hyphens(recsys):
    cells = rc.sweep("toy", models=["nfm"], grid={"layers": [[], [8, 4]]}, **QUICK)
    grid = ["--grid", "layers=none,8-4", *flags(QUICK), "--workers", 1]
    printed = recsys.json("sweep", "toy", "--models", "nfm", *grid)
    assert sorted(run["settings"]["layers"] for run in printed["runs"]) == [[], [8, 4]]
    assert {run["id"] for run in printed["runs"]} == set(cells["id"])


@pytest.mark.usefixtures("released_store")
def test_sweep_takes_a_time_to_search(recsys):
    search = ["--models", "mf", "--tune", 1, "--epochs", 6, *flags(SPLIT)]
    printed = recsys.json("sweep", *STORED_DATA, *search, *ONE_WORKER)
    assert set(printed) >= {"data", "task", "protocol", "best"}
    (best,) = printed["best"]
    assert set(best) >= BEST_KEYS
    assert best["id"] == EXPECTED["search"]["best"]["id"]


@pytest.mark.usefixtures("released_store")
def test_runs_are_listed_and_deleted_by_id_or_its_start(recsys):
    assert all(set(run) >= RUN_KEYS for run in recsys.json("runs"))
    assert MF in recsys("runs").out
    other = run_of("like", "fm")["id"]
    recsys("runs", "--delete", MF[:6], other)
    assert list(recsys.runs()) == [run for run in RUNS if run not in (MF, other)]


@pytest.mark.usefixtures("released_store")
def test_recommend_lists_for_one_user(recsys):
    items = recsys.json("recommend", MF[:6], "--user", "C1", "-k", 5)
    assert len(items) == 5
    assert all(set(item) >= {"item", "title", "score", "fallback"} for item in items)
    assert [item["score"] for item in items] == sorted((i["score"] for i in items), reverse=True)
    assert [item["fallback"] for item in items] == [False] * 5
    unseen = recsys.json("recommend", MF, "--user", "196")
    assert [item["fallback"] for item in unseen] == [True] * 10
    assert items[0]["title"] in recsys("recommend", MF, "--user", "C1").out


@pytest.mark.usefixtures("released_store")
def test_recommend_writes_everyones_lists(recsys, tmp_path):
    recsys("recommend", MF, "-o", tmp_path / "everyone.parquet", "-k", 3)
    recsys("recommend", MF, "--output", tmp_path / "everyone.csv", "-k", 3)
    parquet, csv = tmp_path / "everyone.parquet", tmp_path / "everyone.csv"
    for table in pd.read_parquet(parquet), pd.read_csv(csv):
        assert set(table) >= {"user", "rank", "item", "title", "score", "fallback"}
        assert table["user"].value_counts().to_dict() == dict.fromkeys(ROWS["user"], 3)


@pytest.mark.usefixtures("released_store")
def test_export_writes_a_model_file(recsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recsys("export", MF[:6], "-o", "short.safetensors")
    recsys("export", MF, "--output", "long.safetensors")
    recsys("export", MF)
    for name in "short", "long", f"mf-{MF}":
        assert len(rc.load_model(f"{name}.safetensors").recommend("C1")) == 10


@pytest.mark.usefixtures("released_store")
def test_report_takes_the_newest_runs_data_and_task(recsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recsys("report")
    recsys("report", "-o", "private.html", "--no-users")
    recsys("report", MF[:6], "--output", "one.html")
    whole, private, one = (
        (tmp_path / f"{name}.html").read_text("utf-8") for name in ("report", "private", "one")
    )
    for page in whole, private:
        assert "The favourite" in page
        assert "Found by the search" in page
    assert "Café №" in whole
    assert "Café №" not in private
    assert f"{RUNS[MF]['test']['rmse']:.4f}" in one
    assert "Found by the search" not in one


def test_learn_lists_the_lessons(recsys):
    lessons = recsys.json("learn")
    assert {lesson["name"] for lesson in lessons} >= LESSONS
    assert all(lesson["question"] for lesson in lessons)


@pytest.mark.slow
def test_learn_runs_a_lesson_on_own_data(recsys):
    printed = recsys.json("learn", "overfitting", "--data", *STORED_DATA, "--workers", 1)
    assert printed["question"]
    assert printed["text"]
    assert {run["status"] for run in printed["runs"]} == {"finished"}
    assert all(set(run) >= RUN_KEYS for run in printed["runs"])


# Exit statuses


@pytest.mark.slow
def test_a_failed_run_gives_status_1(recsys):
    call = flags(EXPECTED["failed"]["call"])
    (run,) = recsys.json("compare", *STORED_DATA, *call, *ONE_WORKER, status=1)["runs"]
    assert run["status"] == "failed"
    assert run["error"]


@pytest.mark.parametrize(
    "command",
    [
        "inspect no-such-file.csv",
        "compare toy --models no-such-model --workers 1",
        "compare toy --factors 0 --workers 1",
        "compare toy --no-such-flag",
        "recommend ffff --user C1",
    ],
)
def test_bad_input_gives_status_2(command, recsys):
    printed = recsys(*command.split(), status=2)
    assert printed.err
    assert not printed.out


def test_an_unusable_store_gives_status_2_or_an_arena_error(home, recsys):
    home.write_text("A file where the folder should be")
    assert recsys("runs", status=2).err
    with pytest.raises(rc.ArenaError) as raised:
        rc.compare("toy", ["mf"], **QUICK)
    assert not isinstance(raised.value, rc.InputError)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_ctrl_c_gives_status_130_and_leaves_the_run_to_go_on(recsys, tmp_path):
    def endless_run():
        return next((run for run in recsys.json("runs") if run["model"] == "mlp"), {})

    def under_way():
        time.sleep(0.3)  # listing runs without a pause would take a core from the command
        assert command.poll() is None, log.read_text()
        return endless_run().get("curve")

    assert recsys.json("runs") == []
    log, endless = tmp_path / "log", "--epochs 10000 --patience 0 --batch-size 8 --workers 1"
    with log.open("w") as errors:
        command = subprocess.Popen(
            [
                sys.executable,
                "-m",
                "recsys_core",
                "compare",
                RATINGS,
                "--models",
                "mlp",
                *endless.split(),
            ],
            stderr=errors,
            # A shell starts a background job with Ctrl-C ignored, and children inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
    try:
        driving.wait_for(under_way)
        assert endless_run()["status"] == "running"
        command.send_signal(signal.SIGINT)
        assert command.wait(driving.PATIENCE) == 130
    finally:
        command.kill()
        command.wait()
    assert endless_run()["status"] == "interrupted"
    assert endless_run()["curve"]


# Python


def test_the_example_of_the_docs(tmp_path, monkeypatch):
    data = rc.load("shop")
    result = rc.compare(data, models=["mf", "nfm"], task="like", factors=32, epochs=1)
    assert set(result.table["model"]) == {"mf", "nfm"}
    model = result["nfm"]
    top = model.recommend("C1", k=10)
    assert len(top) == 10
    assert model.predict("C1", ["P1", "P2"])["score"].between(0, 1).all()
    assert len(model.similar_items("P1")) == 10
    assert model.embeddings("item").shape[1] == 32

    monkeypatch.chdir(tmp_path)
    model.save("nfm.safetensors")
    monkeypatch.setenv("RECSYS_HOME", str(tmp_path / "no store"))
    pd.testing.assert_frame_equal(rc.load_model("nfm.safetensors").recommend("C1", k=10), top)
    assert not (tmp_path / "no store").exists()
    # Safetensors: the length of a JSON header, the header, and plain arrays.
    content = (tmp_path / "nfm.safetensors").read_bytes()
    assert json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])


@pytest.mark.parametrize("kind", ["text", "path", "frame", "matrix"])
def test_load_takes_a_path_a_frame_or_a_matrix(kind):
    matrix = ROWS.pivot(index="user", columns="item", values="rating").to_numpy()
    source = {"text": str(RATINGS), "path": RATINGS, "frame": ROWS, "matrix": matrix}[kind]
    model = rc.compare(rc.load(source), ["mf"], **QUICK)["mf"]
    assert (len(model.embeddings("user")), len(model.embeddings("item"))) == (60, 40)


def test_a_comparison_has_a_table_curves_a_verdict_and_models(recsys):
    result = rc.compare(data=rc.load(RATINGS), models=["mf", "nfm"], seeds=2, seed=3, **QUICK)
    table, curves = result.table, result.curves
    assert set(table) >= TABLE_COLUMNS
    pairs = sorted(zip(table["model"], table["seed"], strict=True))
    assert pairs == [("mf", 3), ("mf", 4), ("nfm", 3), ("nfm", 4)]
    assert table.groupby("model", sort=False)["valid_rmse"].mean().is_monotonic_increasing
    assert set(curves) >= {"id", "model", "label", "rmse"} | POINT_KEYS
    stored = recsys.runs()
    assert curves["id"].value_counts().to_dict() == {
        r: len(stored[r]["curve"]) for r in table["id"]
    }
    assert result.verdict.text
    assert {result.verdict.best, *result.verdict.tied_with} <= set(table["id"])
    assert len(result[result.verdict.best].recommend("C1")) == 10


@pytest.mark.parametrize(
    ("task", "models"),
    [
        ("rating", {"bias", "mf", "neumf", "nfm", "wide-deep"}),
        ("ranking", {"popular", "mf", "two-tower", "neumf"}),
    ],
)
def test_the_default_models(task, models):
    table = rc.compare(RATINGS, task=task, factors=4, epochs=1, device="auto").table
    assert set(table.loc[table["status"] == "finished", "model"]) >= models


def test_sweep_returns_validation_figures():
    grid = {"factors": [2, 4], "bucket_size": [500, None]}
    cells = rc.sweep(rc.load(RATINGS), models=["mf"], grid=grid, epochs=1)
    assert set(cells) >= CELL_KEYS | set(grid)
    assert cells["status"].tolist() == ["finished"] * 4
    assert cells["valid_rmse"].is_monotonic_increasing
    assert set(rc.sweep(RATINGS, grid={"factors": [2]}, epochs=1)["model"]) >= {"mf", "nfm"}


def test_tune_returns_the_best_of_each_model():
    best = rc.tune(rc.load(RATINGS), models=["mf"], seconds=1, epochs=2)
    assert set(best) >= BEST_KEYS
    (row,) = best.to_dict("records")
    assert row["model"] == "mf"
    assert row["valid_rmse"] <= row["default_valid_rmse"]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: rc.load("no-such-file.csv"),
        lambda: rc.load(RATINGS, user_column="no such column"),
        lambda: rc.compare("toy", models=["no-such-model"]),
        lambda: rc.compare("toy", no_such_setting=1),
        lambda: rc.sweep("toy", grid={"factors": [0]}),
        lambda: rc.tune("toy", seconds=-1),
        lambda: rc.load_model(RATINGS),
    ],
)
def test_bad_input_raises_an_input_error(mistake):
    with pytest.raises(rc.InputError) as raised:
        mistake()
    assert isinstance(raised.value, rc.ArenaError)


def test_a_failed_run_raises_nothing_and_says_why_in_the_table(recsys):
    (row,) = rc.compare(RATINGS, **EXPECTED["failed"]["call"]).table.to_dict("records")
    assert row["status"] == "failed"
    assert any(recsys.runs()[row["id"]]["error"] in str(cell) for cell in row.values())


# A trained model


@pytest.fixture
def model():
    return rc.compare(rc.load(RATINGS, **READING), ["fm"], features="all", **QUICK)["fm"]


def test_a_model_answers_in_frames_of_the_users_own_ids(model):
    lists = model.recommend(users=["C1", "nobody"], k=3)
    assert set(lists) >= {"user", "rank", "item", "title", "score", "fallback"}
    assert lists["user"].tolist() == ["C1"] * 3 + ["nobody"] * 3
    assert lists["rank"].tolist() == [1, 2, 3] * 2
    assert lists["fallback"].tolist() == [False] * 3 + [True] * 3

    pairs = model.predict(users=["C1", "nobody", "C1"], items=["P1", "P1", "nothing"])
    assert set(pairs) >= {"user", "item", "score", "known_user", "known_item"}
    assert pairs["known_user"].tolist() == [True, False, True]
    assert pairs["known_item"].tolist() == [True, True, False]
    assert pairs["score"].between(1, 5).all()

    similar = model.similar_items(item="P1", k=4)
    assert set(similar) >= {"rank", "item", "title", "score"}
    assert len(set(similar["item"]) & set(ROWS["item"]) - {"P1"}) == 4
    for side in "user", "item":
        assert set(model.embeddings(side=side).index) == set(ROWS[side])


def test_context_changes_the_scores(model):
    for ask in (
        lambda weather: model.recommend("C1", context={"weather": weather}),
        lambda weather: model.predict("C1", ["P1", "P2"], context={"weather": weather}),
    ):
        assert not np.allclose(ask("rain")["score"], ask("sun")["score"], rtol=0, atol=1e-6)


def test_exclude_and_min_count_choose_the_items(model):
    def offered(**choice):
        lists = model.recommend(ROWS["user"].unique().tolist(), k=40, **choice)
        return set(zip(lists["user"], lists["item"], strict=True))

    everything = offered(exclude="nothing", min_count=1)
    assert len(everything) == 60 * 40
    unseen = everything - set(zip(ROWS["user"], ROWS["item"], strict=True))
    assert offered(min_count=1) == offered(exclude="seen", min_count=1) == unseen
    assert unseen < offered(exclude="training", min_count=1) < everything
    assert set() < offered(exclude="nothing", min_count=18) < everything


def test_ids_are_text_but_numbers_find_them():
    numbered = ROWS.assign(user=ROWS["user"].str[1:].astype(int) + 195)
    model = rc.compare(numbered, ["mf"], **QUICK)["mf"]
    expected = model.recommend("196")
    assert set(expected["user"]) == {"196"}
    assert not expected["fallback"].any()
    for number in 196, 196.0:
        pd.testing.assert_frame_equal(model.recommend(number), expected)
