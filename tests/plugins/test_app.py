"""A plug-in on the pages."""

import json
import subprocess
import sys

import pytest
from streamlit.testing.v1 import AppTest

import recsys_core as rc
from recsys_core.registry import plugins
from recsys_core.registry.models import MODELS, load_plugins
from recsys_core.ui.setup import Setup
from tests.plugins.examples import ROOT
from tests.ui.test_pages import link, text_of, trained, visit  # noqa: F401

pytestmark = pytest.mark.slow
# The pages' settings are gathered on import, so this needs a process of its own.
CONTROLS = """
import json, sys
from recsys_core.cli.main import parse

parse(["app", "--plugin", sys.argv[1]])

from streamlit.runtime.context import ContextProxy
from streamlit.testing.v1 import AppTest
from recsys_core.workers.pool import Pool

Pool.start, ContextProxy.cookies = lambda store, *_: Pool(store, []), {}

def page():
    from recsys_core.ui import controls
    from recsys_core.ui.session import Session

    session = Session.get()
    session.settle()
    controls.advanced_controls(session, session.request)

app = AppTest.from_function(page, default_timeout=120)
app.query_params.update(data="toy", models="distance")
knobs = {knob.label: knob for knob in app.run().number_input}
knobs["Pull"].set_value(0.5).run()
plan = app.session_state["session"].request.plan("distance")
print(json.dumps([list(knobs), plan.settings, app.session_state["session"].setup.link()]))
"""


def test_its_setting_gets_a_control_and_a_place_in_the_link(mine, tmp_path, monkeypatch):
    (tmp_path / "controls.py").write_text(CONTROLS)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    command = [sys.executable, "controls.py", mine]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    labels, settings, url = json.loads(done.stdout)
    assert "Pull" in labels and "Margin" not in labels
    assert (settings["pull"], url["pull"]) == (0.5, "0.5")


@pytest.mark.parametrize("given", [{"plugin": "mine.py"}, {"models": "mine.py,mine:Distance"}])
def test_a_link_loads_no_code(mine, given):
    setup = Setup(given)
    assert setup.values == {} and "There is no" in setup.notices[0]
    assert "distance" not in MODELS and "mine" not in sys.modules and plugins.FILE_MODULES == []


def test_explore_shows_each_kind_and_says_which_cannot_fit_a_new_user(mine, visit, trained):  # noqa: F811
    load_plugins([mine])
    key = trained("distance,hinge,puresvd", task="ranking")[0].plan.dataset
    for view in ("user", "items", "wins", "try"):
        app = visit("explore", data=key, task="ranking", view=view)
        runs = app.sidebar.multiselect[0]
        runs.set_value([run for run in runs.options if "Recent" not in run]).run()  # four at most
        if view == "try":
            app.main.multiselect[0].set_value(["P1", "P2"]).run()
        shown = text_of(app)
        assert all(title in shown for title in ("Distance", "Hinge", "PureSVD"))
    assert "PureSVD (pinned) can tell nothing" in shown
    assert "Distance, 2 epochs (pinned) can tell nothing" not in shown


def test_a_stored_run_whose_plugin_is_not_loaded_says_so(mine, visit, trained):  # noqa: F811
    load_plugins([mine])
    run = trained("distance")[-1]
    del MODELS["distance"]
    runs = visit("runs")
    runs.session_state["ticked runs"] = [run.id]
    for app in runs.run(), visit("explore", data=run.plan.dataset):
        assert "distance comes from a plug-in that is not loaded" in text_of(app)
    assert "Distance, 2 epochs" in text_of(visit("compare", data=run.plan.dataset))


def test_its_description_stays_text(ask):
    class Marked(rc.EmbeddingModel):
        """Scores a*b*c <i>as</i>
        written.

        More for the reader of the code.
        """

    def card(plan):
        from recsys_core.ui.components import network_card

        network_card(plan, "card")

    app = AppTest.from_function(card, args=(ask(Marked).plan("marked"),), default_timeout=60).run()
    assert "Scores a*b*c &lt;i&gt;as&lt;/i&gt; written." in text_of(app)
    assert "More for" not in text_of(app)
    assert not app.markdown
