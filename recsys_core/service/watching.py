"""Notices that a file has changed, however it was replaced."""

import errno
import stat
from pathlib import Path
from typing import NamedTuple

from recsys_core.errors import InputError
from recsys_core.text.finding import Finding


class Stamp(NamedTuple):
    """Of the file that a path leads to. Any difference counts, as a rollback goes back in time."""

    device: int
    inode: int
    size: int
    modified: int
    changed: int  # which `cp -p` cannot put back


class Unusable(InputError):
    """The message is for the operator, and `trouble` for anyone who asks /health."""

    def __init__(self, trouble: Finding, message: str) -> None:
        super().__init__(message)
        self.trouble = trouble


def stamp_of(path: Path) -> Stamp:
    found = path.stat()
    if not stat.S_ISREG(found.st_mode):  # reading a pipe would never end
        raise OSError(errno.EINVAL, "It is not a file")
    return Stamp(found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
