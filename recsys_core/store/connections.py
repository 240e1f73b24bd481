"""One connection to an SQLite file for the whole process, closed when its last holder lets go.

Every call from Python opens the store, and its result keeps it. With a connection each, a loop
would run out of file descriptors.
"""

import os
import sqlite3
import threading
import weakref
from pathlib import Path


class SharedConnection:
    def __init__(self, path: Path) -> None:
        self.turn = threading.RLock()
        self.sqlite = sqlite3.connect(
            path, timeout=20, isolation_level=None, check_same_thread=False
        )
        # Not at exit, when a daemon thread may be in the middle of a query.
        weakref.finalize(self, self.sqlite.close).atexit = False
        self.sqlite.row_factory = sqlite3.Row
        self.sqlite.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL")


_open = weakref.WeakValueDictionary[tuple[int, Path, int], SharedConnection]()
_opening = threading.Lock()


def connect(path: Path) -> SharedConnection:
    with _opening:
        # Only a new one: closing any descriptor of the file drops this process's locks on it.
        if not path.exists():
            path.touch(0o600)  # SQLite gives its log the same permissions
        # A forked child needs its own, and so does a file that has been replaced.
        key = os.getpid(), path.absolute(), path.stat().st_ino
        shared = _open[key] = _open.get(key) or SharedConnection(path)
        return shared
