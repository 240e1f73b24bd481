"""Blocks of work on several threads.

Work is cut by its size alone, and the blocks' results are combined in order. So the number of
threads changes a run's speed, and never its digits.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import torch

from recsys_core import compiling

MOST_THREADS = 8
MOST_BLOCKS = 16
ROWS_PER_BLOCK = 1024
Piece = TypeVar("Piece")
Result = TypeVar("Result")


class _Caller(threading.local):
    threads = 1
    seconds_saved = 0.0


_caller = _Caller()


def keep_pytorch_to_one_thread() -> None:
    """Its own threads would change the digits, and lose their speed beside other work."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)


_pool = ThreadPoolExecutor(MOST_THREADS - 1, "recsys", initializer=keep_pytorch_to_one_thread)


def set_threads(count: int) -> None:
    """For `in_parallel`, when this thread calls it."""
    _caller.threads = max(1, min(count, MOST_THREADS))


@contextmanager
def with_pytorchs_threads() -> Iterator[None]:
    """Lend them to `in_parallel`, where they share all of the work and not only its products."""
    own, theirs = _caller.threads, torch.get_num_threads()
    set_threads(max(own, theirs))
    torch.set_num_threads(1)
    try:
        yield
    finally:
        _caller.threads = own
        torch.set_num_threads(theirs)


def thread_count() -> int:
    return _caller.threads


def one_core_clock() -> float:
    """Seconds, as if this thread had had no help and nothing to compile. So runs' times compare."""
    return compiling.HERE.clock() + _caller.seconds_saved


@cache
def row_blocks(
    rows: int, about: int = ROWS_PER_BLOCK, group: int = 1, most: int = MOST_BLOCKS
) -> tuple[slice, ...]:
    """Of nearly equal size, and of whole groups."""
    count = min(max(1, round(rows / about)), most)
    size = math.ceil(rows / group / count) * group
    return tuple(slice(start, min(start + size, rows)) for start in range(0, rows, size))


def in_parallel(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    """Each thread takes the next piece, so one that is kept from its core holds little up."""
    threads = _caller.threads
    if len(pieces) < 2 or threads < 2:
        return [work(piece) for piece in pieces]
    results: list[Any] = [None] * len(pieces)
    numbers = iter(range(len(pieces)))

    def take() -> float:
        began = time.thread_time()
        for n in numbers:
            results[n] = work(pieces[n])
        return time.thread_time() - began

    began, _caller.threads = time.perf_counter(), 1  # work within a piece stays on its thread
    helpers = [_pool.submit(take) for _ in range(min(threads, len(pieces)) - 1)]
    try:
        own = take()
    finally:
        _caller.threads = threads
        helped = sum(helper.result() for helper in helpers if not helper.cancel())
    _caller.seconds_saved += max(0.0, own + helped - (time.perf_counter() - began))
    return results
