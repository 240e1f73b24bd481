"""The one visit in the quick tests."""

from playwright.sync_api import expect

from tests.driving import wait_until_idle


def test_a_visit_trains_and_a_knobs_move_is_judged(visit):
    page = visit("/?data=shop&models=mf")
    wait_until_idle(page, finished=1)
    factors = page.get_by_role("textbox", name="Factors")
    factors.fill("1")
    factors.press("Enter")
    expect(page.locator(".change .outcome")).to_have_text("Worse")
    expect(page.locator(".arena-chart .line").first).to_be_attached()
