"""Caps on Explore, with no browser."""

import json
import shlex
import threading

import pandas as pd
import pytest

from recsys_core.cli.main import main
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.ui.components import show_text
from recsys_core.ui.explore import filter_cost
from tests.driving import wait_for
from tests.ui.test_pages import link, text_of, trained, visit  # noqa: F401

# ruff: noqa: F811
pytestmark = pytest.mark.slow
CAP = {"at_most": {"category": 2}}


@pytest.fixture
def explore(visit, trained):
    def explore(wanted, task="ranking", **more):
        (*_, run) = trained("mf", task=task)
        link = {"data": run.plan.dataset, "task": task, "models": "mf", "run": run.id}
        return visit("explore", filter=json.dumps(wanted), **link, **more), run

    return explore


def test_the_lists_do_not_wait_for_the_cost_and_it_is_measured_once(explore, monkeypatch):
    was_told, measure, calls, drawn = threading.Event(), filter_cost.filter_cost, [], []

    def slowly(*given):
        calls.append(given)
        while not was_told.wait(0.01):
            yield 0.25
        return (yield from measure(*given))

    def tell(text, kind):
        drawn.append(text)
        was_told.set()
        show_text(text, kind)

    monkeypatch.setattr(filter_cost, "filter_cost", slowly)
    monkeypatch.setattr(filter_cost, "show_text", tell)
    monkeypatch.setattr("streamlit.subheader", lambda text, **_: drawn.append(text))
    app, _ = explore(CAP)
    assert drawn[0] == "Why this item?" and drawn[1].startswith("Measuring what this costs")
    assert "at most 2 items per category" in text_of(app) and "With this cap, for" in text_of(app)
    assert "NDCG@10" in text_of(app.run()) and len(calls) == 1


def test_a_measurement_that_nobody_watches_stops_and_starts_again(pool, ask, monkeypatch):
    (run,) = pool.complete(ask("item-knn", task="ranking").plans())
    with monkeypatch.context() as patched:
        patched.setattr(filter_cost, "SECONDS_UNWATCHED", 0)
        measuring = filter_cost._Measuring(pool, run, json.dumps(CAP))
        assert measuring.future.result() is None
    assert wait_for(measuring.look).users > 0


def test_the_code_under_use_it_makes_the_capped_lists(explore, store, tmp_path, monkeypatch):
    wanted = CAP | {"without": ["P1"], "where": {"price": ["0..1,000"]}}
    app, run = explore(wanted, view="use", version="tested", user="C1")
    model = recommender_of(store, run)
    expected = model.recommend("C1", **wanted)["item"].tolist()
    assert expected != model.recommend("C1", without="P1")["item"].tolist()
    monkeypatch.chdir(tmp_path)
    model.save(run.file_name)
    exec(app.code[1].value, names := {})
    assert names["top"]["item"].tolist() == expected
    assert main(shlex.split(app.code[0].value)[1:]) == 0
    assert pd.read_csv("top-10.csv").query("user == 'C1'")["item"].tolist() == expected


def test_a_model_of_ratings_is_capped_and_says_why_there_is_no_cost(explore):
    assert "judged by their predictions" in text_of(explore(CAP, "rating")[0])


def test_a_slip_in_a_links_cap_is_named_and_can_be_cleared(explore):
    app, _ = explore({"at_most": {"colour": 2}})
    assert text_of(app).count("There is no item column called") == 1
    next(each for each in app.button if each.label == "Clear the filter").click().run()
    assert "filter" not in app.query_params
    for at_most in {"category": 0}, {"category": "2"}, [2]:
        app, _ = explore({"at_most": at_most})
        assert "filter cannot be read" in text_of(app) + text_of(app.run())
