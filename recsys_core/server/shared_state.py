"""What all browsers share, for as long as the server lives: the store, the workers, searches."""

import os
import queue
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING

from recsys_core.cells import limits
from recsys_core.data.dataset import Dataset, Summary
from recsys_core.errors import ArenaError, InputError
from recsys_core.files import remove
from recsys_core.server import demo
from recsys_core.server.config import ServerConfig
from recsys_core.store.store import Store
from recsys_core.temporary import TemporaryFolder
from recsys_core.workers.local import ProcessWorker, Worker, default_worker_count
from recsys_core.workers.pool import Pool

if TYPE_CHECKING:
    from recsys_core.search.auto import Auto
    from recsys_core.search.tuner import Tuner


class SharedState:
    _current: "SharedState | None" = None
    _starting = threading.Lock()

    def __init__(self, config: ServerConfig, pool: Pool) -> None:
        self.config, self.pool, self.store = config, pool, pool.store
        self.last_seen = time.monotonic()
        self.tuners: dict[str, Tuner] = {}  # by study
        self.autos: dict[str, Auto] = {}  # by browser
        self._built_ins: dict[str, str] = {}
        self._loading = threading.Lock()

    @classmethod
    def get(cls) -> "SharedState":
        """A failure is not kept, so a page works as soon as its cause is mended."""
        with cls._starting:
            cls._current = cls._current or _start(ServerConfig.from_environment())
            return cls._current

    @classmethod
    def shut_down(cls) -> None:
        with cls._starting:
            if cls._current:
                cls._current.close()
            cls._current = None

    def for_browser(self, browser: str) -> "SharedState":
        return self

    def close(self) -> None:
        self.pool.close()

    def add_data(self, data: Dataset) -> Summary:
        return self.store.datasets.add(data)

    def built_in(self, name: str) -> Summary:
        """Loaded on first use, and again if it has been deleted."""
        read = _read_once if self.config.demo else _read  # every visitor stores the same data
        with self._loading:
            with suppress(KeyError, ArenaError):
                return self.store.datasets.summary(self._built_ins[name])
            stored = (s for s in self.store.datasets.summaries() if s.source == {"source": name})
            data = next(stored, None) or self.add_data(read(name))
            self._built_ins[name] = data.key
            return data


def _start(config: ServerConfig) -> SharedState:
    if config.demo:
        return Demo(config)
    return SharedState(config, Pool.start(Store(), config.workers, config.ray, config.plugins))


def _read(name: str) -> Dataset:
    from recsys_core.readers.loading import load

    return load(name)


_read_once = cache(_read)


class Demo(SharedState):
    """Each browser has a small store of its own. This one's holds no one's work."""

    def __init__(self, config: ServerConfig) -> None:
        limits.MAX_ROWS, limits.MAX_UNPACKED_BYTES = demo.MOST_ROWS, demo.MOST_UNPACKED_BYTES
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
                if len(self._visitors) >= demo.MOST_VISITORS:
                    self._forget(demo.SECONDS_KEPT_WHEN_FULL)
                if len(self._visitors) >= demo.MOST_VISITORS:
                    raise InputError("This demo is full. Try again in a few minutes.")
                pool = demo.CappedPool(self._new_store(), self._idle, len(self._workers))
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
            self._forget(demo.SECONDS_KEPT - 60)

    def _forget(self, seconds_absent: float) -> None:
        with self._admitting:
            for browser, visitor in list(self._visitors.items()):
                if time.monotonic() - visitor.last_seen > seconds_absent:
                    self._visitors.pop(browser).close()


class Visitor(SharedState):
    def add_data(self, data: Dataset) -> Summary:
        demo.check_disk(self.store)
        return super().add_data(data)

    def close(self) -> None:
        super().close()
        self.store.database.close()
        remove(self.store.home)
