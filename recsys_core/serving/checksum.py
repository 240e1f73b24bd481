"""A checksum in a safetensors file's header, over every other byte of the file."""

import re
import zlib
from pathlib import Path
from typing import BinaryIO

from recsys_core.outputs import start_of

KEY = "recsys-arena/crc32"
BLANK = "0" * 8
ENTRY = re.compile(rf'"{KEY}":"([0-9a-f]{{8}})"'.encode())
BLOCK_BYTES = 1 << 20


def fill_in(path: Path) -> None:
    """For a file that was written with `BLANK` under `KEY`."""
    entry = ENTRY.search(start_of(path))
    assert entry, "safetensors puts its metadata first"
    with path.open("r+b") as file:
        digits = _checksum(file, entry)
        file.seek(entry.start(1))
        file.write(digits)


def verify(path: Path) -> bool:
    """Returns whether the file has a checksum. A wrong one raises ValueError."""
    if not (entry := ENTRY.search(start_of(path))):
        return False
    with path.open("rb") as file:
        if _checksum(file, entry) != entry[1]:
            raise ValueError("The checksum is wrong.")
    return True


def _checksum(file: BinaryIO, entry: re.Match[bytes]) -> bytes:
    total = zlib.crc32(file.read(entry.start(1)))
    file.seek(entry.end(1))
    while block := file.read(BLOCK_BYTES):
        total = zlib.crc32(block, total)
    return b"%08x" % total
