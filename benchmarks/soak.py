"""The long fault and load runs. Each stops at the first thing that goes wrong.

python -m benchmarks.soak [--kills N] [--browsers N] [--minutes N]
"""

import argparse
import json
import math
import random
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import psutil
from playwright.sync_api import Browser, Page

from benchmarks.memory import MemoryWatch
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.store.runs import Run
from recsys_core.store.store import Store
from tests.driving import Server, chromium, open_page, wait_for
from tests.faults.commands import finish, kill_leaving_no_worker, start

DATA = "shop:20000"
# Between them: whole-step kernels, replayed steps, modules, and models solved, sampled or boosted.
LINE_UPS = (("rating", "mf,nfm,bayes-fm,lightgbm"), ("ranking", "ials,two-tower,lightgcn,ease"))
SERVER_EVERY, EARLY_EVERY, AHEAD_EVERY = 10, 7, 20
APP_EPOCHS = 3  # the app trains ahead only where runs are short
QUEUE_SECONDS = 300
PAGES = ("Data", "Explore", "Sweep", "Runs", "Learn")
ERRORS = "[data-testid=stException], .arena-error"


def kills(count: int, home: Path, browser: Browser) -> dict[str, Any]:
    """Most kills fall while runs are trained and saved, and some in start-up or training ahead."""
    lots, finished, interrupted = random.Random(0), dict[str, Run](), set[str]()
    watcher = Store(home)
    for number in range(count):
        page, seed = None, 100 * number
        if number % SERVER_EVERY == SERVER_EVERY - 1:
            server, link = Server(home), _link(number // SERVER_EVERY, seed)
            page = open_page(browser, f"{server.url}/?{link}")
            process: psutil.Popen = server.process
        else:
            process = start(home, f"compare {DATA} {_flags(number, seed)}")
        if page and number % AHEAD_EVERY < SERVER_EVERY:
            _wait_for_training_ahead(watcher)
        elif number % EARLY_EVERY:
            wait_for(lambda: any(run.status == "running" for run in watcher.all_runs()[:40]))
        time.sleep(lots.uniform(0, 1 if number % EARLY_EVERY else 4))
        with suppress(psutil.NoSuchProcess):
            kill_leaving_no_worker(process)
        if page:
            page.close()
        interrupted |= _check(home, finished)
    for number in range(len(LINE_UPS)):
        again = finish(start(home, f"compare {DATA} {_flags(number, 100 * number)} --json"))
        assert {run["status"] for run in again["runs"]} == {"finished"}
    return {"kills": count, "finished_runs": len(finished), "interrupted_runs": len(interrupted)}


def _flags(number: int, seed: int) -> str:
    task, models = LINE_UPS[number % len(LINE_UPS)]
    return f"--task {task} --models {models} --seed {seed} --seeds 9"


def _link(number: int, seed: int) -> str:
    task, models = LINE_UPS[number % len(LINE_UPS)]
    return f"data=shop&task={task}&models={models}&seed={seed}&epochs={APP_EPOCHS}"


def _check(home: Path, finished: dict[str, Run]) -> set[str]:
    """Returns the interrupted runs, and adds to `finished` those that newly are."""
    store = Store(home)
    assert store.database.query("PRAGMA integrity_check")[0][0] == "ok"
    assert not store.database.query("SELECT id FROM runs WHERE status = 'running'")
    runs = {run.id: run for run in store.all_runs()}
    assert {run.status for run in runs.values()} <= {"finished", "interrupted"}
    for earlier in finished.values():
        assert runs[earlier.id] == earlier
        assert store.weights_path(earlier.id).stat().st_size == earlier.result["bytes"]
    for run in (run for run in runs.values() if run.finished and run.id not in finished):
        assert len(recommender_of(store, run).predict("C1", "P1")) == 1
        assert store.curve(run.id) and store.influence(run.id)
        finished[run.id] = run
    store.database.close()
    return runs.keys() - finished.keys()


def crowd(count: int, minutes: float, home: Path, browser: Browser) -> dict[str, Any]:
    """Browsers act in turn without waiting for their runs, so all are live at once.

    That leaves no worker idle, so after each minute they pause until one trains ahead.
    """
    lots, actions = random.Random(0), Counter[str]()
    with Server(home) as server, MemoryWatch(server.process, seconds=2) as memory:
        pages = [open_page(browser, f"{server.url}/?{_link(n, n)}") for n in range(count)]
        for page in pages:
            page.wait_for_selector(".leaderboard")
        watcher, megabytes = Store(home), []
        for done in range(math.ceil(minutes)):
            before, deadline = len(memory.own), time.monotonic() + 60 * min(1, minutes - done)
            while time.monotonic() < deadline:
                for page in pages:
                    shown = page.locator(ERRORS).all_inner_texts()
                    assert not (page.faults or shown), (page.faults, shown, server.log.read_text())
                    actions[_act(page, lots)] += 1
            megabytes.append(round(median(memory.own[before:]) / 1e6))
            while _act(pages[0], lots) != "train":  # only Compare trains ahead
                pass
            _wait_for_training_ahead(watcher)
        statuses = Counter(run.status for run in watcher.all_runs())
    assert "Traceback" not in server.log.read_text() and not statuses["failed"]
    return {"actions": actions, "runs": statuses, "server_megabytes": megabytes}


def _wait_for_training_ahead(store: Store) -> None:
    sql = "SELECT id FROM runs WHERE prefetched AND status = 'running'"
    wait_for(lambda: store.database.query(sql), QUEUE_SECONDS)


def _act(page: Page, lots: random.Random) -> str:
    knobs = page.locator(".st-key-knobs")
    if knobs.count() and lots.random() < 0.6:
        knob = knobs.get_by_role("slider").nth(lots.randrange(3))
        knob.press(lots.choice(["ArrowRight", "ArrowRight", "ArrowLeft"]))
        knobs.get_by_role("button", name="Train", exact=True).dispatch_event("click")
        return "train"
    name = lots.choice(PAGES) if knobs.count() else "Compare"
    page.get_by_test_id("stTopNavLink").filter(has_text=name).dispatch_event("click")
    knobs.wait_for(state="visible" if name == "Compare" else "hidden")
    return "browse"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--browsers", type=int, default=10)
    parser.add_argument("--minutes", type=float, default=5)
    given = parser.parse_args()
    with TemporaryDirectory() as scratch, chromium() as chrome:
        if given.kills:
            print(json.dumps(kills(given.kills, Path(scratch, "kills"), chrome)), flush=True)
        if given.browsers:
            print(json.dumps(crowd(given.browsers, given.minutes, Path(scratch, "crowd"), chrome)))
