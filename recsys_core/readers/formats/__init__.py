"""File formats. Each module here has a `READER`, and is found without being listed."""

import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TypeGuard

import pyarrow as pa

from recsys_core.cells import limits
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers.formats.delimited import READER as DELIMITED
from recsys_core.readers.frames import Opened, from_memory
from recsys_core.readers.reader import File, Reader, file_errors, suffix_of

IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".svg")
DOCUMENTS = (".pdf", ".doc", ".docx", ".rtf", ".html", ".htm", ".xml")
ARCHIVES = (".zip", ".tar", ".tgz", ".7z", ".rar", ".bz2", ".xz", ".zst")


@cache
def readers() -> list[Reader]:
    """In the order in which they are asked. Delimited text is last, as any text passes for it."""
    modules = (import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    return sorted((module.READER for module in modules), key=lambda reader: reader is DELIMITED)


def format_names() -> str:
    return "; ".join([DELIMITED.name, *(reader.name for reader in readers()[:-1])])


def reader_for(path: Path) -> Reader:
    """A file that no reader claims is tried as text, unless it is known to be no table."""
    with file_errors(path):
        if found := next((reader for reader in readers() if reader.is_mine(path)), None):
            return found
    if (suffix := suffix_of(path)) in ARCHIVES:
        raise InputError(
            f"{path.name} is an archive, not a table of users and items. Unpack it first."
        )
    if suffix in IMAGES + DOCUMENTS:
        kind = "an image" if suffix in IMAGES else "a document"
        raise InputError(
            f"{path.name} is {kind}, not a table of users and items. These are read: "
            f"{format_names()}."
        )
    return DELIMITED


def is_text_file(source: Opened) -> TypeGuard[Path]:
    return isinstance(source, Path) and source.is_file() and reader_for(source).is_text


def read_table(
    source: Opened, options: ReadOptions, notes: Notes, side: str | None = None
) -> pa.Table:
    """One with named columns. `side` is user or item for a table that describes them."""
    if not isinstance(source, Path):
        return from_memory(source, options, side)
    with file_errors(source):
        if not source.is_dir():
            if not source.stat().st_size:
                raise InputError(f"{source.name} is empty.")
            limits.check_size(source.name, source.stat().st_size)
        return reader_for(source).read(File(source, options, notes, side))
