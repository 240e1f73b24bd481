"""Twenty million ratings through the app: load the file, then train factors by buckets.

python -m benchmarks.scale FOLDER      (where benchmarks.loading has left its two files)
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from playwright.sync_api import Page

import recsys_core as rc
from benchmarks.clicks import seconds_until
from benchmarks.memory import MemoryWatch
from benchmarks.quality import fit
from benchmarks.targets import Target, with_targets
from recsys_core.store.store import Store
from recsys_core.workers.warm_up import warm_up
from tests.driving import Server, button, chromium, open_page, press

LONG_WAIT = 1_200_000
NETWORK = "split=random&task=like&layers=128,64,32&dropout=0.3&pretrain=off&epochs=1"
GRID = "sweep_models=nfm&values=128,256&against_values=10000,20000"


def through_the_app(csv: Path) -> dict[str, Any]:
    with (
        TemporaryDirectory() as scratch,
        Server(Path(scratch, "home"), "--workers", 2, "--data-folder", csv.parent) as server,
        MemoryWatch(server.process, seconds=1) as memory,
        chromium() as browser,
    ):
        page, store = open_page(browser, f"{server.url}/data?data=toy"), Store(server.home)
        page.set_default_timeout(LONG_WAIT)
        figures: dict[str, Any] = {"load_seconds": _load(page, csv)}
        key = next(data.key for data in store.datasets.summaries() if data.name == csv.name)

        page.goto(f"{server.url}/sweep?data={key}&{NETWORK}&{GRID}")
        press(page, "Start")
        started = time.perf_counter()
        page.get_by_text("4 of 4 runs finished").wait_for()
        figures["grid_seconds"] = time.perf_counter() - started
        figures["cells"] = [
            {"run": run.label, "accuracy": run.result["test"]["accuracy"]}
            | {"train_seconds": run.result["train_seconds"]}
            for run in store.runs(store.runs_on(key))
        ]

        page.goto(f"{server.url}/?data={key}&{NETWORK}&models=nfm")
        press(page, "Train")
        page.locator("tr[data-status=running]").filter(has_text="NFM").get_by_text(
            "left"
        ).wait_for()
        (figures["stop_seconds"],) = seconds_until(page, button(page, "Stop"), "rows('stopped')")
    return figures | {"peak_bytes": max(memory.together)}


def _load(page: Page, csv: Path) -> float:
    page.get_by_role("tab", name="Path").click()
    page.get_by_role("textbox", name="Interactions").fill(str(csv.absolute()))
    started = time.perf_counter()
    page.keyboard.press("Enter")
    press(page, "Use this data")
    page.get_by_text(f"In use: {csv.name}").wait_for()
    page.get_by_text("The long tail").wait_for()
    return time.perf_counter() - started


def training_growth(small: Path, large: Path) -> dict[str, float]:
    """Time per row at 20 million rows over that at 2 million, for one epoch with the defaults."""
    warm_up()
    models = ("mf", "nfm", "wide-deep")

    def per_row(path: Path) -> list[float]:
        data = rc.load(path)
        ends = (fit(data, "like", model, epochs=1, pretrain=False)[-1] for model in models)
        return [outcome.result["train_seconds"] / data.summary.rows for outcome in ends]

    return {m: b / a for m, a, b in zip(models, per_row(small), per_row(large), strict=True)}


def measure(folder: Path) -> dict[str, Any]:
    small, large = (folder / f"ml{millions}m-shape.csv" for millions in (2, 20))
    return through_the_app(large) | {"training_growth": training_growth(small, large)}


def report(figures: dict[str, Any]) -> str:
    targets = [
        Target(f"Growth of the training time per row, {model}", growth, 1.5, "x")
        for model, growth in figures["training_growth"].items()
    ]
    targets += [
        Target("Peak memory of the server and its workers", figures["peak_bytes"] / 1e9, 4, " GB"),
        Target("Stop shows", figures["stop_seconds"], 1, " s"),
    ]
    return with_targets(figures, targets)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    print(report(measure(parser.parse_args().folder)))
