"""Where a file for the user may go: never over anything but an earlier one of its kind."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from recsys_core.errors import InputError, StoreError
from recsys_core.files import is_stream, writing

START_BYTES = 4096


@dataclass(frozen=True)
class OutputKind:
    noun: str
    recognises: Callable[[Path], bool]  # by content, and whichever release wrote it

    def check(self, path: Path) -> None:
        """Refuse a path that cannot be written, or where writing would destroy something."""
        check_writable(path)
        with writing(path):
            if holds_data(path) and not (path.is_file() and self.recognises(path)):
                raise InputError(
                    f"{path} exists and is not {self.noun} that Recsys Arena wrote, so it is left "
                    "as it is. Choose another name, or delete it first."
                )


def check_writable(path: Path) -> None:
    with writing(path):
        if is_stream(path):
            return
        if path.is_dir():
            raise StoreError(f"Cannot write {path}: it is a folder.")
        folder = next(filter(Path.exists, Path(os.path.realpath(path)).parents))
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise StoreError(f"Cannot write {path}: no file can be made in {folder}.")


def holds_data(path: Path) -> bool:
    is_empty = path.is_file() and not path.stat().st_size
    return path.exists() and not is_empty and not is_stream(path)


def start_of(path: Path) -> bytes:
    """Enough of a file to tell its kind."""
    with path.open("rb") as file:
        return file.read(START_BYTES)
