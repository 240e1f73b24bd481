"""Loaded data sets on disk, each in a folder named by its content."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from recsys_core.data.dataset import DATASET_VERSION, Catalogue, Dataset, Summary
from recsys_core.data.notes import Notes
from recsys_core.errors import StoreError
from recsys_core.files import atomically, remove
from recsys_core.readers.summary import with_findings
from recsys_core.splits.protocol import SPLIT_VERSION, Protocol
from recsys_core.splits.split import Split, split_dataset
from recsys_core.store.split_files import folder_name, map_split, write_split


class DatasetStore:
    def __init__(self, home: Path) -> None:
        self.folder = home / "datasets"

    def add(self, data: Dataset) -> Summary:
        """Rows that are stored already keep the name that they have."""
        key, summary = data.summary.key, data.summary
        folder = self.folder / key
        if self._is_whole(key):
            return self.summary(key)  # which refuses one from a newer release
        with suppress(StoreError):
            summary = self.summary(key)
        if folder.exists() and not self._is_whole(key):  # another process may just have added it
            self.forget_splits()
            remove(folder)
        about = _to_json(summary)
        with atomically(folder) as scratch:
            scratch.mkdir(0o700)
            data.coded.to_parquet(scratch / "rows.parquet", index=False, use_dictionary=False)
            if data.summary.has_order_ids:
                data.order_ids.to_frame("id").to_parquet(scratch / "orders.parquet", index=False)
            (scratch / "catalogue.json").write_text(data.catalogue.to_json(), "utf-8")
            (scratch / "summary.json").write_text(about, "utf-8")
        return summary

    def has(self, key: str) -> bool:
        return (self.folder / key / "summary.json").exists()

    def summaries(self) -> list[Summary]:
        found = []
        for path in self.folder.glob("[0-9a-f]*/summary.json"):
            with suppress(StoreError):
                found.append(self.summary(path.parent.name))
        return sorted(found, key=lambda summary: summary.name.lower())

    def summary(self, key: str) -> Summary:
        with self._reading(key) as folder:
            stored = json.loads((folder / "summary.json").read_bytes())
        if stored["version"] > DATASET_VERSION:
            raise StoreError("This data set was stored by a newer Recsys Arena. Upgrade to use it.")
        summary = Summary.from_dict(stored)
        return summary if summary.version == DATASET_VERSION else self._upgraded(summary)

    def _upgraded(self, summary: Summary) -> Summary:
        """The rows stay as they are, and so do the runs on them."""
        data = with_findings(Dataset(summary, self.catalogue(summary.key), self._rows(summary.key)))
        path = self.folder / summary.key / "summary.json"
        with suppress(StoreError), atomically(path) as scratch:  # it opens on a full disk too
            scratch.write_text(_to_json(data.summary), "utf-8")
        return data.summary

    def catalogue(self, key: str) -> Catalogue:
        with self._reading(key) as folder:
            return _read_catalogue(folder)

    def dataset(self, key: str) -> Dataset:
        data = Dataset(self.summary(key), self.catalogue(key), self._rows(key))
        if not data.summary.has_order_ids:
            return data
        with self._reading(key) as folder:
            return replace(data, order_ids=pd.read_parquet(folder / "orders.parquet")["id"])

    def times(self, data: Summary) -> np.ndarray:
        """Of every row, in seconds. It is empty if the data has none."""
        return self._rows(data.key, ["time"])["time"].to_numpy() if data.has_time else np.zeros(0)

    def _rows(self, key: str, columns: list[str] | None = None) -> pd.DataFrame:
        with self._reading(key) as folder:
            return pd.read_parquet(folder / "rows.parquet", columns=columns)

    def split(self, key: str, protocol: Protocol) -> Split:
        """The split as memory-mapped arrays, so that every process shares one copy."""
        folder = self.folder / key / "splits" / folder_name(self.summary(key), protocol)
        if was_stored := folder.exists():
            with suppress(OSError, ValueError, EOFError):  # damaged, and so made again
                return _map_split(folder)
        if protocol.split_version != SPLIT_VERSION:
            raise StoreError("Another release made this run's split. Train the model again.")
        split = split_dataset(self.dataset(key), protocol)
        if was_stored:
            remove(folder)
        with atomically(folder) as scratch:
            write_split(split, scratch)
        with self._reading(key):
            return _map_split(folder)

    def forget_splits(self) -> None:
        """Or a deleted split would go on taking memory and disk space."""
        _map_split.cache_clear()

    def _is_whole(self, key: str) -> bool:
        with suppress(StoreError), self._reading(key) as folder:
            if json.loads((folder / "summary.json").read_bytes())["version"] <= DATASET_VERSION:
                json.loads((folder / "catalogue.json").read_bytes())
                if "order_id" in pq.read_schema(folder / "rows.parquet").names:
                    pq.read_metadata(folder / "orders.parquet")
            return True
        return False

    @contextmanager
    def _reading(self, key: str) -> Iterator[Path]:
        folder = self.folder / key
        try:
            yield folder
        except (OSError, ValueError) as error:
            if not folder.exists():
                raise StoreError("This data set has been deleted. Load it again.") from error
            raise StoreError(f"The data set in {folder} cannot be read: {error}") from error


def _to_json(summary: Summary) -> str:
    fields = asdict(replace(summary, notes=Notes()))
    return json.dumps(fields | {"notes": summary.notes.to_stored()})


@lru_cache(maxsize=4)
def _read_catalogue(folder: Path) -> Catalogue:
    catalogue = Catalogue.from_json((folder / "catalogue.json").read_text("utf-8"))
    columns = json.loads((folder / "summary.json").read_bytes())["notes"].get("columns", ())
    # Before version 5, titles were only shown.
    return catalogue.with_titles() if "title" in columns else catalogue


@lru_cache(maxsize=2)
def _map_split(folder: Path) -> Split:
    return map_split(folder, _read_catalogue(folder.parents[1]))
