"""The link, the controls and the charts agree, however late the server hears of a click."""

import re
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

import pytest
from playwright.sync_api import expect

import recsys_core as rc
from recsys_core.store.store import Store
from tests.browser.test_compare import link_of, move
from tests.driving import button, choose, go_to, press, settle, wait_until_idle
from tests.readers.samples import csv, ratings

pytestmark = pytest.mark.slow
LAG_MS = 500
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
    page = visit("/?data=toy&task=rating&models=mf,gmf&epochs=2&factors=4&seed=11")
    wait_until_idle(page, finished=2)
    visited, first = [], steps(page)

    def note(finished=None):
        page.wait_for_url(lambda url: url not in visited)
        wait_until_idle(page, finished) if finished else settle(page)
        visited.append(page.url)
        assert steps(page) - first == len(visited) - 1

    note()
    move(page, "factors", 16, finished=4)
    note()
    page.get_by_role("radio", name="Likes").click()
    note(finished=2)
    page.get_by_test_id("stSidebar").get_by_role("button", name="GMF", exact=True).click()
    note(finished=1)
    page.get_by_text("Split and scoring").click()
    page.get_by_role("spinbutton", name="Split seed").fill("3")
    page.keyboard.press("Enter")
    note(finished=1)
    go_to(page, "Data")
    note()
    choose(page, "Data", "shop")
    note()
    button(page, "Train on it").click()
    note(finished=1)

    store = Store(server.home)
    trained = {run.id for run in store.all_runs()}
    for go, urls in (page.go_back, visited[-2::-1]), (page.go_forward, visited[1:]):
        for url in urls:
            go()
            settle(page)
            likes = page.get_by_role("radio", name="Likes")
            expect(likes).to_be_checked(checked="task=like" in url)
            now, then = urlsplit(page.url), urlsplit(url)
            assert (now.path, link_of(page)) == (then.path, dict(parse_qsl(then.query)))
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
    for _ in range(12):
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
        listed.filter(has_text=re.compile(f"^{title} ·")).locator("input").dispatch_event("click")
    page.wait_for_timeout(LAG_MS / 2)  # so that the closing leaves before the answer has come
    page.keyboard.press("Escape")
    rest(page)
    assert link_of(page)["models"] == "mf,gmf,mlp"


def on_knobs(page):
    return page.locator("tr[data-role=now] .name")


def test_finalists_are_pinned_once_and_each_is_one_click_from_the_knobs(visit):
    link = "/?data=toy&task=rating&models=mf&epochs=1&seed=14&live=off&seconds=8"
    page, pinned = visit(link), "tr[data-role=pinned]"
    wait_until_idle(page, finished=1)
    page.locator('[data-action="auto start"]').click()
    expect(page.locator(".auto[data-done=true]")).to_be_visible()
    settle(page)
    finalists = link_of(page)["pinned"].split(",")
    best = page.get_by_role("button", name="the best on validation, on the knobs")
    for control in best, button(page, "Put on the knobs"):
        run = control.get_attribute("data-action").split()[1]
        control.click()
        expect(page.locator(f'tr[data-role=now] [data-action="unpin {run}"]')).to_be_visible()
        if control is best:  # the headline is about whichever run on the charts is ahead
            title = on_knobs(page).inner_text().split(",")[0]
            expect(page.locator(".change")).to_contain_text(title)
        page.go_back()
        expect(on_knobs(page)).to_have_text("MF, 1 epoch")

    page.locator(f'[data-action="unpin {finalists[0]}"]').click()
    expect(page.locator(pinned)).to_have_count(len(finalists) - 1)
    for url, count in (page.url, len(finalists) - 1), (urljoin(page.url, link), 0):
        page.goto(url)
        expect(button(page, "Pin the finalists")).to_be_visible()
        wait_until_idle(page, finished=count + 1)


def test_the_best_of_a_tuning_arrives_on_the_knobs_in_one_step(visit):
    tuning = "mode=tune&sweep_models=mf,gmf&budget=1"
    page = visit(f"/sweep?data=toy&task=rating&models=mlp&epochs=2&live=off&{tuning}")
    press(page, "Tune")
    expect(page.get_by_text("raise the seconds to go on")).to_be_visible()
    expect(button(page, "Tune")).to_be_disabled()
    settle(page)
    press(page, "Send the best to Compare")
    wait_until_idle(page, finished=2)
    expect(page.locator(".leaderboard tbody tr").first).to_have_attribute("data-role", "now")
    expect(page.locator(".change")).to_contain_text(on_knobs(page).inner_text().split(",")[0])
    page.go_back()
    expect(button(page, "Send the best to Compare")).to_be_visible()


def test_undo_brings_back_the_whole_set_up_and_another_tab_hears_of_it(visit, server, tmp_path):
    (tmp_path / "mine.csv").write_text(csv(ratings().assign(age=lambda rows: rows.index % 3)))
    data = rc.load(tmp_path / "mine.csv", context_columns="age")
    key = Store(server.home).datasets.add(data).key
    chosen = {"task": "like", "features": "context.age", "filter": '{"without": ["1"]}'}
    link = f"/data?data={key}&models=fm&live=off&{urlencode(chosen)}"
    page, other = visit(link), visit(link)
    for tab in page, other:
        expect(tab.get_by_text("In use: mine.csv")).to_be_visible()
    was = link_of(page)
    assert chosen.items() <= was.items()
    press(page, "Delete this data")
    press(page, "Move to the bin")
    expect(button(page, "Undo")).to_be_visible()
    go_to(other, "Learn")
    expect(other.get_by_text("mine.csv has been deleted elsewhere")).to_be_visible()

    press(page, "Undo")
    expect(other.get_by_text("mine.csv is here now")).to_be_visible()
    press(other, "Go back to it")
    for tab in page, other:
        tab.wait_for_url(re.compile(key))
        assert link_of(tab) == was
        expect(tab.get_by_text(re.compile("[Dd]eleted|here now"))).to_have_count(0)


def test_a_search_with_an_untrained_line_up_has_the_headline_and_the_list(visit):
    page = visit("/?data=toy&task=rating&models=wide-deep&epochs=1&seed=15&seconds=5")
    wait_until_idle(page, finished=1)
    page.goto(page.url.replace("seed=15", "seed=16") + "&live=off")
    page.locator('[data-action="auto start"]').click()
    expect(page.locator(".change")).to_contain_text("is being tried")
    expect(page.locator(".auto[data-done=true]")).to_be_visible()
    expect(page.locator(".change")).to_contain_text("Press Train to add Wide & Deep.")
    expect(page.locator(".one-user li").first).to_be_visible()
