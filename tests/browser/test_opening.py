"""The first screen, as a room sees it."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from recsys_core.ui.setup import opening_link
from tests.driving import chart, choose, go_to, press, settle, wait_until_idle

pytestmark = pytest.mark.slow
LAPTOP, SMALL, PHONE = (
    {"width": w, "height": h} for w, h in [(1280, 720), (1024, 768), (390, 844)]
)
QUICK = "/?data=toy&models=mf,mlp,neumf,nfm&epochs=1"
CUT_OFF = "inputs => inputs.filter(i => i.scrollWidth > i.clientWidth).map(i => i.value)"


def loop_of(page):
    parts = ["h1", ".change", ".knobs", ".key", ".one-user"]
    return [*map(page.locator, parts), chart(page, "loss"), chart(page, "score")]


def type_in(page, knob, text):
    page.get_by_role("textbox", name=knob).fill(text)
    page.keyboard.press("Enter")
    settle(page)


def test_a_first_visit_races_by_itself_and_the_loop_fits_on_one_screen(visit):
    page = visit(viewport=LAPTOP)
    wait_until_idle(page, finished=3)
    expect(page.locator("h1")).to_contain_text("the films that a viewer watches next")
    expect(page.locator(".change")).to_contain_text(
        re.compile(r"MF is ahead:\s+for \d\d% of viewers")
    )
    expect(page.locator(".leaderboard .name").first).to_have_text("MF")
    expect(page.locator(".one-user li")).to_have_count(10)
    expect(page.locator(".one-user .had")).to_contain_text("Watched")
    expect(page.get_by_text("GroupLens")).to_be_attached()
    expect(page.locator("[data-action=train]")).not_to_have_class("primary")
    for moved in False, True:
        if moved:
            press(page, "crowded buckets")
            expect(page.locator(".change .outcome")).to_have_text("Worse")
            expect(page.locator(".one-user")).to_contain_text("new")
        for size in SMALL, LAPTOP:
            page.set_viewport_size(size)
            for part in loop_of(page):
                expect(part).to_be_in_viewport(ratio=0.99)
            assert page.locator("h1").bounding_box()["y"] >= 55  # and not under the navigation
    press(page, "About Bucket size")
    expect(page.locator("#more-bucket_size")).to_contain_text("Forrest Gump (1994) + ")
    page.keyboard.press("Escape")
    press(page, "the opening race")
    expect(page.locator(".change")).to_contain_text("MF is ahead")

    go_to(page, "Explore")
    figure = chart(page, "terms").locator(".waterfalllayer text").first
    expect(figure).to_be_visible()
    page.emulate_media(color_scheme="dark")  # after the chart was drawn
    expect(figure).to_have_css("fill", re.compile(r"rgb\(2\d\d, 2\d\d, 2\d\d\)"))
    page.locator(".list summary").click()
    expect(page.locator(".list").first.locator("li").nth(10)).to_be_visible()
    page.get_by_role("radio", name="Try it yourself").click()
    for title in ("Toy Story (1995)", "Lion King, The (1994)", "Finding Nemo (2003)"):
        choose(page, "What do you like?", title)
    expect(page.locator(".list").first).to_contain_text(re.compile("Shrek|Aladdin|Monsters"))
    press(page, "Filter the lists")
    choose(page, re.compile("^genres"), "Animation")  # and not the cap on them
    expect(page.get_by_text("Filtered: genres is Animation.")).to_be_visible()
    expect(page.locator(".list").first.locator("li")).to_have_count(10)

    go_to(page, "Compare")
    choose(page, "Data", "toy")
    page.wait_for_url(re.compile(r"\?data=toy&view=try$"))


def test_the_opening_fits_on_one_screen_with_the_shops_longer_words(visit):
    page = visit(f"/?{urlencode(opening_link() | {'data': 'shop'})}", viewport=LAPTOP)
    wait_until_idle(page, finished=3)
    expect(page.locator("h1")).to_contain_text("the products that a customer buys next")
    expect(page.locator(".change")).to_contain_text(re.compile(r"is ahead:\s+for \d\d% of custom"))
    for size in LAPTOP, SMALL:
        page.set_viewport_size(size)
        for part in loop_of(page):
            expect(part).to_be_in_viewport(ratio=0.99)


def test_a_knobs_error_goes_once_it_is_mended_and_its_axis_can_be_typed(visit):
    page = visit(f"{QUICK}&live=off&factors=-3")
    expect(page.get_by_text("factors must be a whole number")).to_be_visible()
    type_in(page, "Factors", "4")
    expect(page.get_by_text("must be a whole number")).to_have_count(0)
    type_in(page, "Bucket size", "lots")
    expect(page.locator("[data-knob=bucket_size]").get_by_role("alert")).to_contain_text("lots")
    type_in(page, "Bucket size", "1k")
    expect(page.get_by_role("textbox", name="Bucket size")).to_have_value("1,000")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.locator("[data-action=train]")).to_have_class("primary")


def test_values_and_buttons_stay_in_view_at_every_width(visit):
    page = visit(f"{QUICK}&learning_rate=0.00003&bucket_size=1000000")
    wait_until_idle(page, finished=4)
    expect(page.get_by_role("textbox", name="Layers")).to_have_value("auto")
    expect(page.locator("[data-knob=layers]")).to_contain_text("MLP 64-32, NeuMF 32-16, NFM 64.")
    type_in(page, "Layers", "128-64-32")
    for size in LAPTOP, SMALL, PHONE:
        page.set_viewport_size(size)
        page.wait_for_timeout(700)
        assert page.locator(".knob input[type=text]").evaluate_all(CUT_OFF) == []
        buttons = page.get_by_role("button", name=re.compile("^(Stop|Pin)$"))
        rights = buttons.evaluate_all("all => all.map(each => each.getBoundingClientRect().right)")
        assert len(rights) > 4 and max(rights) <= size["width"]
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
