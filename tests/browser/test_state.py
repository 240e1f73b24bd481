"""The link, the controls and the charts agree, however late the server hears of a click."""

import re

import pytest
from playwright.sync_api import expect

from recsys_core.store.store import Store
from tests.browser.test_compare import link_of, move
from tests.driving import choose, go_to, settle, wait_until_idle

pytestmark = pytest.mark.slow
LAG_MS = 300
SLOW_LINE = f"""() => {{
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (data) {{
    const copy = data.slice();
    setTimeout(() => send.call(this, copy), {LAG_MS});
  }};
}}"""


def rest(page):
    """For long enough that a message which crossed another would have had its effect."""
    page.wait_for_timeout(3 * LAG_MS)
    settle(page)


def steps(page):
    return page.evaluate("history.length")


def test_back_and_forward_retrace_each_kind_of_step_and_train_nothing_new(visit, server):
    page = visit("/?data=toy&task=rating&models=mf&epochs=2&factors=4&seed=11")
    wait_until_idle(page, finished=1)
    visited, first = [], steps(page)

    def note(finished=None):
        page.wait_for_url(lambda url: url not in visited)
        wait_until_idle(page, finished) if finished else settle(page)
        visited.append(page.url)
        assert steps(page) - first == len(visited) - 1

    note()
    move(page, "factors", 16, finished=2)
    note()
    page.get_by_role("radio", name="Likes").click()
    note(finished=1)
    page.get_by_role("button", name="GMF", exact=True).click()
    note(finished=2)
    page.get_by_text("Split and scoring").click()
    page.get_by_role("spinbutton", name="Split seed").fill("3")
    page.keyboard.press("Enter")
    note(finished=2)
    go_to(page, "Data")
    note()
    choose(page, "Data", "shop")
    note()

    store = Store(server.home)
    trained = {run.id for run in store.all_runs()}
    for go, urls in (page.go_back, visited[-2::-1]), (page.go_forward, visited[1:]):
        for url in urls:
            go()
            settle(page)
            likes = page.get_by_role("radio", name="Likes")
            expect(likes).to_be_checked(checked="task=like" in url)
            assert page.url == url
    assert {run.id for run in store.all_runs()} == trained


def test_back_holds_while_the_page_is_refreshing(visit):
    endless = "epochs=10000&patience=0&batch_size=32"
    page = visit(f"/?data=toy&task=rating&models=mf&{endless}&seed=12")
    expect(page.locator("tr[data-status=running]")).to_have_count(1)
    page.evaluate(SLOW_LINE)
    page.get_by_role("radio", name="Likes").click()
    page.wait_for_url(re.compile("task=like"))
    rest(page)
    count = steps(page)
    page.go_back()
    for _ in range(20):
        page.wait_for_timeout(LAG_MS / 2)
        assert link_of(page)["task"] == "rating"
    expect(page.get_by_role("radio", name="Likes")).not_to_be_checked()
    page.go_forward()
    expect(page.get_by_role("radio", name="Likes")).to_be_checked()
    assert steps(page) == count


def test_models_that_are_ticked_stay_though_the_list_is_closed_at_once(visit):
    page = visit("/?data=toy&task=rating&models=mf&epochs=1&live=off&seed=13")
    wait_until_idle(page, finished=1)
    page.get_by_role("button", name="models, by family").click()
    listed = page.get_by_test_id("stPopoverBody").locator("label")
    expect(listed.filter(has_text=re.compile("^NFM ·"))).to_be_visible()
    settle(page)
    page.evaluate(SLOW_LINE)
    for title in "GMF", "MLP":
        listed.filter(has_text=re.compile(f"^{title} ·")).dispatch_event("click")
    page.keyboard.press("Escape")
    page.wait_for_url(re.compile("mlp"))
    rest(page)
    assert link_of(page)["models"] == "mf,gmf,mlp"
