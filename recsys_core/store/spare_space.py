"""Disk space that is held back, since listing and deleting runs need a little of it."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

RESERVE_BYTES = 1_000_000
PLENTY_BYTES = 50_000_000


def release_if_disk_is_full(home: Path) -> None:
    with suppress(OSError):  # whatever is written next reports the cause
        if shutil.disk_usage(home).free < RESERVE_BYTES:
            (home / "reserve").unlink()


def hold_back(home: Path) -> None:
    with suppress(OSError):
        if not (home / "reserve").exists() and shutil.disk_usage(home).free > PLENTY_BYTES:
            (home / "reserve").touch(0o600)
            (home / "reserve").write_bytes(os.urandom(RESERVE_BYTES))  # which no disk compresses
