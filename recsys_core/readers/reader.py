"""What each file in `formats/` defines, and what it is given."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
import pyarrow as pa

from recsys_core.data.notes import Notes
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError

DAMAGE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, duckdb.Error, pa.ArrowException)


@dataclass(frozen=True)
class File:
    path: Path
    options: ReadOptions
    notes: Notes = field(default_factory=Notes)  # for warnings and dropped rows
    side: str | None = None  # user or item, for a table that describes them


@dataclass(frozen=True)
class Reader:
    """A file format. `read` ends in `from_arrow`, `from_frame` or `find_table`."""

    name: str  # as the upload box and errors list it
    read: Callable[[File], pa.Table]
    suffixes: tuple[str, ...] = ()
    rare_suffixes: tuple[str, ...] = ()  # in a folder, these give way to any table of a usual one
    recognises: Callable[[Path], bool] = lambda path: False  # whatever its suffix
    is_text: bool = False  # and so may be in one of the `layouts/`
    layout: str | None = None  # unless another is given

    def is_mine(self, path: Path) -> bool:
        is_named_so = suffix_of(path) in self.suffixes + self.rare_suffixes
        return (is_named_so and not path.is_dir()) or self.recognises(path)


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def file_errors(path: Path) -> Iterator[None]:
    """What libraries raise for a damaged file becomes a message that names it."""
    try:
        yield
    except DAMAGE as error:
        cause = getattr(error, "strerror", None) or str(error).split("\n")[0]
        raise InputError(f"{path.name} cannot be read: {cause}") from error
