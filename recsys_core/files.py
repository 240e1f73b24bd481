"""Where things are stored, and how they are written without ever being half there."""

import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from recsys_core.errors import StoreError
from recsys_core.temporary import TemporaryFolder

STDOUT_AND_STDERR = (1, 2)


def default_home() -> Path:
    home = os.environ.get("RECSYS_HOME") or platformdirs.user_data_dir("recsys-arena", False)
    return Path(home).expanduser().absolute()


def expanded(path: str | os.PathLike[str]) -> Path:
    """With the home folder in place of a leading `~`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises on ~nobody)


def make_private_folder(folder: Path) -> None:
    """With any that are missing above it. One that exists is left as it is."""
    for each in *reversed(folder.parents), folder:
        if not each.is_dir():
            each.mkdir(stat.S_IRWXU, exist_ok=True)


@contextmanager
def atomically(target: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, which becomes `target` once it is whole.

    A link or a pipe is written through, and a file that is replaced keeps its permissions.
    """
    with writing(target):
        if is_stream(target):
            with TemporaryFolder() as folder:
                yield (scratch := folder / target.name)
                with scratch.open("rb") as source, target.open("ab") as stream:
                    shutil.copyfileobj(source, stream)
        else:
            real = Path(os.path.realpath(target))
            real.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryFolder(real.parent) as folder:
                yield (scratch := folder / real.name)
                _replace(real, scratch)


@contextmanager
def writing(target: Path) -> Iterator[None]:
    """Puts a failure of the system in words for the user."""
    try:
        yield
    except BrokenPipeError:  # the reader has had enough, as `head` does
        raise
    except OSError as error:
        raise StoreError(f"Cannot write {target}: {error.strerror or error}.") from error


def is_stream(path: Path) -> bool:
    """A pipe, a terminal or /dev/null, or the file that the shell has sent our output to."""
    for descriptor in STDOUT_AND_STDERR:
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return True
    return path.is_fifo() or path.is_char_device()


def _replace(target: Path, scratch: Path) -> None:
    # Or a power cut could leave the new name on bytes that never reached the disk.
    for path in filter(Path.is_file, [scratch, *scratch.rglob("*")]):
        with path.open("r+b") as file:
            os.fsync(file.fileno())
    if target.is_file():
        _copy_permissions(target, scratch)
    try:
        scratch.replace(target)
    except OSError:
        # Folders are named by content, so one that appeared meanwhile is the same.
        if not (scratch.is_dir() and target.is_dir()):
            raise


def _copy_permissions(source: Path, target: Path) -> None:
    if sys.platform != "win32":
        found = source.stat()
        with suppress(OSError):  # a member may set the group, and only root the owner
            os.chown(target, -1, found.st_gid)
            os.chown(target, found.st_uid, -1)
    shutil.copymode(source, target)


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
