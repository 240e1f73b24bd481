import pytest
from playwright.sync_api import expect

from tests.browser.test_team import PASSWORD, sign_in
from tests.driving import Server

pytestmark = pytest.mark.slow


def test_a_second_tab_that_already_shows_the_form_signs_in(browser, tmp_path):
    with (
        Server(tmp_path / "home", "--workers", 1, RECSYS_PASSWORD=PASSWORD) as server,
        browser.new_context() as context,
    ):
        tabs = context.new_page(), context.new_page()
        link = f"{server.url}/sweep?data=toy&task=rating&models=mf&live=off&mode=tune"
        for tab in tabs:
            tab.goto(link)
        for tab in tabs:
            expect(sign_in(tab).get_by_text("Every model gets the same time")).to_be_visible()
