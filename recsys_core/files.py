"""Where things are stored, and how they are written without ever being half there."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from recsys_core.errors import StoreError


def default_home() -> Path:
    home = os.environ.get("RECSYS_HOME") or platformdirs.user_data_dir("recsys-arena", False)
    return Path(home).expanduser().absolute()


@contextmanager
def atomically(target: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, which becomes `target` once it is whole."""
    scratch = target.parent / f".{uuid.uuid4().hex}.partial"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        # Folders are named by content, so one that appeared meanwhile is the same.
        if not (scratch.is_dir() and target.is_dir()):
            scratch.replace(target)
    except OSError as error:
        if not target.is_dir() or not scratch.is_dir():
            raise StoreError(f"Cannot write {target}: {error.strerror or error}.") from error
    finally:
        remove(scratch)


def move(source: Path, target: Path) -> None:
    """Move a file or folder, if there is one. Files that the target has already are kept."""
    try:
        if source.is_dir() and target.is_dir():
            for part in source.iterdir():
                move(part, target / part.name)
        elif source.exists() and not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
    except OSError as error:
        raise StoreError(f"Cannot move {source}: {error.strerror or error}.") from error


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    elif path.exists():
        path.unlink(missing_ok=True)


def readable_size(count: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if count < 1000:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:,.1f} TB"
