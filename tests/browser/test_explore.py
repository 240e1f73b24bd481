"""Explore on a shop whose newest products only the test rows or the item table have."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import recsys_core as rc
from tests.browser.test_own_data import downloaded
from tests.clicks.tables import clicks
from tests.driving import choose, go_to, press, settle

pytestmark = pytest.mark.slow
PRICES = np.arange(44) * 75.5
ITEMS = pd.DataFrame({"item": range(44), "title": [f"Product {n}" for n in range(44)]})
ITEMS = ITEMS.assign(shelf=["Old", "Older"] * 21 + ["Unsold"] * 2, price=PRICES)


@pytest.fixture
def home(server, monkeypatch):
    """The server's store, so that the runs are there before the visit."""
    monkeypatch.setenv("RECSYS_HOME", str(server.home))


@pytest.fixture
def shop(home):
    users, items = np.divmod(np.random.default_rng(0).permutation(60 * 40)[:900], 40)
    items[-2:] = 40, 41
    rows = pd.DataFrame({"user": users, "item": items})
    data = rc.load(rows.assign(time=pd.date_range("2024", periods=900, freq="h")), items=ITEMS)
    options = {"task": "ranking", "split": "time", "features": "all", "epochs": 1}
    rc.compare(data, ["fm", "ease"], **options)
    link = "&".join(f"{name}={value}" for name, value in options.items())
    return f"/explore?data={data.summary.key}&models=fm,ease&live=off&{link}"


def view(page, name):
    page.get_by_text(name, exact=True).click()
    settle(page)


def close_filter(page):
    """Wait for the server's answer, or it may come after the next click and undo that."""
    page.get_by_text("Filtered:").click()
    settle(page)


def test_every_product_and_category_can_be_picked_and_a_range_keeps_its_commas(visit, shop):
    page = visit(shop)
    press(page, "Filter the lists")
    choose(page, re.compile("^shelf"), "Unsold")
    titles = page.locator(".list", has_text="FM").locator(".title")
    expect(titles).to_have_count(2)
    assert sorted(titles.all_inner_texts()) == ["Product 42", "Product 43"]
    expect(page.get_by_role("alert")).to_contain_text("have no items 'Product 42', 'Product 43'")

    page = visit(shop)
    for product in "Product 41", "Product 43":
        press(page, "Filter the lists")
        choose(page, "Without these items", product)
        close_filter(page)
    press(page, "Filter the lists")
    page.get_by_role("textbox", name="price").fill("1,000..2,000")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Product 41, Product 43; price is 1,000..2,000")).to_be_visible()
    settle(page)
    listed = page.locator(".list", has_text="FM").locator(".title").all_inner_texts()
    assert listed and all(1000 <= PRICES[int(title.split()[1])] <= 2000 for title in listed)

    close_filter(page)
    press(page, "Clear the filter")
    press(page, "Filter the lists")
    expect(page.get_by_role("textbox", name="price")).to_be_empty()
    page.keyboard.press("Escape")
    view(page, "Try it yourself")
    expect(page.get_by_text("Filtered:")).to_have_count(0)
    choose(page, "What do you like?", "Product 43")
    expect(page.get_by_role("alert")).to_contain_text("have no item 'Product 43'")
    view(page, "Similar items")
    choose(page, "Items like", "Product 41")
    view(page, "One user")
    view(page, "Similar items")
    expect(page.get_by_text("EASE had no training rows of Product 41")).to_be_visible()


def test_use_it_keeps_its_run_through_other_views_pages_and_a_reload(visit, shop):
    page = visit(f"{shop}&view=use")
    box = page.get_by_test_id("stMain").get_by_role("combobox", name="Run")
    wanted = "FM" if box.input_value().startswith("EASE") else "EASE"
    box.click()
    page.get_by_role("option").filter(has_text=wanted).click()
    settle(page)
    view(page, "As it was tested")
    view(page, "One user")
    go_to(page, "Runs")
    go_to(page, "Explore")
    page.reload()
    view(page, "Use it")
    model = rc.load_model(downloaded(page, "Model").path())
    assert (model._trained.key, model.refit_of) == (wanted.lower(), None)


def test_the_baseline_can_score_a_click_table(visit, home):
    data = rc.load(clicks(600))
    rc.compare(data, ["fm"], epochs=1)
    page = visit(f"/explore?data={data.summary.key}&task=like&models=fm&epochs=1&live=off")
    page.get_by_test_id("stMain").get_by_role("combobox", name="Run").click()
    page.get_by_role("option").filter(has_text="Logistic").click()
    settle(page)
    view(page, "As it was tested")
    rows = clicks(20, seed=1).to_csv(index=False).encode()
    upload = {"name": "new.csv", "mimeType": "text/csv", "buffer": rows}
    page.locator("input[type=file]").set_input_files(upload)
    expect(page.get_by_test_id("stDataFrame")).to_be_visible()  # which moves the button down
    press(page, "All 20 rows")
    assert downloaded(page, "CSV").suggested_filename.startswith("logistic")


def test_a_cap_holds_for_lists_and_downloads_shows_its_cost_and_is_in_the_link(visit, shop):
    def shelves(titles):
        return sorted(ITEMS.set_index("title")["shelf"][titles])

    page = visit(shop)
    titles = page.locator(".list", has_text="EASE").locator(".title")
    press(page, "Filter the lists")
    choose(page, "Cap on items per shelf", "2")
    expect(page.get_by_text("With this cap, for")).to_contain_text("NDCG@10")
    page.reload()
    expect(titles).to_have_count(4)
    assert shelves(titles.all_inner_texts()) == ["Old", "Old", "Older", "Older"]
    expect(page.get_by_role("alert")).to_contain_text("fewer than 10 items")
    view(page, "Similar items")
    expect(titles).to_have_count(4)
    view(page, "Use it")
    view(page, "As it was tested")
    press(page, "Top ten for all")
    lists = pd.read_csv(downloaded(page, "CSV").path()).merge(ITEMS, on="item")
    assert lists.groupby(["user", "shelf"]).size().max() == 2
    press(page, "Clear the filter")
    expect(page.get_by_text("With this cap, for")).to_have_count(0)
    page.go_back()
    expect(page.get_by_text("With this cap, for")).to_be_visible()
