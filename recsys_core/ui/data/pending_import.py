"""Data on its way in: read, shown, corrected, and stored only once someone confirms it."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import pandas as pd

from recsys_core.data.dataset import Dataset
from recsys_core.data.loading import read_dataset
from recsys_core.data.reading.options import parse_read_options
from recsys_core.data.reading.tables import Tables
from recsys_core.errors import InputError, StoreError

PREVIEW_ROWS, PREVIEW_COLUMNS = 6, 40


class PendingImport:
    """Uploads are copied at once, as Streamlit forgets them on a page switch."""

    def __init__(self) -> None:
        self.files: dict[str, Path] = {}  # source, and any of valid, test, users and items
        self.options: dict[str, Any] = {}
        self.columns: list[str] = []
        self.roles: dict[str, str] = {}
        self.preview: pd.DataFrame | None = None
        self.outcome: Dataset | InputError | None = None
        self._uploads = TemporaryDirectory(prefix="recsys-upload-")

    def upload(self, role: str, name: str, content: BinaryIO) -> None:
        path = Path(self._uploads.name, role, Path(name).name[-100:].lstrip(".") or role)
        try:
            path.parent.mkdir(exist_ok=True)
            with path.open("wb") as file:
                shutil.copyfileobj(content, file)
        except (OSError, ValueError) as error:
            raise StoreError(f"The upload cannot be saved: {error}") from error
        self.point_at(role, path)

    def point_at(self, role: str, path: Path | None) -> None:
        if role == "source":
            self.options = {}
        self.files.pop(role, None)
        if path:
            self.files[role] = path
        self.outcome = None

    def override(self, options: Mapping[str, Any]) -> None:
        self.options = {n: v for n, v in (self.options | dict(options)).items() if v is not None}
        self.outcome = None

    def read(self) -> Dataset | InputError:
        if self.outcome is None:
            self.preview, self.columns, self.roles = None, [], {}
            try:
                self.outcome = self._dataset()
            except InputError as error:
                self.outcome = error.with_traceback(None)  # which would hold on to the tables
        return self.outcome

    def _dataset(self) -> Dataset:
        options = parse_read_options(self.options)
        names = {role: self._name_for_later(path) for role, path in self.files.items()}
        data = read_dataset(self.files, options, names | self.options, self._keep_preview)
        self.roles = data.summary.notes.columns
        return data

    def _keep_preview(self, tables: Tables) -> None:
        table = tables.interactions
        self.columns = table.column_names
        shown = table.slice(0, PREVIEW_ROWS).select(self.columns[:PREVIEW_COLUMNS])
        self.preview = pd.DataFrame(shown.to_pydict()).astype("str")

    def _name_for_later(self, path: Path) -> str:
        return path.name if path.is_relative_to(self._uploads.name) else str(path.absolute())
