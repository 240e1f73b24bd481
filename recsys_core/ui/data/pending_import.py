"""Data on its way in: read, shown, corrected, and stored only once someone confirms it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd

from recsys_core.data.dataset import Dataset
from recsys_core.data.read_options import CLICK_OPTIONS, NONE, options_beside, parse_read_options
from recsys_core.errors import InputError
from recsys_core.readers.loading import read_dataset
from recsys_core.readers.rows import Rows
from recsys_core.temporary import TemporaryFolder
from recsys_core.ui.downloads import save_upload

PREVIEW_ROWS, PREVIEW_COLUMNS = 6, 40
SOLE_ROLES = ("user", "item", "rating", "time", "event")  # the title may share its column
OF_ITEM_TABLE = ("title", "price")  # roles whose column may be there
KIND_OPTIONS = ("numeric_columns", "category_columns", "ignored_columns")
VALUES_OF = {"event_column": "event_weights", "rating_column": "unrated"}


@dataclass
class Reading:
    """What one set of files and options gave."""

    outcome: Dataset | InputError | None = None
    preview: pd.DataFrame | None = None
    columns: list[str] = field(default_factory=list)
    table_columns: dict[str, list[str]] = field(default_factory=dict)  # by side: user or item

    @property
    def roles(self) -> dict[str, str]:
        return self.outcome.summary.notes.columns if isinstance(self.outcome, Dataset) else {}

    def keep_preview(self, rows: Rows) -> None:
        self.columns = rows.table.column_names
        self.table_columns = {side: table.column_names for side, table in rows.side_tables.items()}
        shown = rows.table.slice(0, PREVIEW_ROWS).select(self.columns[:PREVIEW_COLUMNS])
        self.preview = pd.DataFrame(shown.to_pydict()).astype("string")


def _given_up(held: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The data is either a click table or interactions, and a column is of one kind."""
    if (label := changes.get("label_column")) not in (None, NONE):
        return dict.fromkeys(held.keys() - options_beside(label))
    if label or changes.get("user_column") or changes.get("item_column"):
        return dict.fromkeys(CLICK_OPTIONS)
    moved = {column for name in KIND_OPTIONS for column in changes.get(name) or ()}
    moved.add(changes.get("group_column"))
    losing = (name for name in KIND_OPTIONS if moved.intersection(held.get(name, ())))
    return {name: [c for c in held[name] if c not in moved] or None for name in losing}


class PendingImport:
    """Uploads are copied at once, as Streamlit forgets them on a page switch."""

    def __init__(self) -> None:
        self.files: dict[str, Path] = {}  # source, and any of valid, test, users and items
        self.options: dict[str, Any] = {}
        self.file_changes = 0
        self._reading = Reading()
        self._uploads = TemporaryFolder()

    def upload(self, role: str, name: str, content: BytesIO) -> None:
        self.point_at(role, save_upload(self._uploads.path / role, name, content))

    def point_at(self, role: str, path: Path | None) -> None:
        """What was chosen for the file before goes with it."""
        stale = {"source": [*self.options], "users": ["user_join_column"]}.get(role, [])
        if role == "items":
            its_own = self._reading.table_columns.get("item", ())
            stale = [f"{each}_column" for each in OF_ITEM_TABLE]
            stale = ["item_join_column", *(n for n in stale if self.options.get(n) in its_own)]
        others = {other: file for other, file in self.files.items() if other != role}
        self.files = others | ({role: path} if path else {})
        self.file_changes += 1
        self.override(dict.fromkeys(stale))

    def override(self, options: Mapping[str, Any]) -> None:
        # These speak of a column's values, and so go with it.
        stale = {VALUES_OF[name]: None for name in options if name in VALUES_OF}
        chosen = self.options | stale | _given_up(self.options, options) | dict(options)
        self.options = {name: value for name, value in chosen.items() if value is not None}
        self._reading = Reading()

    @property
    def usable_options(self) -> list[str]:
        """The choices count too: a reading that ended in a question has no roles."""
        return options_beside(self._reading.roles.get("label", self.options.get("label_column")))

    def choose_column(self, role: str, column: str) -> None:
        """Another role gives the column up, and the user and the item swap in one step."""
        held = {
            each: self.options.get(f"{each}_column", self._reading.roles.get(each))
            for each in SOLE_ROLES
        }
        changes: dict[str, str | None] = {f"{role}_column": column}
        for rival in (each for each in SOLE_ROLES if each != role and held[each] == column):
            swaps = {role, rival} == {"user", "item"}
            changes[f"{rival}_column"] = held[role] if swaps else None
        self.override(changes)

    def read(self) -> Reading:
        """A superseded rerun goes on reading in its own thread, into a Reading that is let go."""
        reading, files, options = self._reading, self.files, self.options
        if reading.outcome is None:
            names = {role: self._name_for_later(path) for role, path in files.items()}
            try:
                parsed = parse_read_options(options)
                reading.outcome = read_dataset(files, parsed, names | options, reading.keep_preview)
            except InputError as error:
                reading.outcome = error.with_traceback(None)  # which would hold on to the tables
        return reading

    def _name_for_later(self, path: Path) -> str:
        return path.name if path.is_relative_to(self._uploads.path) else str(path.absolute())
