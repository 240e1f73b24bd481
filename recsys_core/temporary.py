"""Temporary folders that do not outlast a killed process: the next one made clears them."""

import os
import shutil
import stat
import sys
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from filelock import BaseFileLock

PREFIX, SUFFIX = ".recsys-", ".partial"
LOCK, FILES = "lock", "files"
NO_LOCK = (OSError, NotImplementedError)  # another holds it, or the file system has no locks


class TemporaryFolder:
    """A private folder in `parent`, or else in the system's temporary folder.

    It goes at the end of a `with` block, on `cleanup`, or with the object. Until then it holds a
    lock, which the system lets go however the process ends.
    """

    def __init__(self, parent: Path | None = None) -> None:
        clear_abandoned(parent)
        root = Path(tempfile.mkdtemp(SUFFIX, PREFIX, parent)).absolute()
        lock = _lock_of(root)
        self.cleanup = weakref.finalize(self, _remove, root, lock)
        with suppress(*NO_LOCK):
            lock.acquire()
        self.path = root / FILES
        self.path.mkdir()  # only now, as a folder without it is never taken for abandoned

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *error: object) -> None:
        self.cleanup()


def clear_abandoned(parent: Path | None = None) -> None:
    """Remove this account's temporary folders whose process has died."""
    with suppress(OSError):
        for root in Path(parent or tempfile.gettempdir()).glob(f"{PREFIX}*{SUFFIX}"):
            with suppress(*NO_LOCK):
                if _is_own_folder(root) and _is_own_folder(root / FILES):
                    lock = _lock_of(root)
                    lock.acquire()
                    _remove(root, lock)


def _is_own_folder(path: Path) -> bool:
    found = path.lstat()  # so a link is no folder
    return stat.S_ISDIR(found.st_mode) and (sys.platform == "win32" or found.st_uid == os.getuid())


def _lock_of(root: Path) -> "BaseFileLock":
    from filelock import FileLock  # slow to import, and a command that only reads needs none

    return FileLock(root / LOCK, timeout=0, thread_local=False)


def _remove(root: Path, lock: "BaseFileLock") -> None:
    shutil.rmtree(root / FILES, ignore_errors=True)
    with suppress(OSError):
        lock.release()  # Windows cannot delete a file that is open
    shutil.rmtree(root, ignore_errors=True)
