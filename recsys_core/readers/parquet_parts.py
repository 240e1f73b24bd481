"""Which Parquet files are the parts of one table, as Spark, Arrow and warehouses write them."""

import os
import re
from collections import defaultdict
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from recsys_core.errors import InputError

PARQUET_SUFFIXES = (".parquet", ".pq")
SERIAL = r"(?i)[0-9a-f]{8,}(-[0-9a-f]{4,})*|\d+"
HIDDEN = r"(^|/)(\.|_[^=/]*(/|$))"
DELTA_TABLE = (
    "{} holds a Delta table, whose files keep rows that were deleted or replaced. Export it as "
    "plain Parquet."
)
NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def files_below(folder: Path) -> list[str]:
    """Its files, those one level down, and those in partitions. No linked folder is entered."""
    names = []
    for parent, folders, entries in os.walk(folder):
        if Path(parent) != folder:
            folders[:] = [name for name in folders if "=" in name]
        paths = (Path(parent, name) for name in entries)
        files = (path for path in paths if path.is_symlink() or path.is_file())
        names += [file.relative_to(folder).as_posix() for file in files]
    return sorted(names)


def inside(folder: Path, name: str) -> Path:
    if not Path(os.path.realpath(folder / name)).is_relative_to(folder.resolve()):
        raise InputError(
            f"{name} is a link that leads out of {folder.name}, and is not followed. Put the "
            "file itself there."
        )
    return folder / name


def parts_in(folder: Path) -> list[str]:
    if (folder / "_delta_log").exists():
        raise InputError(DELTA_TABLE.format(folder.name))
    files = [name for name in files_below(folder) if name.lower().endswith(PARQUET_SUFFIXES)]
    names = find_parts(files).get("", files if len(files) == 1 else [])
    if not names:
        raise InputError(f"{folder.name} is a folder, but not the Parquet parts of one table.")
    return names


def find_parts(names: list[str]) -> dict[str, list[str]]:
    """By folder, the one run of files whose names differ only in serial numbers and partitions."""
    runs = defaultdict(list)
    for name in names:
        if name.lower().endswith(PARQUET_SUFFIXES) and not re.search(HIDDEN, name):
            runs[table_folder(name), re.sub(SERIAL, "0", PurePosixPath(name).name)].append(name)
    by_folder = defaultdict(list)
    for (folder, _), parts in runs.items():
        if len(parts) > 1 or partitions(parts[0]):
            by_folder[folder].append(sorted(parts, key=_counting_order))
    # Two runs, such as train-0 and test-0 with their sequels, are two tables.
    return {folder: found[0] for folder, found in by_folder.items() if len(found) == 1}


def table_folder(name: str) -> str:
    """The folder of a part, above any partitions."""
    folders = name.split("/")[:-1]
    while folders and "=" in folders[-1]:
        folders.pop()
    return "/".join(folders)


def partitions(name: str) -> dict[str, str | None]:
    """The columns that are kept in the names of its folders, as in day=2024-03-01."""
    pairs = (part.split("=", 1) for part in PurePosixPath(name).parent.parts if "=" in part)
    return {unquote(key): None if value == NO_VALUE else unquote(value) for key, value in pairs}


def _counting_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
