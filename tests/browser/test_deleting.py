"""Double clicks and stale tabs. Each test has a store of its own to lose things from."""

import shutil

import pytest
from playwright.sync_api import expect

import recsys_core as rc
from recsys_core.store.selections import Selection
from recsys_core.store.store import Store
from tests.browser.test_own_data import upload
from tests.driving import Server, button, go_to, press, settle, wait_for

pytestmark = pytest.mark.slow
ROWS = "user,item,rating\n" + "".join(f"u{n % 23},i{n % 17},{1 + n % 5}\n" for n in range(300))


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("deleting") / "home", "--workers", 1) as started:
        yield started
    assert "Traceback" not in started.log.read_text()


@pytest.fixture
def store(server, monkeypatch, tmp_path):
    """Three runs on an upload, and one on the default data."""
    monkeypatch.setenv("RECSYS_HOME", str(server.home))
    store = Store()
    store.bin.delete_runs(run.id for run in store.all_runs())
    shutil.rmtree(store.bin.folder, ignore_errors=True)
    (tmp_path / "mine.csv").write_text(ROWS)
    store.key = rc.load(tmp_path / "mine.csv").summary.key
    rc.sweep(tmp_path / "mine.csv", "mf", {"factors": [2, 3, 4]}, epochs=1)
    store.other = rc.sweep("movielens-small", "mf", {"factors": [2]}, epochs=1)["id"][0]
    return store


@pytest.fixture
def tab(visit, server, store):
    """Opens a link as a returning visitor, for whom nothing starts by itself."""
    Selection(store, "ann").remember({})
    cookie = {"name": "arena_browser", "value": "ann", "domain": "127.0.0.1", "path": "/"}

    def open_tab(link):
        page = visit(link, storage_state={"cookies": [cookie | {"expires": -1}]})
        expect(button(page, "Table" if "runs" in link else "Delete this data")).to_be_visible()
        settle(page)
        return page

    return open_tab


def labels(store):
    return sorted(run.label for run in store.all_runs())


def tick(page, run):
    page.locator(f"input[value='{run}']").check()
    settle(page)


def test_a_double_click_deletes_the_named_data_set_alone_and_undo_restores_it(tab, store):
    before, page = labels(store), tab(f"/data?data={store.key}")
    press(page, "Delete this data")
    expect(page.get_by_text("Delete the data set mine.csv and its 3 runs")).to_be_visible()
    button(page, "Move to the bin").dblclick(delay=60)
    expect(page.get_by_text("In use: movielens-small")).to_be_visible()
    settle(page)
    assert [run.id for run in store.all_runs()] == [store.other]
    assert len(store.bin.entries()) == 1

    button(page, "Undo").dblclick(delay=60)
    expect(page.get_by_text("In use: mine.csv")).to_be_visible()
    assert labels(store) == before
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_stale_tab_deletes_nothing(tab, store):
    first, second = (tab(f"/data?data={store.key}") for _ in range(2))
    for page in first, second:
        press(page, "Delete this data")
    press(first, "Move to the bin")
    wait_for(store.bin.entries)
    press(second, "Move to the bin")
    expect(second.get_by_text("mine.csv and its 3 runs had gone already")).to_be_visible()
    assert [run.id for run in store.all_runs()] == [store.other]


def test_the_ticked_run_goes_after_sorting_and_renaming(tab, store):
    page = tab("/runs")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("th[aria-sort=ascending]")).to_have_text("Run")
    chosen = page.locator(".runs tbody tr").first.get_attribute("data-id")
    others = {run.id for run in store.all_runs()} - {chosen}
    tick(page, chosen)
    page.get_by_label("Name", exact=True).fill("Zebra")
    press(page, "Save")
    expect(page.locator(".runs .name").last).to_have_text("Zebra")
    expect(page.locator(".runs input:checked")).to_have_value(chosen)
    press(page, "Delete")
    expect(page.get_by_text(f"Delete the run Zebra ({chosen[:6]})")).to_be_visible()
    button(page, "Move to the bin").dblclick(delay=60)
    expect(page.locator(".runs tbody tr")).to_have_count(3)
    assert {run.id for run in store.all_runs()} == others

    page.reload()
    page.get_by_text("Bin", exact=True).click()
    press(page, "Restore")
    expect(page.locator(".runs .name").filter(has_text="Zebra")).to_be_visible()


def test_stale_tabs_on_runs_neither_overwrite_nor_delete_what_they_did_not_show(tab, store):
    first, second = tab("/runs"), tab("/runs")
    for page, field, text in (first, "Note", "Keep this"), (second, "Name", "Mine"):
        tick(page, store.other)
        page.get_by_label(field, exact=True).fill(text)
    press(first, "Save")
    press(second, "Save")
    wait_for(lambda: store.find(store.other).name == "Mine")
    assert store.find(store.other).note == "Keep this"

    press(second, "Delete")
    store.bin.delete_runs([store.other])
    press(second, "Move to the bin")
    expect(second.get_by_text("had gone already")).to_be_visible()
    assert len(store.all_runs()) == 3

    second.get_by_text("Bin", exact=True).click()
    press(second, "Empty the bin")
    later = store.bin.delete_runs([store.all_runs()[0].id])
    button(second, "Delete for good").dblclick(delay=60)
    wait_for(lambda: later in store.bin.entries() and len(store.bin.entries()) == 1)
    settle(second)
    assert store.bin.entries() == [later]


def test_the_same_rows_under_another_name_keep_their_name(tab, store):
    page = tab("/data?data=toy")
    upload(page, "copy.csv", ROWS.encode())
    press(page, "Use this data")
    expect(page.get_by_text("The same rows are stored already, as mine.csv")).to_be_visible()
    expect(page.get_by_text("In use: mine.csv")).to_be_visible()
    go_to(page, "Runs")
    expect(page.locator(".runs tbody tr").filter(has_text="mine.csv")).to_have_count(3)
