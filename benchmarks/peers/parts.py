"""A folder of train, valid and test files, as arrays. NumPy only, as every side imports it."""

from functools import cached_property
from pathlib import Path

import numpy as np

LIKE_FROM = 4


def part_path(folder: Path | str, part: str) -> Path:
    plain = Path(folder, f"{part}.csv")
    return plain if plain.exists() else plain.with_suffix(".csv.gz")


def read_part(folder: Path | str, part: str) -> np.ndarray:
    """User, item and, if the file has one, rating. All are whole numbers."""
    return np.loadtxt(part_path(folder, part), int, delimiter=",", skiprows=1, ndmin=2)[:, :3]


class Parts:
    """Read when first asked for, so that a side with a loader of its own is not charged twice."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = folder

    @cached_property
    def train(self) -> np.ndarray:
        return read_part(self.folder, "train")

    @cached_property
    def valid(self) -> np.ndarray:
        return read_part(self.folder, "valid")

    @cached_property
    def shape(self) -> tuple[int, int]:
        """Tables of this many users and items can be indexed by id."""
        highest = np.maximum(self.train.max(0), self.valid.max(0))
        return int(highest[0]) + 1, int(highest[1]) + 1

    @cached_property
    def trained_ids(self) -> int:
        """A table's other rows, such as padding, are not counted as parameters."""
        return len(np.unique(self.train[:, 0])) + len(np.unique(self.train[:, 1]))
