"""How soon the page answers, timed inside Chromium.

python -m benchmarks.clicks SPLIT_DIR [--repeats N]
"""

import argparse
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from playwright.sync_api import Locator, Page

import recsys_core as rc
from benchmarks.quality import load_split
from recsys_core.server.auth import BROWSER_COOKIE
from recsys_core.store.selections import Selection
from recsys_core.store.store import Store
from tests.driving import Server, button, chart, chromium, go_to, open_page, press, settle, wait_for

DRAWN = "document.querySelector('.st-key-score .scatterlayer .trace')"
STOPWATCH = """conditions => {
  const rows = (status) => document.querySelector('.st-key-board [data-testid=stBidiComponentIsolated]')
    ?.shadowRoot.querySelectorAll(`tr[data-status=${status}]`).length;
  const clicked = new Promise((done) => addEventListener('click', (event) => done(window.clickedAt = event.timeStamp), {once: true}));
  const met = (condition) => new Promise((done) => {
    const check = () => eval(condition) ? done(performance.now()) : setTimeout(check, 10);
    check();
  });
  window.times = clicked.then((start) => Promise.all(conditions.map(async (c) => (await met(c) - start) / 1000)));
}"""  # noqa: E501


def seconds_until(page: Page, control: Locator, *conditions: str) -> list[float]:
    """From a click on the control until each JavaScript condition holds."""
    page.evaluate(STOPWATCH, list(conditions))
    control.click()
    return page.evaluate("window.times")


def default_comparison(split_dir: Path, repeats: int) -> dict[str, float]:
    """Each repeat has a new seed, so nothing comes from the store. The first is thrown away."""
    times = []
    with TemporaryDirectory() as scratch, Server(Path(scratch, "home")) as server:
        key = Store(server.home).datasets.add(load_split(split_dir)).key
        with chromium() as browser:
            page = open_page(browser, "about:blank")
            for seed in range(1 + repeats):
                page.goto(f"{server.url}/?data={key}&seed={seed}")
                chart(page, "score").locator(".main-svg").first.wait_for()
                page.wait_for_timeout(2000)
                finished = "rows('finished') == 5"
                times.append(seconds_until(page, button(page, "Train"), DRAWN, finished))
                settle(page)
                press(page, "Clear")
    first, whole = zip(*times[1:], strict=True)
    return {"first_point_seconds": median(first), "whole_comparison_seconds": median(whole)}


def crowded(repeats: int) -> dict[str, float]:
    """With 50 runs on the chart and 1,000 in the store."""
    with TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        os.environ["RECSYS_HOME"] = str(home)
        data = rc.load("shop:2000")
        for seed in 0, 1:
            grid = {"factors": range(1, 51), "l2": [n / 100 for n in range(10)]}
            cells = rc.sweep(data, ["mf"], grid, epochs=20, patience=0, seed=seed)
        Selection(Store(home), "crowd").add(cells["id"][:50])
        with Server(home) as server, chromium() as browser:
            page = open_page(browser, "about:blank")
            page.context.add_cookies(
                [{"name": BROWSER_COOKIE, "value": "crowd", "url": server.url}]
            )
            page.goto(f"{server.url}/?data={data.summary.key}&models=mlp&epochs=10000&patience=0")
            chart(page, "score").locator(".scatterlayer .trace").first.wait_for()
            page.wait_for_timeout(4000)
            figures = [_train_and_stop(page, Store(home)) for _ in range(repeats)]
            started = time.perf_counter()
            go_to(page, "Runs")
            page.get_by_text("runs. All their weights").wait_for()
            listed = time.perf_counter() - started
    names = ("train_shown_seconds", "stop_acted_seconds", "stop_shown_seconds")
    medians = map(median, zip(*figures, strict=True))
    return dict(zip(names, medians, strict=True)) | {"runs_page_seconds": listed}


def _train_and_stop(page: Page, store: Store) -> list[float]:
    (train,) = seconds_until(page, button(page, "Train"), "rows('running') + rows('queued')")
    page.wait_for_timeout(1500)
    endless = next(run.id for run in store.all_runs() if run.plan.model == "mlp")

    def moment_stopped() -> float:
        wait_for(lambda: store.runs([endless])[0].status == "stopped")
        return time.time()

    with ThreadPoolExecutor(1) as aside:
        stopped = aside.submit(moment_stopped)
        (shown,) = seconds_until(page, button(page, "Stop"), "rows('stopped')")
    acted = stopped.result() - page.evaluate("(performance.timeOrigin + window.clickedAt) / 1000")
    page.wait_for_timeout(2000)
    return [train, acted, shown]


def measure(split_dir: Path, repeats: int = 3) -> dict[str, Any]:
    return default_comparison(split_dir, repeats) | {"crowded": crowded(repeats)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split_dir", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    print(json.dumps(measure(given.split_dir, given.repeats), indent=2))
