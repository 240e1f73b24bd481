"""Stage 1, bytes: from names, folders and zips to the files that they stand for."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from recsys_core.data.notes import Notes
from recsys_core.errors import InputError
from recsys_core.files import expanded
from recsys_core.readers.builtin import downloads
from recsys_core.readers.builtin import names as builtin
from recsys_core.readers.folders import find_files
from recsys_core.readers.frames import InMemory
from recsys_core.readers.parquet_parts import inside

Source: TypeAlias = str | os.PathLike[str] | InMemory


def open_sources(
    given: Mapping[str, Source], scratch: Path, notes: Notes
) -> tuple[str, dict[str, Path | InMemory]]:
    """The data set's name, and its source and any of valid, test, users and items."""
    if ("valid" in given) != ("test" in given):
        raise InputError("Validation and test files go together: give both, or neither.")
    source = given["source"]
    files: dict[str, Path | InMemory] = {}
    if isinstance(source, InMemory):
        name, files["source"] = "table", source
    elif source == "movielens-small":
        files["source"], files["items"] = builtin.movielens_small()
        name, notes.credit = str(source), builtin.GROUPLENS_CREDIT
    elif source == "toy":
        name, files["source"], notes.credit = "toy", builtin.toy(), "Generated data, free of terms."
    elif is_download(source):
        name = str(source)
        files |= find_files(downloads.download(name), scratch, notes)
    else:
        name = (path := existing_path(source)).name
        files |= _files_at(path, scratch, notes)
    for role, extra in given.items():
        if role != "source":
            files[role] = extra if isinstance(extra, InMemory) else existing_path(extra)
    return name, files


def _files_at(path: Path, scratch: Path, notes: Notes) -> dict[str, Path]:
    if path.is_dir() or path.suffix.lower() == ".zip":
        return find_files(path, scratch, notes)
    files = {"source": path}
    if path.suffix.lower() == ".inter":  # RecBole keeps its other tables beside it
        for role, suffix in ("users", ".user"), ("items", ".item"):
            if (beside := path.with_suffix(suffix)).is_file():
                files[role] = inside(path.parent, beside.name)
    return files


def lasting_name(source: Source) -> str | None:
    """How to name the source to `load` again; None for one that lives in memory."""
    if isinstance(source, InMemory):
        return None
    is_name = is_download(source) or (isinstance(source, str) and source in builtin.BUILT_IN)
    return str(source) if is_name else str(existing_path(source))


def is_download(source: object) -> bool:
    """A file or folder that has such a name is the user's own copy."""
    return isinstance(source, str) and source in downloads.ARCHIVES and not Path(source).exists()


def existing_path(source: Any) -> Path:
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            "Data must be a path, a DataFrame, an Arrow table, an array or a sparse matrix, not "
            f"{type(source).__name__}."
        )
    path = expanded(source).absolute()
    if source == "" or not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        names = ", ".join([*builtin.BUILT_IN, *downloads.ARCHIVES])
        raise InputError(f"There is no file or folder {source}. The built-in names are {names}.")
    return path
