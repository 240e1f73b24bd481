"""One click on Compare or Explore leaves postage out of the lists."""

import json

import pytest

from recsys_core.experiments.request import Request
from recsys_core.readers.loading import load
from recsys_core.store.selections import Selection
from tests.evaluation.test_looks import orders_with_postage
from tests.ui.test_pages import link, text_of, visit  # noqa: F401

# ruff: noqa: F811
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]
OPTIONS = {"task": "ranking", "models": "popular", "split": "random"}


@pytest.mark.parametrize("view", [None, "user", "use"])
def test_one_click_sets_the_filter_and_keeps_what_it_held(visit, store, pool, view):
    data = store.datasets.add(load(orders_with_postage()))
    pool.complete(Request.of(data, OPTIONS).with_baselines())
    Selection(store, "local").remember({})
    more = {"view": view, "user": "C0", "version": "tested"} if view else {}
    more["filter"] = json.dumps({"without": ["P1"]})
    app = visit("explore" if view else "compare", data=data.key, **OPTIONS, **more)
    assert "like no product" in text_of(app) and "POSTAGE" in text_of(app)
    app.get_by_key("leave-out").click().run()
    assert "P1" in str(app.query_params["filter"]) and "POST" in str(app.query_params["filter"])
    assert not [button for button in app.button if button.key == "leave-out"]
    if view:
        assert text_of(app).count("POSTAGE") == 1  # in the filter's summary
    else:
        assert "still include it" in text_of(app)
