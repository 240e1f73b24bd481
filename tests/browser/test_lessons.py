import pytest
from playwright.sync_api import expect

from tests.driving import go_to, press, settle

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("lesson", "data"), [("cold-start", "with new users and items"), ("toy-ncf", "with structure")]
)
def test_data_that_a_lesson_makes_works_wherever_its_source_is_named(visit, lesson, data):
    page = visit(f"/learn?lesson={lesson}&data=toy&task=rating&models=mf")
    press(page, "Run the experiment")
    expect(page.get_by_role("button", name="Continue in Compare")).to_be_visible()
    go_to(page, "Runs")
    page.locator(".runs tr", has_text=data).first.get_by_role("checkbox").check()
    expect(page.get_by_text("YOUR_DATA").or_(page.get_by_text("to a lesson")).first).to_be_visible()
    press(page, "Open in Compare")
    expect(page.locator("tr[data-status=finished]").first).to_be_visible()
    expect(page.locator("tr[data-status=running], tr[data-status=queued]")).to_have_count(0)
    settle(page)
    page.get_by_text("Bring predictions").click()
    expect(page.get_by_text("recsys split YOUR_DATA")).to_be_visible()
    press(page, "Report")
    with page.expect_download() as download:
        press(page, "Download report")
    assert "recsys compare YOUR_DATA" in download.value.path().read_text("utf-8")
    page.keyboard.press("Escape")
    for name in "Data", "Explore", "Sweep":
        go_to(page, name)
        assert page.get_by_test_id("stException").count() == 0
