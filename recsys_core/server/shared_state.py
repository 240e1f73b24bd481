"""What all browsers share, for as long as the server lives: the store, the workers, searches."""

import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from recsys_core.data.dataset import Dataset, Summary
from recsys_core.errors import ArenaError
from recsys_core.server.config import ServerConfig
from recsys_core.store.store import Store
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
            cls._current = cls._current or cls._start(ServerConfig.from_environment())
            return cls._current

    @classmethod
    def _start(cls, config: ServerConfig) -> "SharedState":
        if config.demo:
            from recsys_core.server.demo import Demo

            return Demo(config)
        return cls(config, Pool.start(Store(), config.workers, config.ray, config.plugins))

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

    @staticmethod
    def read_built_in(name: str) -> Dataset:
        from recsys_core.readers.loading import load

        return load(name)

    def built_in(self, name: str) -> Summary:
        """Loaded on first use, and again if it has been deleted."""
        with self._loading:
            with suppress(KeyError, ArenaError):
                return self.store.datasets.summary(self._built_ins[name])
            stored = (s for s in self.store.datasets.summaries() if s.source == {"source": name})
            data = next(stored, None) or self.add_data(self.read_built_in(name))
            self._built_ins[name] = data.key
            return data
