"""`recsys serve` with MF on Gowalla, under a load that shares its two cores. About two minutes.

python -m benchmarks.service FOLDER GOWALLA [--seconds N]

FOLDER keeps the trained model files. GOWALLA holds train, valid and test files of user and item.
It exits with 1 if a target is missed.
"""

import argparse
import os
import random
import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import count, repeat
from pathlib import Path

import numpy as np
import psutil

from benchmarks.quality import job_and_split, load_split
from benchmarks.service_load import run_load
from benchmarks.targets import marked
from recsys_core.serving.model_file import read_model, write_model
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.serving.weights import Fitted
from recsys_core.training.loop import train
from tests.service_process import Service

FACTORS, CORES, SWAPS, LEFT_OUT = 64, 2, 20, 20_000
LEAST_RATE, MOST_P99, MOST_GROWTH = 500, 0.020, 1.1
BUSY_CONNECTIONS, PACED_CONNECTIONS = 4, 32
MOST_SECONDS_OF_SWAPS = 120


@dataclass(frozen=True)
class Row:
    work: str
    rate: float  # answers a second
    p50: float
    p99: float
    failures: int
    cpu: float  # the service's seconds for each request
    has_target: bool = False

    @property
    def is_met(self) -> bool:
        return self.rate >= LEAST_RATE and self.p99 < MOST_P99 and not self.failures


@dataclass(frozen=True)
class Figures:
    model: str
    rows: list[Row]  # the last is of the swaps
    megabytes: list[float]  # resident, at the start and after each swap

    @property
    def growth(self) -> float:
        """The first load fills caches and pools, so the first swaps are the yardstick."""
        return max(self.megabytes[-5:]) / max(self.megabytes[1:6])

    @property
    def swaps_are_met(self) -> bool:
        return not self.rows[-1].failures and self.growth <= MOST_GROWTH

    @property
    def is_met(self) -> bool:
        return self.swaps_are_met and all(row.is_met for row in self.rows if row.has_target)


def model_files(folder: Path, gowalla: Path) -> list[Path]:
    """Two, to swap between. A few epochs do, as a list's time does not depend on its quality."""
    files = [folder / f"gowalla-mf-{epochs}.safetensors" for epochs in (1, 2)]
    for epochs, file in enumerate(files, 1):
        if not file.exists():
            job, split = job_and_split(load_split(gowalla), "ranking", "mf", factors=FACTORS)
            *_, outcome = train(replace(job, refit_epochs=(epochs,)), split)
            fitted = Fitted(outcome.weights, outcome.encoding, outcome.scale)
            write_model(TrainedModel.of("mf", job.settings.to_dict(), fitted, split), file)
    return files


def measure(files: list[Path], folder: Path, seconds: float, swaps: int = SWAPS) -> Figures:
    trained, chance = read_model(files[0]), random.Random(0)
    users = trained.catalogue.user_ids
    items = [trained.catalogue.item_ids[code] for code in np.flatnonzero(trained.history.rankable)]
    left_out = chance.sample(items, min(LEFT_OUT, len(items) // 2))
    live, without = folder / "live.safetensors", folder / "without.txt"
    without.write_text("\n".join(left_out), "utf-8")
    shutil.copy(files[0], live)
    lists = (f"/recommend?user={chance.choice(users)}&k=10" for _ in count())
    similar = (f"/similar?item={chance.choice(items)}" for _ in count())
    baskets = (f"/recommend?basket={','.join(chance.sample(items, 3))}" for _ in count())

    def in_time(elapsed: float) -> bool:
        return elapsed < seconds

    with Service(live, "--without-file", without) as service:
        rows = [_row(f"A user, with {len(left_out):,} items left out", service, lists, in_time)]
    with Service(live) as service:
        rows[:0] = [
            _row("A bare route, /health", service, repeat("/health"), in_time),
            replace(_row("A user", service, lists, in_time), has_target=True),
            _row(f"A user, at {LEAST_RATE} a second", service, lists, in_time, LEAST_RATE),
        ]
        rows.append(_row("Similar items", service, similar, in_time))
        rows.append(_row("A basket of three", service, baskets, in_time))
        with ThreadPoolExecutor(1) as pool:
            swapping = pool.submit(_swap, service, files, swaps)

            def is_swapping(elapsed: float) -> bool:
                return not swapping.done() and elapsed < MOST_SECONDS_OF_SWAPS

            work = f"A user, at {LEAST_RATE} a second, through {swaps} swaps and a damaged file"
            rows.append(_row(work, service, lists, is_swapping, LEAST_RATE))
            if not swapping.done():
                service.process.terminate()  # which ends the swaps, with an error
            return Figures(trained.description, rows, swapping.result())


def _row(
    work: str,
    service: Service,
    targets: Iterator[str],
    goes_on: Callable[[float], bool],
    rate: float | None = None,
) -> Row:
    process = psutil.Process(service.process.pid)
    before = sum(process.cpu_times()[:2])
    connections = PACED_CONNECTIONS if rate else BUSY_CONNECTIONS
    tally = run_load(service.port, targets, goes_on, connections, rate)
    answered, cpu = len(tally.seconds), sum(process.cpu_times()[:2]) - before
    p50, p99 = np.quantile(tally.seconds, [0.5, 0.99])
    return Row(work, answered / tally.elapsed, p50, p99, tally.failures, cpu / answered)


def _swap(service: Service, files: list[Path], swaps: int) -> list[float]:
    """Half by renaming, and half by writing over the file. Returns the megabytes after each."""
    process = psutil.Process(service.process.pid)
    megabytes = [process.memory_info().rss / 1e6]
    for number in range(1, swaps + 1):
        file = files[number % len(files)]
        if number == swaps // 2:
            service.model.write_bytes(file.read_bytes()[:-1000])
            service.wait_for(lambda: service.health["trouble"])
        if number % 4 < 2:
            service.swap(file)
        else:
            shutil.copyfile(file, service.model)
            service.wait_until_serving(file)
        time.sleep(0.5)  # for the old model to go
        megabytes.append(process.memory_info().rss / 1e6)
    return megabytes


def report(figures: Figures) -> str:
    lines = [figures.model, ""]
    lines += ["| Requests | A second | Median | 99% | Failed | CPU for each | Target |"]
    lines += ["|---" * 7 + "|"]
    for row in figures.rows:
        target = f"{LEAST_RATE} a second, 99% under {1000 * MOST_P99:g} ms"
        target = marked(target, row.is_met) if row.has_target else ""
        if row is figures.rows[-1]:
            target = marked("None fails", not row.failures)
        p50, p99, cpu = (f"{1000 * each:.1f} ms" for each in (row.p50, row.p99, row.cpu))
        cells = row.work, f"{row.rate:,.0f}", p50, p99, str(row.failures), cpu, target
        lines.append(f"| {' | '.join(cells)} |")
    sizes = ", ".join(f"{each:.0f}" for each in figures.megabytes)
    most = marked(f"{MOST_GROWTH:g}", figures.growth <= MOST_GROWTH)
    lines += ["", f"Resident MB, at the start and after each swap: {sizes}"]
    lines += [f"The last five over the first five: {figures.growth:.2f}, and at most {most}"]
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("gowalla", type=Path)
    parser.add_argument("--seconds", type=float, default=10, help="of each load but the swaps'")
    given = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):  # the service inherits it
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    given.folder.mkdir(parents=True, exist_ok=True)
    figures = measure(model_files(given.folder, given.gowalla), given.folder, given.seconds)
    print(report(figures))
    return int(not figures.is_met)


if __name__ == "__main__":
    raise SystemExit(main())
