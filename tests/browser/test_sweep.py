import pytest
from playwright.sync_api import expect

from recsys_core.store.store import Store
from tests.driving import button, go_to, press, wait_for

pytestmark = pytest.mark.slow
LINK = "/sweep?data=toy&task=rating&models=mf&sweep_models=mf&live=off"


def test_stop_reaches_a_cell_that_was_opened_on_compare(visit, server):
    endless = f"{LINK}&values=2,3&against=nothing&epochs=10000&batch_size=1&patience=0"
    page = visit(endless)
    press(page, "Start")
    expect(button(page, "Stop")).to_be_visible()
    page.goto(server.url + endless.replace("/sweep?", "/?factors=2&"))
    expect(page.locator("tr[data-status=running]")).to_have_count(1)
    go_to(page, "Sweep")
    press(page, "Stop")
    expect(button(page, "Continue")).to_be_visible()
    assert not any(run.active for run in Store(server.home).all_runs())


def test_tuning_holds_the_bucket_size_and_says_what_it_does_not_take(visit, server):
    page = visit(f"{LINK}&mode=tune&budget=1&seeds=3&bucket_size=7&factors=3&epochs=2")
    expect(page.get_by_role("alert")).to_contain_text("Seeds has no effect on tuning")
    expect(page.get_by_text("Held as you have set them")).to_contain_text(": 7")
    expect(page.get_by_text("whatever the knobs on Compare say: Factors")).to_be_visible()
    press(page, "Tune")
    expect(page.get_by_text("raise the seconds to go on")).to_be_visible()
    store = Store(server.home)
    assert wait_for(lambda: [r for r in store.all_runs() if r.plan.changed.get("bucket_size") == 7])
