"""The lines that Explore shows for the service, run against a real one."""

import json
import shlex
import shutil
import subprocess

import pandas as pd
import pytest

from recsys_core.cli.arguments import build_parser
from recsys_core.experiments.reproduce import SERVICE, list_request
from recsys_core.experiments.request import Request
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.readers.loading import load
from recsys_core.serving.filters import Filter
from tests.clicks.tables import clicks
from tests.service_process import Service
from tests.ui.test_pages import link, text_of, trained, visit  # noqa: F401

# ruff: noqa: F811
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")]


def answer_to(app, model, folder):
    """Each line is run as it is shown, but on a free port."""
    command, request = (block.value for block in app.code[-2:])
    options = build_parser().parse_args(shlex.split(command)[1:])
    assert f"http://{options.host}:{options.port}" == SERVICE and SERVICE in request
    model.save(folder / options.model)
    with Service(options.model, cwd=folder) as service:
        line = request.replace(SERVICE, f"--noproxy '*' {service.url}")
        return json.loads(subprocess.check_output(line, shell=True, cwd=folder))


def test_the_curl_line_gets_the_list_that_the_page_shows(visit, trained, store, tmp_path):
    (*_, run) = trained("mf", task="ranking")
    wanted = {"at_most": {"category": 2}, "without": ["P1"], "where": {"price": ["0..1,000"]}}
    page = {"data": run.plan.dataset, "task": "ranking", "models": "mf", "run": run.id}
    page |= {"view": "use", "version": "tested", "user": "C7", "exclude": "nothing"}
    app, model = visit("explore", filter=json.dumps(wanted), **page), recommender_of(store, run)
    items = pd.DataFrame(answer_to(app, model, tmp_path)["items"])
    assert (
        items["item"].tolist()
        == model.recommend("C7", exclude="nothing", **wanted)["item"].tolist()
    )
    assert items["item"].tolist() != model.recommend("C7")["item"].tolist()
    shown = text_of(app)
    places = [shown.index(f">{item}<") for item in items["item"]]
    assert len(places) == 10 and places == sorted(places)


def test_the_curl_line_of_a_click_model_gets_its_rows_score(visit, pool, store, tmp_path):
    data = store.datasets.add(load(clicks(600)))
    (run,) = pool.complete(Request.of(data, {"models": "fm", "epochs": 2}).plans())
    page = {"data": run.plan.dataset, "models": "fm", "run": run.id}
    app, model = visit("explore", view="use", version="tested", **page), recommender_of(store, run)
    answer = answer_to(app, model, tmp_path)
    rows = pd.DataFrame(json.loads(shlex.split(app.code[-1].value)[-1])["rows"])
    assert rows.notna().all(axis=None) and not answer["warnings"]
    assert answer["rows"][0]["score"] == pytest.approx(model.predict(rows)["score"][0])


def test_a_shell_passes_any_id_on_as_it_is():
    user, item = "O'Neil $HOME `date` \\ é", '12" pan; a,b\n!'
    line = list_request(user, "seen", Filter(without=[item])).replace("curl", "printf '%s\\n'", 1)
    body = subprocess.check_output(line, shell=True).splitlines()[-1]
    assert json.loads(body) == {"user": user, "exclude": "seen", "without": [item]}


def test_similar_items_say_when_item_knn_answers(visit, trained):
    key = trained("popular,mf", task="ranking")[0].plan.dataset
    shown = text_of(visit("explore", data=key, task="ranking", models="popular,mf", view="items"))
    assert "Item kNN inside Popularity" in shown and "so item kNN answers" in shown
    assert "Item kNN inside MF" not in shown
