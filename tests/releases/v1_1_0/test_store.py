"""The store and the model files that 1.1.0 wrote open whole in every later release."""

import json
import time

import pytest
from playwright.sync_api import expect

import recsys_core as rc
from recsys_core.data.purchases import is_purchase, values_of
from recsys_core.store.datasets import DatasetStore
from tests import driving
from tests.releases.v1_0_0.frozen import assert_holds
from tests.releases.v1_1_0.frozen import SAMPLES, answers_of, load

EXPECTED = json.loads((SAMPLES / "expected.json").read_bytes())
KEPT = ("id", "model", "status", "settings", "best_epoch", "train_seconds", "parameters")
KEPT += ("valid", "test", "curve", "chosen", "refit_of")
TOLERANCE = 1e-3  # another CPU rounds differently, and a new user's vector is searched for


def assert_as_released(found, runs=EXPECTED["runs"]):
    for run in runs:
        assert_holds(found[run["id"]], {name: run[name] for name in KEPT}, where=run["id"])


def test_every_run_is_there_with_its_figures(recsys):
    found = recsys.runs()
    assert list(found) == [run["id"] for run in EXPECTED["runs"]]
    assert_as_released(found)
    assert {"Production", "The <favourite>"} <= {run["label"] for run in found.values()}


def test_its_data_sets_open_without_prices(home):
    store = DatasetStore(home)
    summaries = store.summaries()
    assert len(summaries) >= 2
    for summary in summaries:
        data = store.dataset(summary.key)
        assert values_of(data.coded, summary) is None and not summary.has_order_ids
        assert len(data.to_frame()) == len(is_purchase(data.coded, summary)) == summary.rows


def test_the_same_comparison_and_its_refits_reuse_their_runs(recsys):
    expected = EXPECTED["comparisons"]["clicks"]
    result = rc.compare(load("clicks"), **expected["call"])
    assert set(result.table["id"]) >= set(expected["ids"])
    for key in expected["call"]["models"]:
        answers = answers_of(result[key].refit(), "clicks")
        assert_holds(answers, EXPECTED["model_files"][key]["answers"], TOLERANCE, key)
    assert_as_released(recsys.runs())


def test_ranking_runs_are_not_reused_but_keep_their_figures_and_their_refits(recsys, tmp_path):
    expected = EXPECTED["comparisons"]["log"]
    table = rc.compare(load("log"), **expected["call"]).table
    assert set(table["status"]) == {"finished"} and not set(table["id"]) & set(expected["ids"])
    found = recsys.runs()
    assert_as_released(found)
    for key in expected["call"]["models"]:
        refit = EXPECTED["model_files"][key]
        assert "judged by an earlier release" in found[refit["refit_of"]]["protocol"]
        recsys("export", refit["refit_of"], "-o", tmp_path / key)
        assert_holds(answers_of(rc.load_model(tmp_path / key), "log"), refit["answers"], TOLERANCE)
    assert recsys.runs().keys() == found.keys()


@pytest.mark.parametrize("key", EXPECTED["model_files"])
def test_a_model_file_gives_what_it_did(key, recsys, tmp_path):
    expected = EXPECTED["model_files"][key]
    recsys("export", expected["run"], "-o", tmp_path / "again.safetensors")
    for path in SAMPLES / f"{key}.safetensors", tmp_path / "again.safetensors":
        model = rc.load_model(path)
        assert model.refit_of == expected["refit_of"]
        assert_holds(answers_of(model, expected["data"]), expected["answers"], TOLERANCE)


def test_the_stopped_run_resumes_from_its_checkpoint(recsys):
    stopped = EXPECTED["stopped"]
    before = recsys.runs()[stopped["id"]]["curve"][: stopped["checkpoint_epoch"]]
    rc.compare(load("clicks"), **stopped["call"])
    run = recsys.runs()[stopped["id"]]
    assert run["status"] == "finished"
    assert_holds(run["curve"][: len(before)], before)  # down to their seconds


def test_the_bin_gives_its_run_back(recsys, home, monkeypatch):
    deleted = json.loads(next(home.glob("bin/*/entry.json")).read_bytes())["deleted"]
    monkeypatch.setattr(time, "time", lambda: deleted + 60)
    recsys("bin", "--restore", EXPECTED["bin"]["id"])
    assert_as_released(recsys.runs(), [EXPECTED["bin"]["run"]])


@pytest.mark.slow
@pytest.mark.skipif(not driving.browser_path(), reason="no Chromium")
def test_a_browser_finds_its_set_up_and_is_told_where_its_pin_is(home):
    with driving.Server(home, "--workers", 1) as server, driving.chromium() as browser:
        page = driving.open_page(browser, "about:blank")
        cookie = {"name": "arena_browser", "value": EXPECTED["browser"]["id"], "url": server.url}
        page.context.add_cookies([cookie])
        page.goto(server.url)
        expect(page.get_by_text("Not shown, as they were judged")).to_contain_text(
            "The <favourite>"
        )
        page.goto(f"{server.url}/runs")
        for name in EXPECTED["browser"]["names"]:
            expect(page.locator(".runs")).to_contain_text(name)
