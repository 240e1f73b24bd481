"""Explore's pickers and Sweep's Stop, with no browser."""

import json

import pytest

from recsys_core.store.selections import Selection
from recsys_core.ui.explore import pickers
from tests.driving import wait_for
from tests.ui.test_pages import box, button, link, text_of, trained, visit  # noqa: F401

# ruff: noqa: F811
pytestmark = pytest.mark.slow
ENDLESS = {"task": "rating", "models": "mf", "sweep_models": "mf", "live": "off"}
ENDLESS |= {"epochs": "10000", "patience": "0"}


def test_a_search_reaches_the_items_that_are_too_many_to_offer(visit, store, trained, monkeypatch):
    monkeypatch.setattr(pickers, "MOST_OFFERED", 5)
    data = trained("mf", task="rating")[0].plan.dataset
    catalogue = store.datasets.catalogue(data)
    app = visit("explore", data=data, task="rating", models="mf", view="try")
    offered = app.get_by_key(f"picks-{data}").options
    rare = next(n for n, title in enumerate(catalogue.titles) if title not in offered)
    item, title = catalogue.item_ids[rare], catalogue.titles[rare]
    for typed in title.upper(), item:
        app.get_by_key(f"search-picks-{data}").set_value(typed).run()
        assert title in app.get_by_key(f"picks-{data}").options
    app.get_by_key(f"picks-{data}").set_value([item]).run()
    app.get_by_key(f"search-picks-{data}").set_value("no such").run()
    assert "Nothing is called" in text_of(app) and app.get_by_key(f"picks-{data}").value == [item]


def test_a_run_to_use_that_has_gone_is_not_replaced_in_silence(visit, trained):
    data = trained("mf", task="rating")[0].plan.dataset
    app = visit("explore", data=data, task="rating", models="mf", view="use", run="0123456789ab")
    assert "The run that was chosen is not among those here" in text_of(app)
    assert "run" not in app.query_params


def test_a_links_range_keeps_its_commas(visit, trained):
    data = trained("mf", task="rating")[0].plan.dataset
    wanted = json.dumps({"where": {"price": ["0..1,000"]}})
    shown = text_of(visit("explore", data=data, task="rating", models="mf", filter=wanted))
    assert "price is 0..1,000" in shown and 'role=\\"alert' not in shown


@pytest.mark.parametrize("watcher", ["local", "ben"])
@pytest.mark.parametrize("start", ["Start", "Tune"])
def test_stop_leaves_only_what_someone_else_watches_and_names_it(visit, store, ask, start, watcher):
    Selection(store, "local").remember({})
    grid = {"mode": "grid" if start == "Start" else "tune", "against": "nothing", "values": "2"}
    app = visit("sweep", data=ask().data.key, **ENDLESS, **grid)
    button(app, start).click().run()
    (run,) = wait_for(store.all_runs)
    Selection(store, watcher).add([run.id])
    shown = text_of(button(app.run(), "Stop").click().run())
    assert store.runs([run.id])[0].active == ("Still training" in shown) == (watcher == "ben")
