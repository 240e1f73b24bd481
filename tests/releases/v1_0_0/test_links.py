"""Links that were copied from 1.0.0 still lead to what they showed."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection
from statistics import fmean
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from playwright.sync_api import Error as BrowserError

from tests import driving
from tests.releases.v1_0_0.frozen import COMPARISONS, EXPECTED, RUNS, SAMPLES, SPLIT, run_of, typed

pytestmark = pytest.mark.slow
# fmt: off
PARAMETERS = {
    "task", "threshold", "split", "split_seed", "cutoff", "k", "sampled", "models", "seeds",
    "device", "factors", "layers", "learning_rate", "bucket_size", "features", "epochs",
    "batch_size", "l2", "dropout", "activation", "batch_norm", "optimizer", "loss", "negatives",
    "ridge", "patience", "pretrain", "seed", "data", "x", "live", "present", "view", "user", "mode",
    "sweep_models", "vary", "values", "against", "against_values", "budget", "lesson", "own_data",
}
# fmt: on
LESSONS = {
    "overfitting": "Do more factors make a better model?",
    "toy-ncf": "The loss went down. Did the model learn anything?",
    "dot-product": "Does a learned similarity beat a dot product?",
    "nfm-is-fm": "What do NFM's layers add to a factorization machine?",
    "buckets": "Which matters more, factors or hash buckets?",
    "why-nfm-lost": "Why did a published NFM lose to a plain FM?",
    "cold-start": "What happens to users and items with few or no ratings?",
}
REFUSAL = "The default is used instead"
# A table may draw only the cells that are on the screen.
SCREEN = {"width": 2400, "height": 1400}


def figure(*runs):
    """The first test metric, over the seeds."""
    return f"{fmean(next(iter(RUNS[run]['test'].values())) for run in runs):.4f}"


def set_up(comparison=None, **more):
    call = COMPARISONS[comparison]["call"] if comparison else SPLIT
    return {"data": EXPECTED["data"], "device": "cpu"} | call | more


MF, EASE = run_of("rating", "mf")["id"], run_of("ranking settings", "ease")["id"]
FIRST_TITLE = EXPECTED["results"][MF]["list"][0][1]
# By name: the route, the parameters, and text that the page has to show.
LINKS = {
    "compare": (
        "/",
        set_up("rating", x="seconds"),
        ["The favourite", *map(figure, COMPARISONS["rating"]["ids"])],
    ),
    "compare with every setting": (
        "/",
        set_up("every setting", live=True),
        [figure(*COMPARISONS["every setting"]["ids"])],
    ),
    "compare rankings": ("/", set_up("ranking settings", x="epoch"), ["EASE"]),
    "present": ("/", set_up("rating", present=True), ["The favourite"]),
    "built-in data": ("/data", {"data": "toy"}, ["toy"]),
    "uploaded data": ("/data", set_up(), ["ratings.csv", "900"]),
    "one user": (
        "/explore",
        set_up("rating", models=["mf"], view="user", user="C1"),
        ["C1", FIRST_TITLE],
    ),
    "try it yourself": ("/explore", set_up("rating", models=["mf"], view="try"), ["MF"]),
    "similar items": ("/explore", set_up("rating", models=["mf"], view="items"), ["Café №"]),
    "where each wins": ("/explore", set_up("like", models=["mf", "fm"], view="wins"), ["MF"]),
    "grid": (
        "/sweep",
        set_up(
            mode="grid",
            sweep_models=["mf"],
            epochs=2,
            vary="factors",
            values="2,3",
            against="bucket_size",
            against_values="16,off",
        ),
        [f"{EXPECTED['grid']['cells'][0]['valid_rmse']:.4f}"],
    ),
    "search": (
        "/sweep",
        set_up(mode="tune", sweep_models=["mf"], epochs=6, budget=1),
        [f"{EXPECTED['search']['best']['valid_rmse']:.4f}"],
    ),
    "runs": (
        "/runs",
        set_up(),
        [
            figure(EASE),
            *EXPECTED["names_and_notes"][EXPECTED["stopped"]["id"]],
            *EXPECTED["names_and_notes"][EXPECTED["search"]["best"]["id"]],
        ],
    ),
    **{
        f"lesson {name}": ("/learn", set_up(lesson=name, own_data=name != "toy-ncf"), [question])
        for name, question in LESSONS.items()
    },
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("released") / "home"
    shutil.unpack_archive(SAMPLES / "store.zip", home)
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("RECSYS_PASSWORD", raising=False)
        started = driving.Server(home, "--workers", 1)
    with started:
        yield started
    assert "Traceback" not in started.log.read_text()


@pytest.fixture(scope="module")
def in_browser():
    """Calls a function with a browser.

    A thread can hold only one Playwright, and other tests keep theirs open, so this has its own.
    """
    if not driving.browser_path():
        reason = "no Chromium on PATH; install it, or set RECSYS_BROWSER to its path"
        (pytest.fail if os.environ.get("RECSYS_REQUIRE_BROWSER") else pytest.skip)(reason)
    with ThreadPoolExecutor(1) as thread:
        stack = ExitStack()
        browser = thread.submit(stack.enter_context, driving.chromium()).result()
        yield lambda act, *given, **more: thread.submit(act, browser, *given, **more).result()
        thread.submit(stack.close).result()


def shows(page, text):
    """As the text of any element or the value of any field, in any frame."""
    for frame in page.frames:
        with suppress(BrowserError):  # a frame may go while it is being read
            fields = frame.locator("input, textarea").evaluate_all("all => all.map(e => e.value)")
            if text in fields or frame.get_by_text(text).count():
                return True
    return False


def wait_for_text(page, text):
    deadline = time.monotonic() + driving.PATIENCE
    while not shows(page, text):
        assert not shows(page, REFUSAL)
        assert time.monotonic() < deadline, f"{page.url} does not show {text!r}"
        page.wait_for_timeout(250)


def check_link(browser, url, route, parameters, texts, **context):
    with closing(driving.open_page(browser, url, viewport=SCREEN, **context)) as page:
        for text in texts:
            wait_for_text(page, text)
        driving.settle(page)
        assert not shows(page, REFUSAL)
        assert page.get_by_test_id("stException").count() == 0
        assert page.faults == []
        address = urlsplit(page.url)
        assert route == "/" or address.path == route
        assert dict(parse_qsl(address.query)).items() >= parameters.items()


def test_the_links_here_use_every_parameter():
    assert {name for _, parameters, _ in LINKS.values() for name in parameters} == PARAMETERS


@pytest.mark.parametrize("name", LINKS)
def test_a_link_shows_what_it_did(name, in_browser, server):
    route, values, texts = LINKS[name]
    parameters = {name: typed(value) for name, value in values.items()}
    url = f"{server.url}{route}?{urlencode(parameters)}"
    in_browser(check_link, url, route, parameters, texts)


def test_a_browser_comes_back_to_its_set_up_and_its_runs(in_browser, server):
    known = EXPECTED["browser"]
    cookie = {"name": "arena_browser", "value": known["id"], "domain": "127.0.0.1", "path": "/"}
    cookie |= {"expires": -1, "httpOnly": True, "secure": False, "sameSite": "Lax"}
    texts, state = [figure(run) for run in known["shown"]], {"cookies": [cookie], "origins": []}
    in_browser(check_link, server.url, "/", known["setup"], texts, storage_state=state)


@pytest.mark.parametrize(
    ("route", "content"), [("/_stcore/health", b"ok"), ("/plotly.min.js", b"plotly.js")]
)
def test_a_route_answers(route, content, server):
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=driving.PATIENCE)) as connection:
        connection.request("GET", route)
        response = connection.getresponse()
        assert response.status == 200
        assert content in response.read()
