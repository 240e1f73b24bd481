"""The store and the model files that 1.0.0 wrote open whole in every later release."""

import math

import pytest

import recsys_core as rc
from tests.releases.v1_0_0.frozen import (
    COMPARISONS,
    EXPECTED,
    JUDGED_AGAIN,
    RATINGS,
    READING,
    RUNS,
    SAMPLES,
    TOLERANCE,
    assert_holds,
    assert_same_list,
    run_of,
)

pytestmark = pytest.mark.usefixtures("released_store")

FACTS = ("id", "model", "status", "settings", "best_epoch", "train_seconds", "parameters")
FIGURES = ("valid", "test", "curve")
# Training on another CPU drifts further than scoring does.
TRAINING_TOLERANCE = 5e-4


@pytest.fixture
def data():
    return rc.load(RATINGS, **READING)


def assert_as_released(found, apart_from=()):
    for run in RUNS.keys() - set(apart_from):
        assert_holds(found[run], {name: RUNS[run][name] for name in FACTS + FIGURES}, where=run)
    for run, (name, _) in EXPECTED["names_and_notes"].items():
        assert found[run]["label"] == name


def assert_nothing_was_trained(recsys):
    found = recsys.runs()
    assert found.keys() == RUNS.keys()
    assert_as_released(found)


def assert_same_results(model, expected, exclude=None):
    assert_same_list(model.recommend("C1", 5, exclude=exclude), expected["list"])
    scores = model.predict(*EXPECTED["pairs"], context=EXPECTED["context"])["score"]
    assert scores.tolist() == pytest.approx(expected["scores"], abs=TOLERANCE)


def test_every_run_is_there_with_its_settings_figures_curve_and_name(recsys):
    found = recsys.runs()
    assert list(found) == list(RUNS)
    assert_as_released(found)
    assert all(run["label"] for run in found.values())
    assert found[EXPECTED["failed"]["id"]]["error"]


def test_the_list_of_runs_names_the_uploaded_data(recsys):
    assert "ratings.csv" in recsys("runs").out


@pytest.mark.parametrize(
    "run", EXPECTED["results"], ids=lambda run: f"{RUNS[run]['task']}-{RUNS[run]['model']}-{run}"
)
def test_a_finished_run_recommends_and_exports_what_it_did(run, recsys, tmp_path):
    expected = EXPECTED["results"][run]
    exclude = "seen" if RUNS[run]["task"] == "ranking" else None
    own = ["--no-refit", "--exclude", exclude] if exclude else ["--no-refit"]
    assert_same_list(recsys.json("recommend", run, *own, "--user", "C1", "-k", 5), expected["list"])
    recsys("export", run, "--no-refit", "-o", tmp_path / "model.safetensors")
    assert_same_results(rc.load_model(tmp_path / "model.safetensors"), expected, exclude)


@pytest.mark.parametrize("task", ["rating", "like", "ranking"])
def test_a_finished_run_is_refitted_by_default(task, recsys, tmp_path):
    run = run_of(task, "nfm")["id"]
    recsys("export", run, "-o", tmp_path / "model.safetensors")
    model = rc.load_model(tmp_path / "model.safetensors")
    assert model.refit_of == run and len(model.recommend("C1", 5)) == 5


@pytest.mark.parametrize("task", ["rating", "like", "ranking"])
def test_the_report_shows_the_stored_figures(task, recsys, tmp_path):
    ids, path = COMPARISONS[task]["ids"], tmp_path / "report.html"
    recsys("report", *ids, "-o", path)
    page = path.read_text("utf-8")
    for run in ids:
        first_metric = next(iter(RUNS[run]["test"].values()))
        assert f"{first_metric:.4f}" in page
    assert ("The favourite" in page) == (task == "rating")
    assert_nothing_was_trained(recsys)


@pytest.mark.parametrize("name", JUDGED_AGAIN)
def test_ranking_runs_say_how_they_were_judged_and_are_not_reused(name, data, recsys):
    expected = COMPARISONS[name]
    table = rc.compare(data, device="cpu", **expected["call"]).table
    assert set(table["status"]) == {"finished"} and not set(table["id"]) & set(RUNS)
    found = recsys.runs()
    assert_as_released(found)
    assert all("judged by an earlier release" in found[run]["protocol"] for run in expected["ids"])
    assert "earlier release" not in table["protocol"][0]


@pytest.mark.parametrize("name", [name for name in COMPARISONS if name not in JUDGED_AGAIN])
def test_the_same_comparison_reuses_its_runs(name, data, recsys):
    expected = COMPARISONS[name]
    result = rc.compare(data, device="cpu", **expected["call"])
    assert sorted(result.table["id"]) == sorted(expected["ids"])
    assert result.verdict.best == expected["best"]
    for row in result.table.to_dict("records"):
        run = RUNS[row["id"]]
        metric = next(iter(run["test"]))
        assert row["train_seconds"] == pytest.approx(run["train_seconds"])
        assert row[f"test_{metric}"] == pytest.approx(run["test"][metric])
        # An interval needs each user's part in the figure, which is stored beside it.
        assert -math.inf < row[f"test_{metric}_low"] < row[f"test_{metric}_high"] < math.inf
    assert_nothing_was_trained(recsys)


def test_the_same_grid_reuses_its_runs(data, recsys):
    cells = rc.sweep(data, device="cpu", **EXPECTED["grid"]["call"])
    kept = ("id", "model", "status", "valid_rmse", "train_seconds")
    expected = [{name: cell[name] for name in kept} for cell in EXPECTED["grid"]["cells"]]
    assert_holds(cells.to_dict("records"), expected)
    assert_nothing_was_trained(recsys)


def test_the_same_search_reuses_its_trials(data, recsys):
    (best,) = rc.tune(data, device="cpu", **EXPECTED["search"]["call"]).to_dict("records")
    expected = dict(EXPECTED["search"]["best"])
    assert set(best["importance"]) >= set(expected.pop("importance"))
    assert_holds(best, expected)
    assert_nothing_was_trained(recsys)


def test_a_longer_search_goes_on_from_the_stored_trials(data, recsys):
    before = EXPECTED["search"]["best"]
    call = EXPECTED["search"]["call"] | {"seconds": before["seconds"] + 0.2}
    (best,) = rc.tune(data, device="cpu", **call).to_dict("records")
    assert best["trials"] > before["trials"]
    assert best["valid_rmse"] <= before["valid_rmse"]
    assert best["default_valid_rmse"] == pytest.approx(before["default_valid_rmse"])
    assert_as_released(recsys.runs())


def test_the_stopped_run_resumes_from_its_checkpoint(data, recsys):
    stopped = EXPECTED["stopped"]
    run, unbroken, kept = stopped["id"], stopped["unbroken"], stopped["checkpoint_epoch"]
    assert rc.compare(data, device="cpu", **stopped["call"]).table["id"].tolist() == [run]
    found = recsys.runs()
    assert found[run]["status"] == "finished"

    # Training from the start would reach the same figures, but never at the same seconds.
    curve = [point for point in found[run]["curve"] if float(point["epoch"]).is_integer()]
    assert_holds(curve[:kept], RUNS[run]["curve"][:kept])
    assert curve[kept]["seconds"] > curve[kept - 1]["seconds"]

    measured = ("epoch", "train_loss", "valid_loss", "rmse")
    points = [{name: point[name] for name in measured} for point in unbroken["curve"]]
    assert_holds(curve, points, TRAINING_TOLERANCE)
    ending = {name: unbroken[name] for name in ("best_epoch", "valid", "test")}
    assert_holds(found[run], ending, TRAINING_TOLERANCE)
    assert_as_released(found, apart_from=[run])


@pytest.mark.parametrize("name", EXPECTED["model_files"])
def test_a_model_file_gives_what_it_did(name, tmp_path):
    expected, released = EXPECTED["model_files"][name], rc.load_model(SAMPLES / name)
    released.save(tmp_path / "again.safetensors")
    for model in released, rc.load_model(tmp_path / "again.safetensors"):
        assert_same_results(model, expected)
        in_context = model.recommend("C2", 5, context=EXPECTED["context"])
        assert_same_list(in_context, expected["list in context"])
        assert_same_list(model.recommend("nobody", 5), expected["fallback"])
        assert_same_list(model.similar_items("P1", 5), expected["similar"])
        if expected["embedding"]:
            vector = model.embeddings("item").loc["P1"].tolist()
            assert vector == pytest.approx(expected["embedding"], abs=TOLERANCE)
