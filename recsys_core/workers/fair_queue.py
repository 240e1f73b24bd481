"""Whose run goes next."""

import itertools
from dataclasses import dataclass
from enum import IntEnum

from recsys_core.errors import InputError

MOST_PER_CLIENT = 600
MOST_IN_ALL = 3000


class Priority(IntEnum):
    """A run gives way to any that stands above it here."""

    WATCHED = 0
    SWEEP = 1
    PREFETCH = 2


@dataclass
class QueuedRun:
    run: str
    client: str
    priority: Priority
    gpu_share: float = 0  # of its memory


class FairQueue:
    """Within each priority, clients take turns."""

    def __init__(self) -> None:
        self.tickets: dict[str, QueuedRun] = {}
        self._last_turn: dict[str, int] = {}
        self._turns = itertools.count()

    def check_room(self, client: str, count: int) -> None:
        asked = [t for t in self.tickets.values() if t.priority != Priority.PREFETCH]
        own = sum(ticket.client == client for ticket in asked)
        if own + count > MOST_PER_CLIENT:
            raise InputError(
                f"That would make {own + count:,} of your runs wait, and the limit is "
                f"{MOST_PER_CLIENT}. Ask for fewer, or stop some."
            )
        if len(asked) + count > MOST_IN_ALL:
            raise InputError("The queue is full. Try again when some runs have finished.")

    def put(self, ticket: QueuedRun) -> None:
        self.tickets[ticket.run] = ticket

    def take(self, gpu_free: float = 1) -> QueuedRun | None:
        ticket = min(self._ready(gpu_free), key=self._place, default=None)
        if not ticket:
            return None
        self._last_turn[ticket.client] = next(self._turns)
        return self.tickets.pop(ticket.run)

    def ahead_of(self, priority: Priority, gpu_free: float) -> int:
        return sum(ticket.priority < priority for ticket in self._ready(gpu_free))

    def waiting_for_gpu(self, gpu_free: float) -> QueuedRun | None:
        """The next run for the GPU, if there is no room for it."""
        first = min(
            (t for t in self.tickets.values() if t.gpu_share), key=self._place, default=None
        )
        return first if first and first.gpu_share > gpu_free else None

    def _ready(self, gpu_free: float) -> list[QueuedRun]:
        """Smaller runs for the GPU do not pass one that waits, or it might never start."""
        is_held_up = self.waiting_for_gpu(gpu_free)
        return [t for t in self.tickets.values() if not (is_held_up and t.gpu_share)]

    def _place(self, ticket: QueuedRun) -> tuple[int, int]:
        return ticket.priority, self._last_turn.get(ticket.client, -1)
