"""How soon the page answers, timed inside Chromium.

python -m benchmarks.clicks [SPLIT_DIR] [--repeats N]

Without SPLIT_DIR, it times only the opening race and the moves from it.
"""

import argparse
import os
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlencode

from playwright.sync_api import Locator, Page

import recsys_core as rc
from benchmarks.quality import load_split
from benchmarks.targets import Target, with_targets
from recsys_core.store.store import Store
from recsys_core.tasks import Task
from recsys_core.ui.setup import opening_link
from tests.driving import Server, chart, chromium, go_to, open_page, settle, wait_for

ENDLESS = "epochs=10000&patience=0"
# A time is taken once the frame in which its condition came true has been painted.
STOPWATCH = """conditions => {
  const panel = (key) => document.querySelector(`.st-key-${key} [data-testid=stBidiComponentIsolated]`)?.shadowRoot;
  const rows = (status) => panel('board')?.querySelectorAll(`tr[data-status=${status}]`).length;
  const judged = (text) => panel('knobs').querySelector('.change:has(.outcome)')?.textContent.includes(text);
  const lines = (key) => panel(key).querySelector('.curves').plots[0].panel.lines;
  const known = new Set(lines('score').map((line) => line.key));
  const drawn = (key) => lines(key).some((line) => !known.has(line.key));
  const clicked = new Promise((done) => addEventListener('click', (event) => done(event.timeStamp), {once: true}));
  const met = (condition) => new Promise((done) => {
    const painted = () => requestAnimationFrame(() => setTimeout(() => done(performance.now())));
    const check = () => eval(condition) ? painted() : setTimeout(check, 5);
    check();
  });
  window.times = clicked.then((start) => Promise.all(conditions.map(async (c) => (await met(c) - start) / 1000)));
}"""  # noqa: E501
BOTH_DRAWN = "drawn('loss') && drawn('score')"
NEIGHBOURS = [("factors", 32), ("learning_rate", 0.03), ("layers", 64), ("factors", 16)]
OTHERS = [("factors", 2), ("bucket_size", 300), ("learning_rate", 0.001), ("factors", 64)]
HEAVIEST = [("factors", 128), ("factors", 256), ("layers", "64-32"), ("layers", "128-64")]
HEAVIEST += [("layers", "128-64-32")]


def seconds_until(page: Page, control: Locator, *conditions: str) -> list[float]:
    """From a click on the control until each JavaScript condition holds."""
    page.evaluate(STOPWATCH, list(conditions))
    control.click()
    return page.evaluate("window.times")


def knob_moves(repeats: int) -> dict[str, Any]:
    """From the opening race. Each repeat has a new seed, so none finds another's runs."""
    times: dict[str, list[float]] = defaultdict(list)
    with (
        TemporaryDirectory() as scratch,
        Server(Path(scratch, "home")) as server,
        chromium() as browser,
    ):
        store, page = Store(server.home), open_page(browser, server.url)

        def race(seed: int) -> None:
            _wait_for_idle_workers(page, store)
            page.goto(f"{server.url}/?{urlencode(opening_link())}&seed={seed}")
            chart(page, "score").locator("svg").first.wait_for()
            page.wait_for_timeout(2000)
            finished = "rows('finished') == 3"
            times["opening_race"] += seconds_until(page, _action(page, "train"), finished)

        def move(kind: str, name: str, value: Any, after_neighbours: bool) -> None:
            _wait_for_idle_workers(page, store, after_neighbours)
            wanted = [BOTH_DRAWN, f"{BOTH_DRAWN} && judged('→ {value}')"]
            first, whole = seconds_until(page, _action(page, f"set {name} {value}"), *wanted)
            times[f"{kind}_first_point"].append(first)
            times[f"{kind}_judged"].append(whole)

        for seed in range(1, 1 + repeats):
            race(seed)
            for name, value in NEIGHBOURS:
                move("neighbour", name, value, True)
            for name, value in OTHERS:  # the last two interrupt the training of neighbours
                move("other", name, value, (name, value) in OTHERS[:2])
            page.goto(f"{server.url}/?seed={seed}&{ENDLESS}")
            times["stop_shown"].append(_train_and_stop(page)[1])
            page.goto(f"{server.url}/?{urlencode(opening_link())}")
        for seed, (name, value) in enumerate(HEAVIEST, 1 + repeats):
            race(seed)
            move(f"{name}_{value}", name, value, False)
            page.goto(f"{server.url}/?{urlencode(opening_link())}")
    return {name: {"median": median(each), "most": max(each)} for name, each in times.items()}


def whole_line_up(split_dir: Path, repeats: int) -> dict[str, float]:
    """Each repeat has a new seed, so nothing comes from the store. The first is thrown away."""
    times, models = [], Task.line_up
    with TemporaryDirectory() as scratch, Server(Path(scratch, "home")) as server:
        key = Store(server.home).datasets.add(load_split(split_dir)).key
        with chromium() as browser:
            page = open_page(browser, "about:blank")
            for seed in range(1 + repeats):
                page.goto(
                    f"{server.url}/?data={key}&models={','.join(models)}&seed={seed}&live=off"
                )
                chart(page, "score").locator("svg").first.wait_for()
                page.wait_for_timeout(2000)
                finished = f"rows('finished') == {len(models)}"
                times.append(seconds_until(page, _action(page, "train"), BOTH_DRAWN, finished))
                settle(page)
    first, whole = zip(*times[1:], strict=True)
    return {"first_point_seconds": median(first), "whole_comparison_seconds": median(whole)}


def crowded(repeats: int) -> dict[str, float]:
    """With 50 runs pinned and 1,000 in the store."""
    with TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        os.environ["RECSYS_HOME"] = str(home)
        data = rc.load("shop:2000")
        for seed in 0, 1:
            grid = {"factors": range(1, 51), "l2": [n / 100 for n in range(10)]}
            cells = rc.sweep(data, ["mf"], grid, epochs=20, patience=0, seed=seed)
        link = f"data={data.summary.key}&models=mlp&{ENDLESS}&pinned={','.join(cells['id'][:50])}"
        with Server(home) as server, chromium() as browser:
            page = open_page(browser, f"{server.url}/?{link}")
            page.wait_for_timeout(8000)
            figures = [_train_and_stop(page) for _ in range(repeats)]
            started = time.perf_counter()
            go_to(page, "Runs")
            page.get_by_text("runs. All their weights").wait_for()
            listed = time.perf_counter() - started
    train, stop = map(median, zip(*figures, strict=True))
    return {"train_shown_seconds": train, "stop_shown_seconds": stop, "runs_page_seconds": listed}


def _action(page: Page, action: str) -> Locator:
    return page.locator(f'[data-action="{action}"]')


def _wait_for_idle_workers(page: Page, store: Store, neighbours_too: bool = True) -> None:
    def active(where: str) -> bool:
        sql = f"SELECT 1 FROM runs WHERE status IN ('queued', 'running') AND {where}"
        return bool(store.database.query(sql))

    page.locator("tr[data-status=finished]").first.wait_for()
    wait_for(lambda: not active("NOT prefetched"))
    page.wait_for_timeout(1500)
    if neighbours_too:
        wait_for(lambda: not active("prefetched"))
        page.wait_for_timeout(1500)


def _train_and_stop(page: Page) -> list[float]:
    chart(page, "score").locator("svg").first.wait_for()
    (train,) = seconds_until(page, _action(page, "train"), "rows('running') + rows('queued')")
    page.wait_for_timeout(2500)
    (stop,) = seconds_until(page, _action(page, "stop"), "rows('stopped')")
    page.wait_for_timeout(2000)
    return [train, stop]


def measure(split_dir: Path | None, repeats: int = 3) -> dict[str, Any]:
    moves = {"moves": knob_moves(repeats)}
    if not split_dir:
        return moves
    return moves | {"crowded": crowded(repeats)} | whole_line_up(split_dir, repeats)


def report(figures: dict[str, Any]) -> str:
    medians = {name: times["median"] for name, times in figures["moves"].items()}
    targets = [
        Target("The opening race ends", medians["opening_race"], 6, " s"),
        Target("A move to a neighbour is judged", medians["neighbour_judged"], 0.3, " s"),
        Target("Any other move has its first point", medians["other_first_point"], 0.5, " s"),
        Target("That move is judged", medians["other_judged"], 4, " s"),
        Target("Stop shows", medians["stop_shown"], 0.5, " s"),
    ]
    for name, value in HEAVIEST:
        first, whole = (medians[f"{name}_{value}_{time}"] for time in ("first_point", "judged"))
        targets.append(Target(f"A move to {name} {value} has its first point", first, 0.5, " s"))
        targets.append(Target(f"A move to {name} {value} is judged", whole, 4, " s"))
    return with_targets(figures, targets)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split_dir", type=Path, nargs="?")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    print(report(measure(given.split_dir, given.repeats)))
