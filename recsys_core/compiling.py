"""Whether kernels are being compiled, and clocks that stand still for as long as they are.

Budgets, estimates and recorded times are read from these clocks, so a first start costs them
nothing.
"""

import math
import threading
import time
from collections.abc import Callable

SECONDS_BETWEEN_KERNELS = 1.0


class Compiling:
    """A `with` block is one spell of it. Spells may nest or overlap, on any threads."""

    def __init__(self, on_change: Callable[[bool], object] = lambda is_on: None) -> None:
        self.on_change = on_change
        self._lock = threading.Lock()
        self._spells, self._seconds, self._changed_at = 0, 0.0, -math.inf

    def count(self, begins: bool) -> None:
        """A spell begins, or ends."""
        with self._lock:
            was_on, now = self.is_on, time.perf_counter()
            self._seconds += now - self._changed_at if was_on else 0
            self._spells, self._changed_at = self._spells + (1 if begins else -1), now
            if self.is_on != was_on:
                self.on_change(self.is_on)

    def follow(self, is_on: bool) -> None:
        """Take on the state that another process reports."""
        if is_on != self.is_on:
            self.count(is_on)

    def clock(self) -> float:
        with self._lock:
            return (self._changed_at if self.is_on else time.perf_counter()) - self._seconds

    @property
    def is_on(self) -> bool:
        return self._spells > 0

    @property
    def is_under_way(self) -> bool:
        """Also in the moment between two kernels, so that a message does not flicker."""
        return self.is_on or time.perf_counter() - self._changed_at < SECONDS_BETWEEN_KERNELS

    @property
    def has_begun(self) -> bool:
        return self._changed_at > -math.inf

    def __enter__(self) -> None:
        self.count(True)

    def __exit__(self, *error: object) -> None:
        self.count(False)


ANYWHERE = Compiling()  # in this process, or in any worker of its pools
HERE = Compiling(ANYWHERE.count)
