"""What libraries raise for a damaged file, as a message that names it."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pyarrow as pa

from recsys_core.errors import InputError

DAMAGE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, duckdb.Error, pa.ArrowException)


@contextmanager
def file_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        cause = getattr(error, "strerror", None) or str(error).split("\n")[0]
        raise InputError(f"{path.name} cannot be read: {cause}") from error
