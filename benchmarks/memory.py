"""The memory of a process and its children, sampled in the background."""

import threading
from contextlib import suppress
from typing import Self

import psutil


def bytes_in_use(process: psutil.Process) -> int:
    """Shared pages count once, where the system can say how they are shared."""
    with suppress(psutil.Error):
        memory = process.memory_full_info()
        return int(getattr(memory, "pss", memory.rss))
    return 0


class MemoryWatch(threading.Thread):
    def __init__(self, root: psutil.Process, seconds: float = 0.5) -> None:
        super().__init__(daemon=True)
        self.root, self.seconds, self.done = root, seconds, threading.Event()
        self.own: list[int] = []
        self.together: list[int] = []

    def run(self) -> None:
        with suppress(psutil.NoSuchProcess):
            while not self.done.wait(self.seconds):
                self.own.append(bytes_in_use(self.root))
                self.together.append(self.own[-1] + sum(map(bytes_in_use, self.root.children())))

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.done.set()
        self.join()
