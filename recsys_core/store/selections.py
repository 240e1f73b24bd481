"""What each browser has trained and pinned, and the set-up that it last used."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from recsys_core.store.database import AMONG
from recsys_core.store.store import Store


class Training(NamedTuple):
    setup: dict[str, str]  # as in a link; empty for a run that came from elsewhere
    runs: list[str]


@dataclass(frozen=True)
class Selection:
    """A selected run is pinned or, once it is hidden, listed in the history."""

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
                    "ON CONFLICT (browser, run) DO UPDATE SET hidden = excluded.hidden",
                    *(self.browser, hidden, run),
                )

    def pinned(self, arena: str) -> list[str]:
        return [run for run, hidden in self.hidden_by_run(arena).items() if not hidden]

    def outdated_pins(self, dataset: str) -> list[str]:
        """Those on this data that no protocol of today can show."""
        sql = "SELECT run FROM selections WHERE browser = ? AND NOT hidden"
        runs = self.store.runs(row[0] for row in self.store.database.query(sql, self.browser))
        return [r.id for r in runs if r.plan.dataset == dataset and r.plan.protocol.is_outdated]

    def has_trained(self) -> bool:
        sql = "SELECT 1 FROM trainings WHERE browser = ? LIMIT 1"
        return bool(self.store.database.query(sql, self.browser))

    def record(self, arena: str, setup: Mapping[str, str], ids: Sequence[str]) -> None:
        """Make this the latest training."""
        self.store.keep(ids)
        row = self.browser, arena, json.dumps(setup), json.dumps(ids)
        self.store.database.change("REPLACE INTO trainings VALUES (?, ?, ?, ?)", *row)

    def history(self, arena: str) -> list[Training]:
        """Newest first."""
        sql = "SELECT setup, runs FROM trainings WHERE browser = ? AND arena = ? ORDER BY -rowid"
        rows = self.store.database.query(sql, self.browser, arena)
        found = [Training(json.loads(setup), json.loads(runs)) for setup, runs in rows]
        listed = {run for training in found for run in training.runs}
        others = (run for run in reversed(self.hidden_by_run(arena)) if run not in listed)
        return [*found, *(Training({}, [run]) for run in others)]

    def clear(self, arena: str) -> None:
        """The runs themselves stay."""
        selected = json.dumps(list(self.hidden_by_run(arena)))
        with self.store.database.transaction():
            sql = f"DELETE FROM selections WHERE browser = ? AND run {AMONG}"
            self.store.database.change(sql, self.browser, selected)
            sql = "DELETE FROM trainings WHERE browser = ? AND arena = ?"
            self.store.database.change(sql, self.browser, arena)

    def last_setup(self) -> dict[str, str] | None:
        """None on a first visit."""
        rows = self.store.database.query("SELECT setup FROM browsers WHERE id = ?", self.browser)
        return json.loads(rows[0][0]) if rows else None

    def remember(self, setup: dict[str, str]) -> None:
        self.store.database.change(
            "REPLACE INTO browsers VALUES (?, ?)", self.browser, json.dumps(setup)
        )


def stop_unwatched(store: Store, ids: Iterable[str], asker: str | None = None) -> None:
    """A run goes on if it is pinned, in someone's latest training, or another process's.

    The charts of an `asker`, the browser in which Stop was pressed, keep nothing going.
    """
    rows = store.database.query(
        f"SELECT id FROM runs WHERE owner = ? AND id {AMONG} "
        "AND id NOT IN (SELECT run FROM selections WHERE NOT hidden AND browser IS NOT ?) "
        "AND id NOT IN (SELECT value FROM trainings, json_each(trainings.runs) "
        "WHERE trainings.rowid IN "
        "(SELECT max(rowid) FROM trainings WHERE browser IS NOT ? GROUP BY browser))",
        *(store.owner, json.dumps(list(ids)), asker, asker),
    )
    store.stop(row[0] for row in rows)
