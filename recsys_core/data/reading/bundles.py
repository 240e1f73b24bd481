"""Folders and zips that hold a data set: GroupLens's layouts, RecBole's, and plain ones."""

import re
import shutil
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import pyarrow as pa

from recsys_core.data.dataset import Notes
from recsys_core.data.reading import limits
from recsys_core.data.reading.options import ReadOptions
from recsys_core.data.reading.tables import read_table, reading
from recsys_core.errors import InputError

GROUPLENS_CREDIT = (
    "MovieLens, by GroupLens Research at the University of Minnesota (Harper and Konstan 2015). "
    "For research and other non-commercial use; commercial use needs GroupLens's permission."
)
TABLE = r"\.(csv|tsv|txt|dat|parquet|jsonl|ndjson|xlsx|xls)(\.gz)?"
FILE_NAMES = {
    "interactions": rf"u\.data|(ratings?|interactions){TABLE}|.+\.inter",
    "users": rf"u\.user|users{TABLE}|.+\.user",
    "items": rf"u\.item|(movies|items|products){TABLE}|.+\.item",
}
GENRES_100K = (
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy "
    "Film-Noir Horror Musical Mystery Romance Sci-Fi Thriller War Western"
).split()
# Files that GroupLens ships with no header: their separator and columns.
BARE_FILES = {
    "u.data": ("\t", ["user", "item", "rating", "timestamp"]),
    "u.user": ("|", ["user", "age", "gender", "occupation", "zip"]),
    "u.item": ("|", ["item", "title", "released", "url", *GENRES_100K]),
    "ratings.dat": ("::", ["user", "item", "rating", "timestamp"]),
    "users.dat": ("::", ["user", "gender", "age", "occupation code", "zip"]),
    "movies.dat": ("::", ["item", "title", "genres"]),
}


@dataclass(frozen=True)
class Bundle:
    interactions: Path
    users: Path | None = None
    items: Path | None = None
    credit: str = ""


def open_bundle(path: Path, scratch: Path) -> Bundle:
    """Find the files of a data set. A zip's are unpacked into `scratch`."""
    if path.is_dir():
        files = [file for pattern in ("*", "*/*") for file in path.glob(pattern) if file.is_file()]
        chosen = _choose(path.name, [file.relative_to(path).as_posix() for file in files])
        return _bundle({role: path / name for role, name in chosen.items()}, path)
    if path.suffix.lower() == ".zip":
        with reading(path), zipfile.ZipFile(path) as archive:
            return _bundle(_unpack(archive, path.name, scratch), path)
    if path.suffix.lower() == ".inter":
        users, items = (path.with_suffix(suffix) for suffix in (".user", ".item"))
        return Bundle(path, users if users.exists() else None, items if items.exists() else None)
    return Bundle(path)


def _bundle(files: dict[str, Path], origin: Path) -> Bundle:
    folders = (origin.name, files["interactions"].parent.name)
    from_grouplens = any(re.match(r"ml-(\d|latest)", name.lower()) for name in folders)
    credit = GROUPLENS_CREDIT if from_grouplens else ""
    return Bundle(files["interactions"], files.get("users"), files.get("items"), credit)


def _choose(origin: str, names: list[str]) -> dict[str, str]:
    names = [name for name in names if not re.search(r"(^|/)(\.[^./]|__MACOSX)", name)]
    found = {
        role: [name for name in names if re.fullmatch(pattern, PurePosixPath(name.lower()).name)]
        for role, pattern in FILE_NAMES.items()
    }
    tables = found["interactions"] or [
        name
        for name in names
        if re.search(f"{TABLE}$", name.lower())
        and name not in found["users"] + found["items"]
        and "readme" not in name.lower()
    ]
    if len(tables) != 1:
        held = f"several tables ({', '.join(sorted(tables)[:5])})" if tables else "no table"
        raise InputError(
            f"{origin} holds {held}. Give the file of interactions itself, or name it ratings.csv."
        )
    beside = {
        role: name
        for role in ("users", "items")
        for name in found[role]
        if PurePosixPath(name).parent == PurePosixPath(tables[0]).parent
    }
    return {"interactions": tables[0], **beside}


def _unpack(archive: zipfile.ZipFile, origin: str, scratch: Path) -> dict[str, Path]:
    chosen = _choose(origin, [m.filename for m in archive.infolist() if not m.is_dir()])
    limits.check_size(origin, sum(archive.getinfo(name).file_size for name in chosen.values()))
    files = {}
    for role, name in chosen.items():
        # Only the last part of a member's name is used, so nothing can land outside.
        files[role] = scratch / re.split(r"[/\\:]", name)[-1]
        try:
            with archive.open(name) as member, files[role].open("wb") as copy:
                shutil.copyfileobj(member, copy)
        except (RuntimeError, NotImplementedError) as error:
            raise InputError(f"{origin} cannot be unpacked: {error}.") from error
    return files


def read_member(path: Path, options: ReadOptions, notes: Notes) -> pa.Table:
    """Like `read_table`, and it knows the columns of GroupLens's files that have no header."""
    separator, columns = BARE_FILES.get(path.name.lower(), (None, []))
    if separator is None or options.header_row or not _starts_with_number(path, separator):
        return read_table(path, options, notes)
    encoding = options.encoding or ("latin-1" if path.name.lower() == "u.item" else None)
    known = replace(options, separator=separator, header_row=0, encoding=encoding)
    table = read_table(path, known, notes)
    if columns[-1] == GENRES_100K[-1] and table.num_columns > len(GENRES_100K) + 1:
        flags = zip(*table.to_pydict().values(), strict=True)
        genres = [
            "|".join(g for g, flag in zip(GENRES_100K, row[-19:], strict=True) if flag == "1")
            for row in flags
        ]
        return pa.table([table[0], table[1], genres], names=["item", "title", "genres"])
    return table.rename_columns(columns) if table.num_columns == len(columns) else table


def _starts_with_number(path: Path, separator: str) -> bool:
    with reading(path), path.open("rb") as file:
        return bool(re.match(rb"\d+" + re.escape(separator.encode()), file.read(40)))
