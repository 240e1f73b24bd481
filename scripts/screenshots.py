"""Take the guide's screenshots from the real app, into docs/images.

python -m scripts.screenshots [first-race] [own-data]

Each scene starts the app on an empty store. With no scene named, all are taken.
"""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from PIL import Image
from playwright.sync_api import Locator, Page

from examples import make_orders
from tests import driving

IMAGES = Path(__file__).parents[1] / "docs" / "images"
# Tall enough that nothing has to be scrolled to.
WINDOW = {"width": 1280, "height": 2000}
LAPTOP = {"width": 1280, "height": 720}
MARGIN = 8


@contextmanager
def first_visit(link: str = "/", **context: Any) -> Iterator[Page]:
    """A new browser, on an app whose store is empty."""
    with (
        TemporaryDirectory() as scratch,
        driving.Server(Path(scratch, "home")) as server,
        driving.chromium() as browser,
    ):
        yield driving.open_page(browser, server.url + link, **context)


def capture(page: Page, area: dict[str, float]) -> Image.Image:
    return Image.open(io.BytesIO(page.screenshot(clip=area))).convert("RGB")


def save(page: Page, name: str, first: Locator | None, last: Locator) -> None:
    """The main column from one element down to another, or with no first one the whole window."""
    last.wait_for()
    page.mouse.move(0, 0)  # or a tooltip would show
    driving.settle(page)
    page.wait_for_timeout(2000)  # for the charts to be drawn
    left = top = 0.0
    if first is not None:
        sidebar = page.get_by_test_id("stSidebar").bounding_box()
        left, top = sidebar["width"] + MARGIN, first.bounding_box()["y"] - MARGIN
    end = last.bounding_box()
    height = end["y"] + end["height"] + MARGIN - top
    write(
        capture(page, {"x": left, "y": top, "width": WINDOW["width"] - left, "height": height}),
        name,
    )


def write(image: Image.Image, name: str) -> None:
    image = image.quantize(255, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    image.save(IMAGES / f"{name}.png", optimize=True)


def part(page: Page, key: str) -> Locator:
    return page.locator(f".st-key-{key}")


def first_race() -> None:
    with first_visit(viewport=LAPTOP) as page:
        driving.wait_until_idle(page, finished=3)
        page.wait_for_timeout(25_000)  # for the neighbouring positions to fill in
        save(page, "first-race", None, part(page, "score"))
        driving.set_knob(page, "factors", 2)
        page.locator(".change:has(.outcome)", has_text="→ 2:").wait_for()
        driving.wait_until_idle(page, finished=6)
        save(page, "knob-move", part(page, "compare"), part(page, "score"))


def own_data() -> None:
    link = "/data?data=toy&models=ease,ials,mf"
    with TemporaryDirectory() as folder, first_visit(link, viewport=WINDOW) as page:
        make_orders.write(Path(folder))
        upload_orders(page, Path(folder))
        heading = page.get_by_text("Check what we understood of")
        save(page, "data-review", heading, driving.button(page, "Use this data"))
        driving.press(page, "Use this data")
        page.get_by_text("In use: orders.csv").wait_for()

        page.goto(page.url.replace("/data?", "/?") + "&repeat_items=exclude&live=off")
        page.locator('[data-action="train"]').click()
        driving.wait_until_idle(page, finished=3)
        leave_out = page.get_by_role("button", name="Leave Postage")
        save(page, "verdict", page.get_by_text("The question", exact=True), leave_out)
        fold = part(page, "fold-differences")
        fold.locator("summary").click()
        save(page, "differences", fold, fold.locator(".js-plotly-plot").first)

        brief(page, Path(folder, "report.html"))

        driving.go_to(page, "Explore")
        views, lists = page.get_by_text("One user"), page.locator(".list")
        page.get_by_role("textbox", name="User").fill("C1")
        page.keyboard.press("Enter")
        page.get_by_text("History of C1 (").wait_for()
        save(page, "explore", views, lists.last)
        page.get_by_text("Use it").click()
        driving.press(page, "Refit on everything")
        save(page, "use-it", views, driving.button(page, "Top ten for all"))


def brief(page: Page, path: Path) -> None:
    driving.press(page, "Report")
    with page.expect_download() as download:
        driving.press(page, "Download report")
    download.value.save_as(path)
    page.keyboard.press("Escape")
    report = driving.open_page(page.context.browser, path.as_uri(), viewport=WINDOW)
    write(capture(report, report.locator(".brief").bounding_box()), "brief")


def upload_orders(page: Page, folder: Path) -> None:
    page.get_by_text("Features, titles, or your own validation and test files").first.click()
    page.locator("[class*=upload-items] input[type=file]").set_input_files(folder / "products.csv")
    driving.settle(page)
    page.locator("[class*=upload-source] input[type=file]").set_input_files(folder / "orders.csv")
    page.get_by_text("products.csv. Discard starts again").wait_for()


SCENES = {"first-race": first_race, "own-data": own_data}

if __name__ == "__main__":
    for scene in sys.argv[1:] or SCENES:
        SCENES[scene]()
