import pytest
from playwright.sync_api import expect

from recsys_core.workers.progress import COMPILING
from tests.driving import Server, button, open_page
from tests.workers.test_compiling_workers import PLUGIN

pytestmark = pytest.mark.slow
SET_UP = "data=toy&task=rating&models=slow-to-compile"
WAITING = {
    "/sweep?sweep_models=mf&values=4&against=nothing": "Start",
    "/sweep?sweep_models=mf&mode=tune&budget=1": "Tune",
    "/learn?lesson=dot-product&own_data=on": "Run the experiment",
}


def test_wherever_runs_wait_the_page_says_that_it_is_compiling(browser, tmp_path):
    (flag := tmp_path / "compiling").touch()
    flags = "--workers", 1, "--plugin", PLUGIN
    with Server(tmp_path / "home", *flags, COMPILING_FILE=str(flag)) as server:
        page = open_page(browser, f"{server.url}/?{SET_UP}")
        sentence = expect(page.get_by_text(COMPILING))
        sentence.to_be_visible()
        for link, start in WAITING.items():
            page.goto(f"{server.url}{link}&{SET_UP}")
            button(page, start).click()
            sentence.to_be_visible()
        flag.unlink()
        expect(button(page, "Continue in Compare")).to_be_visible()
        sentence.to_have_count(0)
        assert page.faults == []
        page.close()
