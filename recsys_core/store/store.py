"""The store is the truth: every run, its state and its curve, shared by all processes."""

import json
import sqlite3
import time
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import safetensors.numpy

from recsys_core.errors import InputError
from recsys_core.files import default_home, make_private_folder, remove
from recsys_core.store import owners, upkeep
from recsys_core.store.bin import Bin
from recsys_core.store.database import AMONG, IS_ACTIVE, Database
from recsys_core.store.datasets import DatasetStore
from recsys_core.store.runs import TRIAL, Lease, Plan, Run

Curve = list[dict[str, Any]]

MOST_PREFETCHED, MOST_PREFETCHED_BYTES = 200, 500_000_000
UNASKED = "(temporary OR prefetched)"
IS_LEASED = "id = ? AND lease = ? AND status = 'running'"


class Store:
    def __init__(self, home: Path | None = None) -> None:
        self.home = home or default_home()
        upkeep.release_if_disk_is_full(self.home)
        self.database = Database(self.home / "store.sqlite")
        upkeep.hold_back(self.home)
        upkeep.shut_others_out(self.home)
        self.datasets = DatasetStore(self.home)
        self.bin = Bin(self.home, self.database, self.datasets)
        self.owner = owners.name_of(psutil.Process())
        self.bin.entries()  # which removes those whose time is up
        self.recover()

    # Reading

    def runs(self, ids: Iterable[str]) -> list[Run]:
        """In the order asked for, without those that are not stored."""
        wanted = list(dict.fromkeys(ids))
        rows = self.database.query(f"SELECT * FROM runs WHERE id {AMONG}", json.dumps(wanted))
        found = {row["id"]: _run(row) for row in rows}
        return [found[each] for each in wanted if each in found]

    def all_runs(self) -> list[Run]:
        """Newest first."""
        sql = "SELECT * FROM runs WHERE NOT prefetched ORDER BY created DESC, rowid DESC"
        return [_run(row) for row in self.database.query(sql)]

    def running_count(self) -> int:
        return self.database.query("SELECT count(*) FROM runs WHERE status = 'running'")[0][0]

    def find(self, prefix: str) -> Run:
        """The run whose id starts so."""
        if not prefix:  # as from a script's unset variable; it would match any run
            raise InputError("Give a run's id, or the start of one. See `recsys runs`.")
        sql = "SELECT * FROM runs WHERE instr(id, ?) = 1 AND NOT prefetched"
        rows = self.database.query(sql, prefix.lower())
        if len(rows) != 1:
            count = "Several runs have" if rows else "No run has"
            raise InputError(f"{count} an id that starts with {prefix!r}. See `recsys runs`.")
        return _run(rows[0])

    def curve(self, run: str) -> Curve:
        rows = self.database.query("SELECT point FROM points WHERE run = ? ORDER BY epoch", run)
        return json.loads(f"[{','.join(row[0] for row in rows)}]")

    def influence(self, run: str) -> dict[str, np.ndarray] | None:
        rows = self.database.query("SELECT arrays FROM influences WHERE run = ?", run)
        return safetensors.numpy.load(rows[0][0]) if rows else None

    def folder(self, run: str) -> Path:
        return self.home / "runs" / run

    def make_folder(self, run: str) -> None:
        with suppress(OSError):  # whatever is written next reports the cause
            make_private_folder(self.folder(run))

    def weights_path(self, run: str) -> Path:
        return self.folder(run) / "weights.safetensors"

    # The life of a run

    def enqueue(self, plans: Sequence[Plan], temporary: int = 0) -> list[Plan]:
        """Returns the plans that this process now has to train: not finished, not under way."""
        self.recover()
        with self.database.transaction():
            self.keep((plan.id for plan in plans), temporary)
            return [p for p in plans if self._insert(p, temporary) or self._reopen(p.id)]

    def enqueue_prefetch(self, plans: Sequence[Plan]) -> list[Plan]:
        """Like `enqueue`, but a run that someone has asked for, or that failed, is left alone."""
        with self.database.transaction():
            cut_off = [r for r in self.runs(p.id for p in plans) if r.status == "interrupted"]
            self._discard("prefetched", [run.id for run in cut_off] + self._surplus_prefetched())
            return [plan for plan in plans if self._insert(plan, True, prefetched=True)]

    def cancel_prefetch(self, ids: Iterable[str]) -> None:
        with self.database.transaction():
            self._discard("prefetched", [run.id for run in self.runs(ids) if run.active])

    def claim(self, run: str) -> Lease | None:
        lease = Lease(run, uuid.uuid4().hex)
        claimed = self.database.change(
            "UPDATE runs SET status = 'running', lease = ? "
            "WHERE id = ? AND status = 'queued' AND owner = ?",
            *(lease.token, run, self.owner),
        )
        return lease if claimed else None

    def holds(self, lease: Lease) -> bool:
        sql = f"SELECT 1 FROM runs WHERE {IS_LEASED}"
        return bool(self.database.query(sql, lease.run, lease.token))

    def update(self, lease: Lease, **columns: Any) -> bool:
        """Returns False, and changes nothing, if the lease has lapsed."""
        assignments = ", ".join(f"{name} = ?" for name in columns)
        sql = f"UPDATE runs SET {assignments} WHERE {IS_LEASED}"
        return bool(self.database.change(sql, *columns.values(), lease.run, lease.token))

    def rewind(self, lease: Lease, epoch: int) -> None:
        """Forget the points that will be trained again."""
        sql = f"DELETE FROM points WHERE run = (SELECT id FROM runs WHERE {IS_LEASED})"
        self.database.change(f"{sql} AND epoch > ?", lease.run, lease.token, epoch)

    def add_point(
        self, lease: Lease, point: dict[str, Any], alone: bool = False, **columns: Any
    ) -> bool:
        """If `alone`, it replaces the points so far."""
        with self.database.transaction():
            if held := self.update(lease, **columns):
                if alone:
                    self.rewind(lease, 0)
                sql = "INSERT OR REPLACE INTO points VALUES (?, ?, ?)"
                self.database.change(sql, lease.run, point["epoch"], json.dumps(point))
        return held

    def finish(
        self, lease: Lease, result: dict[str, Any], influence: dict[str, np.ndarray], seconds: float
    ) -> None:
        result = result | {"bytes": self._weights_size(lease.run)}
        columns = {"result": json.dumps(result), "progress": 1, "worker_seconds": seconds}
        arrays = safetensors.numpy.save(influence)
        with self.database.transaction():
            if self.update(lease, status="finished", **columns):
                self.database.change("REPLACE INTO influences VALUES (?, ?)", lease.run, arrays)

    def end_trial(self, lease: Lease, result: dict[str, Any], seconds: float) -> bool:
        """It is left stopped, with its validation figures. False if it is no longer a trial."""
        with self.database.transaction():
            columns = {"status": "stopped", "result": json.dumps(result), "worker_seconds": seconds}
            is_trial = any(run.temporary == TRIAL for run in self.runs([lease.run]))
            return is_trial and self.update(lease, **columns)

    def add_finished(
        self, plan: Plan, result: dict[str, Any], influence: dict[str, np.ndarray]
    ) -> Run:
        """Store a run that needs no training. One that is stored keeps its name and note."""
        with self.database.transaction():
            self._insert(plan, temporary=False)
            self.database.change(
                "UPDATE runs SET status = 'finished', progress = 1, plan = ?, result = ? "
                "WHERE id = ?",
                *(plan.to_json(), json.dumps(result | {"bytes": 0}), plan.id),
            )
            arrays = safetensors.numpy.save(influence)
            self.database.change("REPLACE INTO influences VALUES (?, ?)", plan.id, arrays)
            return self.runs([plan.id])[0]

    def stop(self, ids: Iterable[str], status: str = "stopped") -> None:
        sql = f"UPDATE runs SET status = ? WHERE id {AMONG} AND {IS_ACTIVE}"
        self.database.change(sql, status, json.dumps(list(ids)))

    def recover(self) -> None:
        """Mark the runs whose process is gone as interrupted."""
        for (owner,) in self.database.query(f"SELECT DISTINCT owner FROM runs WHERE {IS_ACTIVE}"):
            if not owners.is_alive(owner):
                sql = f"UPDATE runs SET status = 'interrupted' WHERE owner = ? AND {IS_ACTIVE}"
                self.database.change(sql, owner)

    # Housekeeping

    def annotate(self, run: str, name: str | None = None, note: str | None = None) -> bool:
        """None leaves a text as it is. Returns False if the run has gone."""
        sql = (
            "UPDATE runs SET name = nullif(coalesce(?, name), ''), note = coalesce(?, note), "
            "temporary = 0 WHERE id = ?"
        )
        return bool(self.database.change(sql, name and name.strip(), note, run))

    def keep(self, ids: Iterable[str], temporary: int = 0) -> None:
        """Someone wants these runs. Unless `temporary`, they now go only when they are deleted."""
        sql = f"UPDATE runs SET prefetched = 0, temporary = min(temporary, ?) WHERE {UNASKED}"
        self.database.change(f"{sql} AND id {AMONG}", temporary, json.dumps(list(ids)))

    def discard_temporary(self, ids: Iterable[str]) -> None:
        """Remove those of the runs that are still temporary, with no stay in the bin."""
        with self.database.transaction():
            self._discard("temporary", ids)

    def runs_on(self, dataset: str) -> list[str]:
        sql = "SELECT id FROM runs WHERE dataset = ? AND NOT prefetched"
        return [row[0] for row in self.database.query(sql, dataset)]

    def _discard(self, kind: str, ids: Iterable[str]) -> None:
        """Within a transaction, so that the rows that go are those that were read."""
        chosen, among = f"FROM runs WHERE {kind} AND id {AMONG}", json.dumps(list(ids))
        rows = self.database.query(f"SELECT id {chosen}", among)
        self.database.change(f"DELETE {chosen}", among)
        for (run,) in rows:
            remove(self.folder(run))

    def _surplus_prefetched(self) -> list[str]:
        """The oldest, once there are too many or they take too much of the disk."""
        rows = self.database.query(
            "SELECT id, count(*) OVER newer, total(json_extract(result, '$.bytes')) OVER newer "
            f"FROM runs WHERE prefetched AND NOT {IS_ACTIVE} WINDOW newer AS (ORDER BY rowid DESC)"
        )
        return [run for run, n, size in rows if n > MOST_PREFETCHED or size > MOST_PREFETCHED_BYTES]

    def _insert(self, plan: Plan, temporary: int, prefetched: bool = False) -> bool:
        if self.database.query("SELECT 1 FROM runs WHERE id = ?", plan.id):
            return False
        self.database.change(
            "INSERT INTO runs (id, dataset, arena, family, plan, status, owner, colour, created, "
            "temporary, prefetched) VALUES (?, ?, ?, ?, ?, 'queued', ?, 0, ?, ?, ?)",
            *(plan.id, plan.dataset, plan.protocol_key, plan.configuration, plan.to_json()),
            *(self.owner, time.time(), temporary, prefetched),
        )
        return True

    def _reopen(self, run_id: str) -> bool:
        """A finished run is trained again only if its weights are gone or cut short."""
        (run,) = self.runs([run_id])
        if run.active or (run.finished and run.result["bytes"] == self._weights_size(run.id)):
            return False
        sql = "UPDATE runs SET status = 'queued', owner = ?, error = NULL, result = NULL"
        return bool(self.database.change(f"{sql} WHERE id = ?", self.owner, run.id))

    def _weights_size(self, run: str) -> int:
        path = self.weights_path(run)
        return path.stat().st_size if path.exists() else 0


_read_plan = lru_cache(maxsize=4096)(Plan.from_json)


def _run(row: sqlite3.Row) -> Run:
    decoded = {"plan": _read_plan(row["plan"]), "result": json.loads(row["result"] or "{}")}
    return Run(**{name: row[name] for name in Run.__dataclass_fields__} | decoded)
