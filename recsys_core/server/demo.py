"""A public demo: each browser has a small store of its own, and borrows the same few workers."""

import os
import queue
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from recsys_core.cells import limits
from recsys_core.data.dataset import Dataset, Summary
from recsys_core.errors import InputError
from recsys_core.files import readable_size, remove
from recsys_core.server.config import ServerConfig
from recsys_core.server.shared_state import SharedState
from recsys_core.settings import Settings
from recsys_core.store.runs import Lease, Plan
from recsys_core.store.store import Store
from recsys_core.temporary import TemporaryFolder
from recsys_core.workers.local import POLL_SECONDS, ProcessWorker, Worker, default_worker_count
from recsys_core.workers.pool import Pool

UPLOAD_MEGABYTES, MOST_UNPACKED_BYTES, MOST_ROWS = 20, 50_000_000, 250_000
SECONDS_PER_RUN, SECONDS_PER_VISITOR = 60, 600
MEMORY_PER_RUN, DISK_PER_VISITOR = 500_000_000, 250_000_000
MOST_VISITORS = 40
SECONDS_KEPT, SECONDS_KEPT_WHEN_FULL = 3600, 300
WAY_OUT = "Your own copy of Recsys Arena has no such limit."
TERMS = (
    "This is a public demo. Only this browser sees your uploads and runs, and they are deleted "
    f"within an hour of your leaving. A file can have {MOST_ROWS:,} rows, and a run can train for "
    f"{SECONDS_PER_RUN} seconds."
)

_read_once = cache(SharedState.read_built_in)


class Demo(SharedState):
    """Its own store holds no one's work."""

    read_built_in = staticmethod(_read_once)

    def __init__(self, config: ServerConfig) -> None:
        limits.MAX_ROWS, limits.MAX_UNPACKED_BYTES = MOST_ROWS, MOST_UNPACKED_BYTES
        os.environ.setdefault("RECSYS_THREADS", "1")  # no visitor's store knows of the others' runs
        self._folder = TemporaryFolder()
        super().__init__(config, Pool(self._new_store(), []))
        count = config.workers or default_worker_count()
        self._workers = [ProcessWorker(self.store, config.plugins) for _ in range(count)]
        self._idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._visitors: dict[str, Visitor] = {}
        self._admitting, self._closed = threading.RLock(), threading.Event()
        threading.Thread(target=self._forget_the_absent, daemon=True).start()

    def for_browser(self, browser: str) -> SharedState:
        with self._admitting:
            if browser not in self._visitors:
                if len(self._visitors) >= MOST_VISITORS:
                    self._forget(SECONDS_KEPT_WHEN_FULL)
                if len(self._visitors) >= MOST_VISITORS:
                    raise InputError("This demo is full. Try again in a few minutes.")
                pool = CappedPool(self._new_store(), self._idle, len(self._workers))
                self._visitors[browser] = Visitor(self.config, pool)
            self._visitors[browser].last_seen = time.monotonic()
            return self._visitors[browser]

    def close(self) -> None:
        self._closed.set()
        self._forget(-1)
        for worker in self._workers:
            worker.close()
        self._folder.cleanup()

    def _new_store(self) -> Store:
        return Store(Path(mkdtemp(dir=self._folder.path)))

    def _forget_the_absent(self) -> None:
        while not self._closed.wait(60):
            self._forget(SECONDS_KEPT - 60)

    def _forget(self, seconds_absent: float) -> None:
        with self._admitting:
            for browser, visitor in list(self._visitors.items()):
                if time.monotonic() - visitor.last_seen > seconds_absent:
                    self._visitors.pop(browser).close()


class Visitor(SharedState):
    read_built_in = staticmethod(_read_once)

    def add_data(self, data: Dataset) -> Summary:
        _check_disk(self.store)
        return super().add_data(data)

    def close(self) -> None:
        super().close()
        self.store.database.close()
        remove(self.store.home)


@dataclass(eq=False)
class BorrowedWorker(Worker):
    """Whichever of the demo's workers is idle next, for one run."""

    store: Store
    idle: "queue.SimpleQueue[Worker]"
    seconds_left: Callable[[], float]
    seconds_used: float = 0

    def train(self, lease: Lease, wanted: Callable[[], bool]) -> str | None:
        worker = None
        while not worker:
            if not wanted():
                return None
            with suppress(queue.Empty):
                worker = self.idle.get(timeout=POLL_SECONDS)
        try:
            worker.prepare()
            worker.store = self.store
            return self._in_time(worker, lease, wanted)
        finally:
            self.idle.put(worker)

    def _in_time(self, worker: Worker, lease: Lease, wanted: Callable[[], bool]) -> str | None:
        if self.seconds_left() <= 0:
            return _time_is_up()
        began = time.monotonic()

        def is_wanted_and_in_time() -> bool:
            if time.monotonic() - began > SECONDS_PER_RUN:
                error = f"In this demo a run can train for {SECONDS_PER_RUN} seconds. {WAY_OUT}"
                self.store.update(lease, status="failed", error=error)
            return wanted()

        failure = worker.train(lease, is_wanted_and_in_time)
        self.seconds_used += time.monotonic() - began
        return failure


class CappedPool(Pool):
    def __init__(self, store: Store, idle: "queue.SimpleQueue[Worker]", count: int) -> None:
        self._borrowed = [BorrowedWorker(store, idle, self._seconds_left) for _ in range(count)]
        super().__init__(store, self._borrowed)

    def submit(self, plans: Sequence[Plan], *others: Any, **named: Any) -> None:
        from recsys_core.registry.defaults import bytes_needed
        from recsys_core.registry.models import model_class

        finished = {run.id for run in self.store.runs(p.id for p in plans) if run.finished}
        for plan in (plan for plan in plans if plan.id not in finished):
            if self._seconds_left() <= 0:
                raise InputError(_time_is_up())
            data = self.store.datasets.summary(plan.dataset)
            needed = bytes_needed(model_class(plan.model), data, Settings.of(plan.settings))
            if needed > MEMORY_PER_RUN:
                raise InputError(
                    f"{plan.label} would need about {readable_size(needed)} of memory, and in this "
                    f"demo a run can have {readable_size(MEMORY_PER_RUN)}. {WAY_OUT}"
                )
        _check_disk(self.store)
        super().submit(plans, *others, **named)

    def prefetch(self, plans: Sequence[Plan], client: str) -> None:
        """It would not give way to another visitor's run."""

    def _seconds_left(self) -> float:
        return SECONDS_PER_VISITOR - sum(worker.seconds_used for worker in self._borrowed)


def _time_is_up() -> str:
    return f"This demo gives a browser {SECONDS_PER_VISITOR // 60} minutes of training. {WAY_OUT}"


def _check_disk(store: Store) -> None:
    used = 0
    for path in store.home.rglob("*.*"):
        with suppress(OSError):  # a worker has just removed it
            used += path.stat().st_size
    if used > DISK_PER_VISITOR:
        raise InputError(
            f"This demo keeps {readable_size(DISK_PER_VISITOR)} for a browser. Delete some runs or "
            "data, and empty the bin."
        )
