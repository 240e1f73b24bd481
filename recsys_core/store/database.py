"""The SQLite file, its versioned schema, and its failures in plain words."""

import json
import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from recsys_core.errors import StoreError
from recsys_core.files import make_private_folder

# The schema's version is the number of steps applied. Add steps; never edit a released one.
MIGRATIONS = (
    """
    CREATE TABLE runs (
        id TEXT PRIMARY KEY, dataset TEXT NOT NULL, arena TEXT NOT NULL, family TEXT NOT NULL,
        plan TEXT NOT NULL, status TEXT NOT NULL, owner TEXT, lease TEXT,
        progress REAL NOT NULL DEFAULT 0, seconds_left REAL,
        worker_seconds REAL NOT NULL DEFAULT 0, result TEXT, error TEXT,
        name TEXT, note TEXT NOT NULL DEFAULT '', colour INTEGER NOT NULL, created REAL NOT NULL);
    CREATE INDEX runs_by_arena ON runs (arena);
    CREATE INDEX runs_by_status ON runs (status);
    CREATE TABLE points (
        run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, epoch REAL NOT NULL,
        point TEXT NOT NULL, PRIMARY KEY (run, epoch)) WITHOUT ROWID;
    CREATE TABLE influences (
        run TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE, arrays BLOB NOT NULL);
    CREATE TABLE selections (
        browser TEXT NOT NULL, run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
        hidden INTEGER NOT NULL DEFAULT 0, UNIQUE (browser, run));
    CREATE INDEX selections_by_run ON selections (run);
    CREATE TABLE browsers (id TEXT PRIMARY KEY, setup TEXT NOT NULL);
    CREATE TABLE trials (study TEXT NOT NULL, dataset TEXT NOT NULL, trial TEXT NOT NULL);
    CREATE INDEX trials_by_study ON trials (study)
    """,
    # A temporary run is one that nobody has asked for by name. Only those go by themselves.
    "ALTER TABLE runs ADD COLUMN temporary INTEGER NOT NULL DEFAULT 0",
    """
    ALTER TABLE runs ADD COLUMN prefetched INTEGER NOT NULL DEFAULT 0;
    CREATE TABLE trainings (
        browser TEXT NOT NULL, arena TEXT NOT NULL, setup TEXT NOT NULL, runs TEXT NOT NULL,
        UNIQUE (browser, arena, runs))
    """,
    # The random split is no longer every table's default, so a set-up with pins on it names it.
    """
    UPDATE browsers SET setup = json_set(setup, '$.split', 'random')
    WHERE json_extract(setup, '$.split') IS NULL AND (
        SELECT min(json_extract(plan, '$.problem.split') = 'random')
        FROM selections JOIN runs ON run = runs.id
        WHERE browser = browsers.id AND NOT hidden AND dataset = json_extract(setup, '$.data'))
    """,
)
OLDEST_SQLITE = (3, 25)  # for window functions
AMONG = "IN (SELECT value FROM json_each(?))"
IS_ACTIVE = "status IN ('queued', 'running')"
CAUSES = {
    "SQLITE_FULL": "the disk is full",
    "SQLITE_IOERR": "the disk is full or failing",
    "SQLITE_READONLY": "the folder is read-only",
    "SQLITE_CANTOPEN": "the folder is read-only or cannot be reached",
    "SQLITE_NOTADB": "the file is damaged",
    "SQLITE_CORRUPT": "the file is damaged",
    "SQLITE_BUSY": "another program keeps it locked",
}


class Database:
    """One connection that threads take turns on."""

    def __init__(self, path: Path) -> None:
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise StoreError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and the store needs "
                f"{'.'.join(map(str, OLDEST_SQLITE))} or later. Use a Python with a newer one."
            )
        self.path = path
        with self._as_store_errors():
            # SQLite would take an empty file for a new store, and drop the log beside it.
            if any(path.parent.glob("runs/*")) and not (path.exists() and path.stat().st_size):
                raise StoreError(
                    f"The store in {path.parent} is damaged: it has a folder of runs, but "
                    f"{path.name} is empty or missing. Restore that file from a backup, or move "
                    "the folder `runs` away to start again."
                )
            make_private_folder(path.parent)
            self._shared: SharedConnection | None = connect(path)
            if self._version() < len(MIGRATIONS):
                self._migrate()

    def query(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        with self._turn() as connection:
            return connection.execute(sql, values).fetchall()

    def change(self, sql: str, *values: Any) -> int:
        """Returns the number of rows changed."""
        with self._turn() as connection:
            return connection.execute(sql, values).rowcount

    def copy_from(self, source: "Database", table: str, column: str, keys: Sequence[str]) -> None:
        """Add the source's rows that have one of these keys, apart from those already here."""
        for row in source.query(f"SELECT * FROM {table} WHERE {column} {AMONG}", json.dumps(keys)):
            self.change(f"INSERT OR IGNORE INTO {table} VALUES ({','.join('?' * len(row))})", *row)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._turn() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield

    def close(self) -> None:
        self._shared = None

    @contextmanager
    def _turn(self) -> Iterator[sqlite3.Connection]:
        if not (shared := self._shared):
            raise StoreError(f"The store {self.path} has been closed.")
        with shared.turn, self._as_store_errors():
            yield shared.sqlite

    def _version(self) -> int:
        version = self.query("PRAGMA user_version")[0][0]
        if version > len(MIGRATIONS):
            raise StoreError(
                f"The store in {self.path.parent} is from a newer version of Recsys Arena. "
                "Upgrade, or set RECSYS_HOME to another folder."
            )
        return int(version)

    def _migrate(self) -> None:
        with self.transaction():
            for step in MIGRATIONS[self._version() :]:
                for statement in step.split(";"):
                    self.change(statement)
            self.change(f"PRAGMA user_version = {len(MIGRATIONS)}")
        self.query("PRAGMA journal_mode = WAL")

    @contextmanager
    def _as_store_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.DatabaseError) as error:
            name = getattr(error, "sqlite_errorname", "")
            causes = [cause for code, cause in CAUSES.items() if name.startswith(code)]
            cause = causes[0] if causes else getattr(error, "strerror", None) or error
            raise StoreError(
                f"The store {self.path} cannot be used: {cause}. "
                "Mend that, or set RECSYS_HOME to another folder."
            ) from error


class SharedConnection:
    """One for the whole process, closed when its last holder lets go.

    Every call from Python opens the store, and its result keeps it. With a connection each, a loop
    would run out of file descriptors.
    """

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
