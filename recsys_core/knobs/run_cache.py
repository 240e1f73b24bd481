"""Keeps what is worked out from a finished run, so that no redraw works it out again."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from recsys_core.errors import ArenaError
from recsys_core.store.store import Store

T = TypeVar("T")


def cached_by_run(work: Callable[..., T], maxsize: int) -> Callable[..., T]:
    """`work` takes a store and a run, and then anything that can be hashed."""

    @lru_cache(maxsize)
    def cached(store: Store, run: str, worker_seconds: float, *more: Any) -> T:
        """`worker_seconds` tells a run from the same one deleted and trained again."""
        if not (found := store.runs([run])):
            raise ArenaError("The run has been deleted.")
        return work(store, found[0], *more)

    return lambda store, run, *more: cached(store, run.id, run.worker_seconds, *more)
