"""A public demo's limits, and the pool through which a visitor borrows its few workers."""

import queue
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from recsys_core import compiling
from recsys_core.errors import InputError
from recsys_core.files import readable_size
from recsys_core.settings import Settings
from recsys_core.store.runs import Lease, Plan
from recsys_core.store.store import Store
from recsys_core.workers.local import POLL_SECONDS, Worker
from recsys_core.workers.pool import Pool

UPLOAD_MEGABYTES, MOST_UNPACKED_BYTES, MOST_ROWS = 20, 50_000_000, 250_000
SECONDS_PER_RUN, SECONDS_PER_VISITOR = 60, 600
MEMORY_PER_RUN, DISK_PER_VISITOR = 500_000_000, 250_000_000
MOST_VISITORS = 40
SECONDS_KEPT, SECONDS_KEPT_WHEN_FULL = 3600, 300
WAY_OUT = "Your own copy of Recsys Arena has no such limit."
TIME_IS_UP = f"This demo gives a browser {SECONDS_PER_VISITOR // 60} minutes of training. {WAY_OUT}"
# Judging one takes time and memory that the file decides, in the server and not in a worker.
NO_MODEL_FILES = f"This demo takes tables of predictions, and no model files. {WAY_OUT}"
TERMS = (
    "This is a public demo. Only this browser sees your uploads and runs, and they are deleted "
    f"within an hour of your leaving. A file can have {MOST_ROWS:,} rows, and a run can train for "
    f"{SECONDS_PER_RUN} seconds."
)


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
            return TIME_IS_UP
        began = compiling.ANYWHERE.clock()

        def is_wanted_and_in_time() -> bool:
            if compiling.ANYWHERE.clock() - began > SECONDS_PER_RUN:
                error = f"In this demo a run can train for {SECONDS_PER_RUN} seconds. {WAY_OUT}"
                self.store.update(lease, status="failed", error=error)
            return wanted()

        failure = worker.train(lease, is_wanted_and_in_time)
        self.seconds_used += compiling.ANYWHERE.clock() - began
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
                raise InputError(TIME_IS_UP)
            data = self.store.datasets.summary(plan.dataset)
            needed = bytes_needed(model_class(plan.model), data, Settings.of(plan.settings))
            if needed > MEMORY_PER_RUN:
                raise InputError(
                    f"{plan.label} would need about {readable_size(needed)} of memory, and in this "
                    f"demo a run can have {readable_size(MEMORY_PER_RUN)}. {WAY_OUT}"
                )
        check_disk(self.store)
        super().submit(plans, *others, **named)

    def prefetch(self, plans: Sequence[Plan], client: str) -> None:
        """It would not give way to another visitor's run."""

    def _seconds_left(self) -> float:
        return SECONDS_PER_VISITOR - sum(worker.seconds_used for worker in self._borrowed)


def check_disk(store: Store) -> None:
    used = 0
    for path in store.home.rglob("*.*"):
        with suppress(OSError):  # a worker has just removed it
            used += path.stat().st_size
    if used > DISK_PER_VISITOR:
        raise InputError(
            f"This demo keeps {readable_size(DISK_PER_VISITOR)} for a browser. Delete some runs or "
            "data, and empty the bin."
        )
