import os

import pytest

from recsys_core.store.store import Store
from tests import driving


def required(path, reason):
    if not path:
        (pytest.fail if os.environ.get("RECSYS_REQUIRE_BROWSER") else pytest.skip)(reason)
    return path


@pytest.fixture(scope="module")
def browser():
    """Closed after each file, since a thread can drive only one Playwright at a time."""
    advice = "install it, or set RECSYS_BROWSER to its path"
    required(driving.browser_path(), f"no Chromium on PATH; {advice}")
    with driving.chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with driving.Server(tmp_path_factory.mktemp("app") / "home", "--workers", 2) as started:
        yield started
    assert "Traceback" not in started.log.read_text()


@pytest.fixture
def visit(browser, server):
    """Opens a link as a new visitor. No page may raise, or ask another host for anything."""
    pages = []

    def open_link(link="/", **context):
        url = link if "://" in link else server.url + link
        pages.append(driving.open_page(browser, url, **context))
        return pages[-1]

    yield open_link
    store = Store(server.home)
    store.stop(run.id for run in store.all_runs())  # or an endless one would hold up later tests
    for page in pages:
        assert page.faults == []
        assert page.get_by_test_id("stException").count() == 0
        page.close()
