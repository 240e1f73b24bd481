"""A shop's analyst: the two questions, what they are worth, and the printed brief."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

import recsys_core as rc
from recsys_core.charts.report import render_report
from recsys_core.store.store import Store
from tests.driving import press, settle, wait_until_idle
from tests.evaluation.orders import shop_log
from tests.evaluation.test_worth import as_predictions, drawn_lists

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]
LOG = shop_log(users=600, orders=6000)
COME_BACK, DISCOVER = "what customers come back for", "what customers would discover"


def test_one_control_switches_the_question_and_the_verdict_follows(visit, server):
    key = Store(server.home).datasets.add(rc.load(LOG)).key
    page = visit(
        f"/?data={key}&models=item-knn&live=off&metric=value@10",
        viewport={"width": 1280, "height": 720},
    )
    press(page, "Train")
    wait_until_idle(page, finished=1)
    verdict = page.locator(".st-key-verdict")
    expect(verdict).to_contain_text(f"This answers {COME_BACK}")
    expect(page.get_by_text("Repeat items", exact=True)).to_have_count(0)

    page.get_by_text("What they would discover", exact=True).click()
    expect(verdict).to_contain_text(f"This answers {DISCOVER}")
    expect(page.locator("h1")).to_contain_text("discovers next")
    expect(page.locator(".st-key-score")).to_contain_text("Value@10")
    page.go_back()
    expect(verdict).to_contain_text(f"This answers {COME_BACK}")
    page.go_forward()
    expect(verdict).to_contain_text(f"This answers {DISCOVER}")

    page.get_by_text("What is it worth, and how would we know for sure?").click()
    expect(page.locator(".st-key-worth")).to_contain_text("Value anticipated")
    expect(page.get_by_text(rc.ab_test_size(LOG).text)).to_be_visible()
    page.get_by_role("spinbutton", name="Lift to see").fill("25")
    page.keyboard.press("Enter")
    settle(page)
    page.get_by_text("in value", exact=True).click()
    expect(page.get_by_text(rc.ab_test_size(LOG, 0.25, "value").text)).to_be_visible()
    page.reload()
    expect(verdict).to_contain_text(f"This answers {DISCOVER}")


def test_a_log_with_prices_and_no_times_has_its_worth_and_says_why_no_test_size(visit, server):
    key = Store(server.home).datasets.add(rc.load(LOG.drop(columns="time"))).key
    page = visit(f"/?data={key}&models=item-knn&live=off")
    press(page, "Train")
    wait_until_idle(page, finished=1)
    page.get_by_text("What is it worth, and how would we know for sure?").click()
    expect(page.locator(".st-key-worth")).to_contain_text("Value anticipated")
    expect(page.get_by_text("that needs a time column")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.get_by_role("spinbutton", name="Lift to see")).to_have_count(0)


def test_the_fullest_brief_prints_on_one_sheet(visit, tmp_path):
    fees = [LOG[::7].assign(item=name) for name in ("Postage", "Bank charges", "Discount")]
    log = pd.concat([LOG, *fees], ignore_index=True)
    log["title"] = log["item"].str.replace(r"^P(?=\d)", "Mug ", regex=True)
    log.loc[log.time.idxmax(), "quantity"] = 100_000
    log = log.assign(price=log.price.mask(log.index % 20 == 1), event="purchase")
    log.to_csv(path := tmp_path / f"{'orders of the northern region ' * 3}.csv", index=False)
    mine = {
        f"{'the system that is live ' * 3}{n}": as_predictions(drawn_lists(n, log))
        for n in range(5)
    }
    result = rc.compare(path, ["item-knn", "ease", "rp3beta"], predictions=mine)
    (tmp_path / "report.html").write_text(render_report(result._board), "utf-8")
    page = visit((tmp_path / "report.html").as_uri(), offline=True)
    expect(page.locator(".brief .bar")).to_have_count(6)
    expect(page.locator(".brief")).to_contain_text("look like no product")

    def sheets():
        return len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True)))

    page.evaluate("document.querySelectorAll('.details ~ *').forEach((each) => each.remove())")
    assert sheets() == 2  # the brief, and the heading that follows it
    page.evaluate("document.querySelector('.details').remove()")
    assert sheets() == 1
