"""Upkeep of the store's folder: it is its owner's alone, and holds back a little disk space.

The folder may hold other things, and those stay as they are.
"""

import os
import re
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path

OTHERS = stat.S_IRWXG | stat.S_IRWXO
FOLDERS = ("datasets", "runs", "bin", "downloads", "text-vectors")
OWN = re.compile(
    r"store\.sqlite(-wal|-shm|-journal)?|reserve|downloads/ml-\w+\.zip"
    r"|datasets/([0-9a-f]{16}|\..+\.partial)|runs/[0-9a-f]{12}|bin/[0-9a-f]{8}"
    r"|text-vectors/[0-9a-f]{16}\.safetensors"
)
RESERVE_BYTES = 1_000_000
PLENTY_BYTES = 50_000_000


def shut_others_out(home: Path) -> None:
    """For a store that an earlier release, a copy or a restored backup has left open."""
    if sys.platform != "win32":  # where a folder takes its access list from the one above
        _shut(home, "")


def _shut(path: Path, name: str) -> bool:
    """Returns whether it is the store's, which a folder is if all that it holds is."""
    is_ours = bool(OWN.fullmatch(name))
    with suppress(OSError):  # gone meanwhile, read-only, or on a disk that has no permissions
        if name in FOLDERS and not path.stat().st_mode & OTHERS:
            return True
        if not name or name in FOLDERS:
            parts = [_shut(p, f"{name}/{p.name}".lstrip("/")) for p in path.iterdir()]
            is_ours = all(parts)
        if is_ours and (about := path.stat()).st_uid == os.geteuid() and about.st_mode & OTHERS:
            path.chmod(stat.S_IMODE(about.st_mode) & ~OTHERS)
    return is_ours


def release_if_disk_is_full(home: Path) -> None:
    with suppress(OSError):  # whatever is written next reports the cause
        if shutil.disk_usage(home).free < RESERVE_BYTES:
            (home / "reserve").unlink()


def hold_back(home: Path) -> None:
    """Listing and deleting runs need a little space, even on a full disk."""
    with suppress(OSError):
        if not (home / "reserve").exists() and shutil.disk_usage(home).free > PLENTY_BYTES:
            (home / "reserve").touch(0o600)
            (home / "reserve").write_bytes(os.urandom(RESERVE_BYTES))  # which no disk compresses
