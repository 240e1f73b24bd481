"""Hands queued runs to workers, and leaves none claiming to run when it closes."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path
from typing import Self, TypeVar

from recsys_core import compiling
from recsys_core.errors import StoreError
from recsys_core.splits.split import check_split
from recsys_core.store.runs import Lease, Plan, Run
from recsys_core.store.store import Store
from recsys_core.workers.fair_queue import FairQueue, Priority, QueuedRun
from recsys_core.workers.local import POLL_SECONDS, ProcessWorker, Worker, default_worker_count
from recsys_core.workers.progress import COMPILING, Progress, Show, run_bars

IDLE_SECONDS = 0.5
T = TypeVar("T")


class Pool(AbstractContextManager["Pool"]):
    def __init__(self, store: Store, workers: Sequence[Worker]) -> None:
        self.store, self.workers = store, workers
        self.store_error: str | None = None  # a fault that could not be written to the store
        self.closed = False
        self._queue, self._changed = FairQueue(), threading.Condition()
        self._busy: dict[Worker, QueuedRun] = {}
        self._leases: dict[Worker, Lease] = {}  # each worker's latest
        self._on_gpu: dict[Worker, float] = {}  # a run that gives way keeps its share until it ends
        self._threads = [
            threading.Thread(target=self._serve, args=(worker,), daemon=True) for worker in workers
        ]
        for thread in self._threads:
            thread.start()

    @classmethod
    def start(
        cls,
        store: Store,
        count: int | None = None,
        ray: str | None = None,
        plugins: Sequence[Path] = (),
        warm: bool = True,
    ) -> Self:
        if ray:
            from recsys_core.workers.ray_cluster import connect

            return cls(store, connect(store, ray, count))
        count = count or default_worker_count()
        return cls(store, [ProcessWorker(store, plugins, warm, place) for place in range(count)])

    @property
    def is_compiling(self) -> bool:
        """Runs may have to wait for that. Wherever they do, say `progress.COMPILING`."""
        return compiling.ANYWHERE.is_under_way

    def submit(
        self,
        plans: Sequence[Plan],
        client: str = "",
        background: bool = False,
        temporary: int = 0,
    ) -> None:
        """Queue whichever of the plans are neither finished nor under way."""
        for dataset, protocol in {(plan.dataset, plan.protocol) for plan in plans}:
            check_split(self.store.datasets.split(dataset, protocol), protocol)
        shares = self._gpu_shares(plans)
        with self._changed:
            tickets = self._queue.tickets
            for gone in tickets.keys() - {r.id for r in self.store.runs(tickets) if r.active}:
                del tickets[gone]
            settled = [r for r in self.store.runs(p.id for p in plans) if r.active or r.finished]
            self._queue.check_room(client, len(plans) - len(settled))
            priority = Priority.SWEEP if background else Priority.WATCHED
            for plan in self.store.enqueue(plans, temporary):
                self._queue.put(QueuedRun(plan.id, client, priority, shares[plan.id]))
            wanted = {run.id for run in settled}
            for ticket in self._tickets():
                if ticket.run in wanted and ticket.priority > priority:
                    ticket.client, ticket.priority = client, priority
            for worker, lease in list(self._leases.items()):
                self._wanted(worker, lease)  # now, rather than when the worker next asks
            self._changed.notify_all()

    def prefetch(self, plans: Sequence[Plan], client: str) -> None:
        """Train these on workers that have nothing else to do, in place of the client's last."""
        shares = self._gpu_shares(plans)
        with self._changed:
            wanted = {plan.id for plan in plans}
            if outdated := [run for run in self.prefetching(client) if run not in wanted]:
                self.store.cancel_prefetch(outdated)
                for run in outdated:
                    if not self.store.runs([run]):
                        self._queue.tickets.pop(run, None)
            for plan in self.store.enqueue_prefetch(plans) if plans else ():
                self._queue.put(QueuedRun(plan.id, client, Priority.PREFETCH, shares[plan.id]))
            self._changed.notify_all()

    def prefetching(self, client: str) -> list[str]:
        return self.asked_by(client, Priority.PREFETCH)

    def asked_by(self, client: str, priority: Priority) -> list[str]:
        """The runs that are waiting or in training, and perhaps some that were stopped."""
        with self._changed:
            return [t.run for t in self._tickets() if t.client == client and t.priority == priority]

    def complete(self, plans: Sequence[Plan], show: Show | None = None) -> list[Run]:
        """Submit, and wait until none of the runs is active."""

        def step() -> Progress:
            self.store.recover()
            runs[:] = self.store.runs(plan.id for plan in plans)
            # Another process may have been training some of them, and ended.
            if orphans := [run.plan for run in runs if run.status == "interrupted"]:
                self.submit(orphans)
            return Progress(run_bars(runs), not orphans and not any(run.active for run in runs))

        runs: list[Run] = []
        self.submit(plans)
        self.wait(step, show)
        return runs

    def wait(self, step: Callable[[], Progress], show: Show | None = None) -> None:
        """Take the step again and again, and show what it gives, until that is done."""
        while not (error := self.store_error):
            progress = step()
            if show:
                show(progress._replace(note=COMPILING) if self.is_compiling else progress)
            if progress.is_done:
                return
            time.sleep(POLL_SECONDS)
        raise StoreError(error)

    def close(self) -> None:
        with self._changed, suppress(StoreError):
            self.closed = True
            self._changed.notify_all()
            self.store.stop((ticket.run for ticket in self._tickets()), "interrupted")
        for worker in self.workers:
            worker.close()
        for thread in self._threads:
            thread.join(timeout=5)

    def __exit__(self, *error: object) -> None:
        self.close()

    def _tickets(self) -> list[QueuedRun]:
        return [*self._queue.tickets.values(), *self._busy.values()]

    def _gpu_shares(self, plans: Sequence[Plan]) -> dict[str, float]:
        shares = dict.fromkeys((plan.id for plan in plans), 0.0)
        for plan in plans:
            if plan.device == "cuda" and any(worker.shares_gpu for worker in self.workers):
                from recsys_core.workers.gpu import share_needed  # which loads PyTorch

                shares[plan.id] = share_needed(self.store, plan)
        return shares

    def _serve(self, worker: Worker) -> None:
        while not self.closed:
            worker.prepare()
            with self._changed:
                ticket = None if self.closed else self._queue.take(1 - sum(self._on_gpu.values()))
                if not ticket:
                    self._changed.wait(0 if self.closed else IDLE_SECONDS)
                    continue
                self._busy[worker], self._on_gpu[worker] = ticket, ticket.gpu_share
            self._train(worker, ticket)
            with self._changed:
                self._busy.pop(worker, None)
                if self._on_gpu.pop(worker):
                    self._changed.notify_all()

    def _train(self, worker: Worker, ticket: QueuedRun) -> None:
        lease = self._retry(partial(self.store.claim, ticket.run))
        if not lease:
            return
        self._leases[worker] = lease
        if failure := worker.train(lease, partial(self._wanted, worker, lease)):
            self._retry(partial(self.store.update, lease, status="failed", error=failure))

    def _retry(self, write: Callable[[], T]) -> T | None:
        """Keep trying: a full disk can be emptied, and the run must not be left in limbo."""
        while not self.closed:
            try:
                result, self.store_error = write(), None
                return result
            except StoreError as error:
                self.store_error = str(error)
                time.sleep(IDLE_SECONDS)
        return None

    def _wanted(self, worker: Worker, lease: Lease) -> bool:
        with self._changed, suppress(StoreError):
            ticket = self._busy.get(worker)
            if ticket and self._gives_way(ticket) and self.store.update(lease, status="queued"):
                self._queue.put(self._busy.pop(worker))
            return self.store.holds(lease)
        return True

    def _gives_way(self, ticket: QueuedRun) -> bool:
        """To a run of higher priority that has no free worker, or no room on the GPU."""
        busy = self._busy.values()
        free, gpu_free = len(self.workers) - len(busy), 1 - sum(each.gpu_share for each in busy)
        waiting = self._queue.waiting_for_gpu(gpu_free)
        if ticket.gpu_share and waiting and waiting.priority < ticket.priority:
            return True
        lowest = max(each.priority for each in busy)
        return ticket.priority == lowest and self._queue.ahead_of(lowest, gpu_free) > free
