"""Loaded data sets on disk, each in a folder named by its content."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from recsys_core.data.dataset import Catalogue, Dataset, Notes, Summary
from recsys_core.data.protocol import SPLIT_VERSION, Protocol
from recsys_core.data.splits import PARTS, Rows, Split, split_dataset
from recsys_core.errors import StoreError
from recsys_core.files import atomically, remove

FORMAT_VERSION = 1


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
            self.release_files()
            remove(folder)
        about = json.dumps({"version": FORMAT_VERSION} | asdict(summary))
        with atomically(folder) as scratch:
            scratch.mkdir()
            data.coded.to_parquet(scratch / "rows.parquet", index=False, use_dictionary=False)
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
        if stored.pop("version") > FORMAT_VERSION:
            raise StoreError("This data set was stored by a newer Recsys Arena. Upgrade to use it.")
        return Summary(**stored | {"notes": Notes(**stored["notes"])})

    def catalogue(self, key: str) -> Catalogue:
        with self._reading(key) as folder:
            return _read_catalogue(folder)

    def dataset(self, key: str) -> Dataset:
        with self._reading(key) as folder:
            coded = pd.read_parquet(folder / "rows.parquet")
        return Dataset(self.summary(key), self.catalogue(key), coded)

    def split(self, key: str, protocol: Protocol) -> Split:
        """The split as memory-mapped arrays, so that every process shares one copy."""
        positives_only = protocol.task.keeps_positives_only(self.summary(key).value_kind)
        recipe = [protocol.split, protocol.split_seed, protocol.cutoff, positives_only]
        name = hashlib.sha256(json.dumps(recipe).encode()).hexdigest()[:12]
        name += f"-v{protocol.split_version}" * (protocol.split_version > 1)
        folder = self.folder / key / "splits" / name
        if not folder.exists():
            if protocol.split_version != SPLIT_VERSION:
                raise StoreError("Another release made this run's split. Train the model again.")
            split = split_dataset(self.dataset(key), protocol)
            with atomically(folder) as scratch:
                scratch.mkdir()
                for part in PARTS:
                    np.save(scratch / f"{part}-keys.npy", getattr(split, part).keys)
                    np.save(scratch / f"{part}-ratings.npy", getattr(split, part).ratings)
        with self._reading(key):
            return _map_split(folder)

    def release_files(self) -> None:
        """Windows cannot move or remove a file that is mapped."""
        _map_split.cache_clear()

    def _is_whole(self, key: str) -> bool:
        with suppress(StoreError), self._reading(key) as folder:
            if json.loads((folder / "summary.json").read_bytes())["version"] <= FORMAT_VERSION:
                json.loads((folder / "catalogue.json").read_bytes())
                pq.read_metadata(folder / "rows.parquet")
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


@lru_cache(maxsize=4)
def _read_catalogue(folder: Path) -> Catalogue:
    return Catalogue.from_json((folder / "catalogue.json").read_bytes())


@lru_cache(maxsize=2)
def _map_split(folder: Path) -> Split:
    def mapped(name: str) -> np.ndarray:
        # Copy-on-write, because PyTorch only wraps arrays that are writable.
        return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="c"))

    rows = [Rows(mapped(f"{part}-keys"), mapped(f"{part}-ratings")) for part in PARTS]
    return Split(_read_catalogue(folder.parents[1]), *rows)
