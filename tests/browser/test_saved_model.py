import pytest
from playwright.sync_api import expect

from recsys_core.store.store import Store
from tests.driving import press, settle, wait_until_idle
from tests.experiments.test_saved_models import live, plain, undated

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]


def test_an_uploaded_model_with_no_date_is_asked_about_and_joins_the_race(visit, server, tmp_path):
    key = Store(server.home).datasets.add(plain()).key
    page = visit(f"/?data={key}&models=ease&live=off&cutoff=2024-03-01")
    press(page, "Train")
    wait_until_idle(page, finished=1)
    page.get_by_text("Bring predictions").click()
    expect(page.get_by_text("Trained until")).to_have_count(0)
    page.locator("input[type=file]").set_input_files(undated(live(), tmp_path / "old.safetensors"))
    expect(page.get_by_text("Trained until")).to_be_visible()
    for day, said in ("20240325", "Set “Cut-off” to 2024-03-26"), ("20240229", "fallback list"):
        page.locator("[class*=st-key-trained-until]").get_by_role("spinbutton").first.click()
        page.keyboard.type(day)
        page.keyboard.press("Escape")
        settle(page)
        press(page, "Add to the leaderboard")
        expect(page.get_by_text(said).first).to_be_visible()
    expect(page.locator("tr[data-role=pinned]")).to_contain_text("old")
