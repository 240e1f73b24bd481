"""Named arrays and a JSON description in one safetensors file, with a format and a checksum."""

import io
import json
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load, save_file

from recsys_core.errors import ArenaError
from recsys_core.files import atomically
from recsys_core.outputs import START_BYTES, start_of

ABOUT = "about.json"  # an array of bytes, as ids can outgrow the limit on a header
CHECKSUM_KEY = "recsys-arena/crc32"
BLANK_CHECKSUM = "0" * 8
CHECKSUM_ENTRY = re.compile(rf'"{CHECKSUM_KEY}":"([0-9a-f]{{8}})"'.encode())
BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class Contents:
    """An open file. Arrays are read only when asked for."""

    file: Any

    def about(self) -> dict[str, Any]:
        return json.loads(self[ABOUT].tobytes())

    def __getitem__(self, name: str) -> np.ndarray:
        return self.file.get_tensor(name)

    def under(self, prefix: str) -> dict[str, np.ndarray]:
        names = self.file.keys()
        return {name.removeprefix(prefix): self[name] for name in names if name.startswith(prefix)}


class InMemory:
    """As `safe_open`, for a file's bytes."""

    def __init__(self, content: bytes) -> None:
        arrays = load(content)
        header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
        self.keys, self.get_tensor = arrays.keys, arrays.__getitem__
        self._metadata = header.get("__metadata__")

    def metadata(self) -> dict[str, str] | None:
        return self._metadata


@dataclass(frozen=True)
class Format:
    name: str
    version: int
    noun: str
    remedy: str  # {folder} is the name of the folder that the file is in
    error: type[ArenaError]

    def write(self, path: Path, about: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        tensors = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        tensors[ABOUT] = np.frombuffer(json.dumps(about).encode(), np.uint8)
        header = {"format": self.name, "version": str(self.version), CHECKSUM_KEY: BLANK_CHECKSUM}
        with atomically(path) as scratch:
            scratch.touch()
            usual_mode = scratch.stat().st_mode
            try:
                save_file(tensors, scratch, header)
            except SafetensorError as error:
                raise OSError(str(error)) from error
            scratch.chmod(usual_mode)  # safetensors leaves a file that only its owner can read
            fill_in_checksum(scratch)

    def recognises(self, path: Path) -> bool:
        """By its header alone, so that a damaged file can be written again."""
        start = start_of(path)
        return start[8:9] == b"{" and f'"format":"{self.name}"'.encode() in start

    def content_of(self, path: Path) -> bytes:
        """For `open`. Of a file of another kind, which may be huge, only enough to refuse it."""
        return path.read_bytes() if self.recognises(path) else start_of(path)

    def advice(self, path: Path) -> str:
        return self.remedy.format(folder=path.parent.name)

    @contextmanager
    def open(self, path: Path, content: bytes | None = None) -> Iterator[Contents]:
        """Whatever goes wrong in the block is put down to the file.

        With its `content`, the file is not touched, so it may change meanwhile.
        """
        try:
            with path.open("rb") if content is None else io.BytesIO(content) as raw:
                start = raw.read(START_BYTES)
                is_verified = _verify(raw, start)
            if start[8:9] != b"{" and len(start) > 8:
                raise self._foreign(path)
            opened = safe_open(path, "numpy") if content is None else nullcontext(InMemory(content))
            with opened as file:
                self._check(file.metadata() or {}, path, is_verified)
                yield Contents(file)
        except ArenaError:
            raise
        except FileNotFoundError:
            raise self.error(f"The {self.noun} {path} is missing. {self.advice(path)}") from None
        except OSError as error:
            raise self.error(f"Cannot read {path}: {error.strerror or error}.") from error
        except (SafetensorError, LookupError, TypeError, ValueError, RuntimeError) as error:
            raise self.error(
                f"The {self.noun} {path} is cut short or damaged. {self.advice(path)}"
            ) from error

    def _check(self, header: Mapping[str, str], path: Path, is_verified: bool) -> None:
        if header.get("format") != self.name:
            raise self._foreign(path)
        if int(header["version"]) > self.version:
            raise self.error(
                f"The {self.noun} {path} was written by a newer Recsys Arena. Upgrade to use it."
            )
        # Files from before checksums have these entries alone. A third is a damaged checksum.
        if not is_verified and header.keys() != {"format", "version"}:
            raise ValueError("The checksum cannot be read.")

    def _foreign(self, path: Path) -> ArenaError:
        return self.error(f"{path} is not a Recsys Arena {self.noun}. {self.advice(path)}")


def fill_in_checksum(path: Path) -> None:
    """It lies in the header, in place of `BLANK_CHECKSUM`, and covers every other byte."""
    entry = CHECKSUM_ENTRY.search(start_of(path))
    assert entry, "safetensors puts its metadata first"
    with path.open("r+b") as file:
        digits = _checksum(file, entry)
        file.seek(entry.start(1))
        file.write(digits)


def _verify(file: BinaryIO, start: bytes) -> bool:
    """Returns whether the file has a checksum. A wrong one raises ValueError."""
    if not (entry := CHECKSUM_ENTRY.search(start)):
        return False
    file.seek(0)
    if _checksum(file, entry) != entry[1]:
        raise ValueError("The checksum is wrong.")
    return True


def _checksum(file: BinaryIO, entry: re.Match[bytes]) -> bytes:
    total = zlib.crc32(file.read(entry.start(1)))
    file.seek(entry.end(1))
    while block := file.read(BLOCK_BYTES):
        total = zlib.crc32(block, total)
    return b"%08x" % total
