"""What each browser has on its charts, and the set-up that it last used."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from recsys_core.store.database import AMONG
from recsys_core.store.store import Store


@dataclass(frozen=True)
class Selection:
    store: Store
    browser: str

    def hidden_by_run(self, arena: str) -> dict[str, bool]:
        """The selected runs, oldest first, each with whether it is hidden."""
        rows = self.store.database.query(
            "SELECT run, hidden FROM selections JOIN runs ON run = id "
            "WHERE browser = ? AND arena = ? ORDER BY selections.rowid",
            *(self.browser, arena),
        )
        return {run: bool(hidden) for run, hidden in rows}

    def add(self, ids: Iterable[str], hidden: bool = False) -> None:
        with self.store.database.transaction():
            for run in ids:
                self.store.keep([run])
                self.store.database.change(
                    "INSERT INTO selections SELECT ?, id, ? FROM runs WHERE id = ? "
                    "ON CONFLICT DO UPDATE SET hidden = excluded.hidden",
                    *(self.browser, hidden, run),
                )

    def withdraw(self, ids: Iterable[str]) -> None:
        """Take runs off the charts, and stop those of ours that nobody else is watching."""
        ids = list(ids)
        sql = f"DELETE FROM selections WHERE browser = ? AND run {AMONG}"
        self.store.database.change(sql, self.browser, json.dumps(ids))
        stop_unwatched(self.store, ids)

    def last_setup(self) -> dict[str, str] | None:
        """None on a first visit."""
        rows = self.store.database.query("SELECT setup FROM browsers WHERE id = ?", self.browser)
        return json.loads(rows[0][0]) if rows else None

    def remember(self, setup: dict[str, str]) -> None:
        self.store.database.change(
            "REPLACE INTO browsers VALUES (?, ?)", self.browser, json.dumps(setup)
        )


def stop_unwatched(store: Store, ids: Iterable[str]) -> None:
    """A run that a command in another process is waiting for goes on too."""
    sql = f"SELECT id FROM runs WHERE owner = ? AND id {AMONG}"
    own = (row[0] for row in store.database.query(sql, store.owner, json.dumps(list(ids))))
    store.stop([run for run in own if not is_watched(store, run)])


def is_watched(store: Store, run: str) -> bool:
    return bool(store.database.query("SELECT 1 FROM selections WHERE run = ?", run))
