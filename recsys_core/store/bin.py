"""Deleted runs and data sets, kept for a while so that deleting can be undone.

Each entry is a folder laid out like the store itself, so the same migrations apply to it.
"""

import json
import time
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from recsys_core.errors import InputError, StoreError
from recsys_core.files import atomically, move, remove
from recsys_core.store import upkeep
from recsys_core.store.database import AMONG, IS_ACTIVE, Database
from recsys_core.store.datasets import DatasetStore
from recsys_core.store.runs import Plan
from recsys_core.text.phrases import counted

DAYS_KEPT = 7
MOST_NAMED = 12
RUN_COLUMNS = {"runs": "id", "points": "run", "influences": "run", "selections": "run"}


@dataclass(frozen=True)
class BinEntry:
    """What one deletion removed."""

    id: str
    label: str
    deleted: float
    runs: list[str]
    dataset: str | None

    @property
    def expiry(self) -> str:
        return time.strftime("%d %b %H:%M", time.localtime(self.deleted + DAYS_KEPT * 86_400))


def name_runs(labels: dict[str, str]) -> str:
    """From each run's label by its id."""
    named = [f"{label} ({run[:6]})" for run, label in labels.items()]
    more = f"; and {len(named) - MOST_NAMED:,} more" if named[MOST_NAMED:] else ""
    start = "the run " if len(named) == 1 else f"{len(named):,} runs: "
    return start + "; ".join(named[:MOST_NAMED]) + more


def name_dataset(name: str, runs: int) -> str:
    return f"the data set {name} and its {counted(runs, 'run')}"


class Bin:
    def __init__(self, home: Path, database: Database, datasets: DatasetStore) -> None:
        self.home, self.database, self.datasets = home, database, datasets
        self.folder = home / "bin"

    def entries(self) -> list[BinEntry]:
        """Newest first. Those whose time is up are removed on the way."""
        found = []
        for path in self.folder.glob("[0-9a-f]*/entry.json"):
            with suppress(OSError, ValueError, TypeError):  # going, or not written by this release
                found.append(BinEntry(**json.loads(path.read_bytes())))
        oldest = time.time() - DAYS_KEPT * 86_400
        self.empty(entry for entry in found if entry.deleted < oldest)
        return sorted((e for e in found if e.deleted >= oldest), key=lambda e: -e.deleted)

    def empty(self, entries: Iterable[BinEntry]) -> None:
        """Writes nothing, so that it also works on a full disk."""
        for entry in entries:
            remove(self.folder / entry.id / "entry.json")
            remove(self.folder / entry.id)

    def delete_runs(self, ids: Iterable[str]) -> BinEntry | None:
        """None if they have all gone already."""
        with self.database.transaction():
            sql = f"SELECT id, name, plan FROM runs WHERE id {AMONG}"
            rows = self.database.query(sql, json.dumps(list(ids)))
            labels = {run: name or Plan.from_json(plan).label for run, name, plan in rows}
            return self._put(name_runs(labels), list(labels), None) if labels else None

    def delete_dataset(self, key: str, shown_runs: Collection[str]) -> BinEntry | None:
        """With its runs. None if it has gone already."""
        with self.database.transaction():
            if not self.datasets.has(key):
                return None
            name = self.datasets.summary(key).name
            sql = "SELECT id, temporary OR prefetched FROM runs WHERE dataset = ?"
            rows = self.database.query(sql, key)
            if any(run not in shown_runs and not temporary for run, temporary in rows):
                raise InputError(f"Nothing was deleted: {name} has new runs since you last looked.")
            self.datasets.forget_splits()
            return self._put(name_dataset(name, len(shown_runs)), [row[0] for row in rows], key)

    def restore(self, entry: BinEntry) -> bool:
        """False if it is no longer in the bin."""
        folder = self.folder / entry.id
        with self.database.transaction():
            if not (folder / "entry.json").exists():
                return False
            with self._database_of(entry) as binned:
                for (key,) in binned.query("SELECT DISTINCT dataset FROM runs"):
                    if key != entry.dataset and not self.datasets.has(key):
                        raise InputError("Its data set is deleted too. Restore that first.")
                for run in entry.runs:
                    self._reconcile(run, binned)
                _copy_rows(binned, self.database, entry)
            _move_files(folder, self.home)
        self.empty([entry])
        return True

    def _put(self, label: str, runs: list[str], dataset: str | None) -> BinEntry:
        """The entry is whole before anything leaves the store, so a crash loses nothing."""
        entry = BinEntry(uuid.uuid4().hex[:8], label, time.time(), runs, dataset)
        folder = self.folder / entry.id
        upkeep.release_if_disk_is_full(self.home)
        try:
            with self._database_of(entry) as binned:
                _copy_rows(self.database, binned, entry)
                binned.change("UPDATE runs SET temporary = 0")
                binned.change(f"UPDATE runs SET status = 'stopped' WHERE {IS_ACTIVE}")
            with atomically(folder / "entry.json") as scratch:
                scratch.write_text(json.dumps(asdict(entry)), "utf-8")
            if dataset:
                move(self.home / "datasets" / dataset, folder / "datasets" / dataset)
            for run in runs:
                move(self.home / "runs" / run, folder / "runs" / run)
        except StoreError:
            _move_files(folder, self.home)
            self.empty([entry])
            raise
        self.database.change(f"DELETE FROM runs WHERE id {AMONG}", json.dumps(runs))
        self.database.change("DELETE FROM trials WHERE dataset = ?", dataset)
        return entry

    def _reconcile(self, run: str, binned: Database) -> None:
        """For a run that was trained again meanwhile: keep a finished copy, and both notes."""
        sql = "SELECT status, name, note, prefetched FROM runs WHERE id = ?"
        for new in self.database.query(sql, run):
            (old,) = binned.query(sql, run)
            name, unasked = new["name"] or old["name"], new["prefetched"] and old["prefetched"]
            texts = [new["note"], old["name"] != name and old["name"], old["note"]]
            note = " · ".join(dict.fromkeys(filter(None, texts)))
            if old["status"] == "finished" != new["status"]:
                binned.copy_from(self.database, "selections", "run", [run])
                self.database.change("DELETE FROM runs WHERE id = ?", run)
            else:
                binned.change("DELETE FROM points WHERE run = ?", run)
                remove(binned.path.parent / "runs" / run / "checkpoint.safetensors")
            for each in self.database, binned:
                keep = "UPDATE runs SET name = ?, note = ?, temporary = 0, prefetched = ? "
                each.change(keep + "WHERE id = ?", name, note, unasked, run)

    @contextmanager
    def _database_of(self, entry: BinEntry) -> Iterator[Database]:
        path = self.folder / entry.id / "store.sqlite"
        with closing(Database(path)) as binned, binned.transaction():
            yield binned


def _copy_rows(source: Database, target: Database, entry: BinEntry) -> None:
    for table, column in RUN_COLUMNS.items():
        target.copy_from(source, table, column, entry.runs)
    if entry.dataset and not target.query("SELECT 1 FROM trials WHERE dataset = ?", entry.dataset):
        target.copy_from(source, "trials", "dataset", [entry.dataset])


def _move_files(source: Path, target: Path) -> None:
    for part in [*source.glob("datasets/*"), *source.glob("runs/*")]:
        move(part, target / part.relative_to(source))
