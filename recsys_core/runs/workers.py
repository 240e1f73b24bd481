"""Places where a run can be trained."""

import json
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from recsys_core.runs.plan import Lease
from recsys_core.runs.store import Store

POLL_SECONDS = 0.05
SECONDS_TO_LET_GO = 0.9
MOST_WORKERS = 6
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "MKL", "OPENBLAS", "NUMBA")}
DIED = "Its worker process died, perhaps for lack of memory. Train it again to resume."


def default_worker_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # Each holds its own copy of PyTorch.
    return max(1, min(cores or 1, MOST_WORKERS, psutil.virtual_memory().total // 2_000_000_000))


class Worker:
    def __init__(self, store: Store) -> None:
        self.store = store

    def prepare(self) -> None:
        """Block until a run would start at once."""

    def train(self, lease: Lease, wanted: Callable[[], bool]) -> str | None:
        """Train while the run is `wanted`. Returns why it failed, if it did."""
        raise NotImplementedError

    def close(self) -> None:
        pass


class InlineWorker(Worker):
    """Trains in the caller's process, which then needs no `__main__` guard and no second import."""

    _turn = threading.Lock()  # PyTorch's generator and thread count belong to the whole process

    def train(self, lease: Lease, wanted: Callable[[], bool]) -> str | None:
        import torch

        from recsys_core.runs.recording import attempt

        with self._turn, torch.random.fork_rng(devices=[]):
            threads = torch.get_num_threads()
            try:
                return attempt(self.store, lease)
            finally:
                torch.set_num_threads(threads)


class ProcessWorker(Worker):
    """A child process that has paid for its imports before anyone clicks."""

    _warm: bool
    _answers: queue.SimpleQueue[str]

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._lock, self._closed = threading.Lock(), False
        self._spawn()

    def prepare(self) -> None:
        with self._lock:
            if self.process.poll() is not None and not self._closed:
                self._end()
                self._spawn()
        if not self._warm:
            self._warm = bool(self._answers.get())
            if not self._warm:
                self._end()

    def train(self, lease: Lease, wanted: Callable[[], bool]) -> str | None:
        if not self._warm:
            return "A worker process could not start. The terminal shows why."
        assert self.process.stdin
        with suppress(OSError, ValueError):  # a dead worker is noticed below
            print(json.dumps([lease.run, lease.token]), file=self.process.stdin, flush=True)
        last_wanted = time.monotonic()
        while time.monotonic() - last_wanted < SECONDS_TO_LET_GO:
            try:
                answer = self._answers.get(timeout=POLL_SECONDS)
            except queue.Empty:
                last_wanted = time.monotonic() if wanted() else last_wanted
                continue
            if answer:
                return json.loads(answer)
            break
        self._end()
        return DIED

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._end()

    def _spawn(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-m", "recsys_core.runs.worker_process", str(self.store.home)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=Path(__file__).parents[2],  # finds the package in a checkout that is not installed
            env=os.environ | ONE_THREAD,
        )
        self._warm, self._answers = False, queue.SimpleQueue[str]()
        threading.Thread(target=_relay, args=(self.process, self._answers), daemon=True).start()

    def _end(self) -> None:
        self.process.kill()
        self.process.wait()
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.close()


def _relay(process: subprocess.Popen[str], answers: queue.SimpleQueue[str]) -> None:
    """An empty answer means that the process has ended."""
    assert process.stdout
    with process.stdout:
        for line in process.stdout:
            answers.put(line)
    answers.put("")
