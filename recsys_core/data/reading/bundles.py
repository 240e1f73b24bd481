"""Folders and zips that hold a data set: GroupLens's layouts, RecBole's, and plain ones."""

import os
import re
import shutil
import zipfile
from contextlib import suppress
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
TABLE = r"\.(csv|tsv|txt|dat|parquet|jsonl|ndjson|xlsx|xls|ods|npy)(\.gz)?"
FILE_NAMES = {
    "interactions": rf"u\.data|(ratings?|interactions){TABLE}|.+\.inter",
    "train": rf"(.+[._-])?train(ing)?({TABLE}|\.inter)",
    "valid": rf"(.+[._-])?(val|valid|validation|dev)({TABLE}|\.inter)",
    "test": rf"(.+[._-])?test({TABLE}|\.inter)",
    "users": rf"u\.user|(users|customers){TABLE}|.+\.user",
    "items": rf"u\.item|(movies|items|products){TABLE}|.+\.item",
}
GENRES_100K = [
    *("unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime"),
    *("Documentary", "Drama", "Fantasy", "Film-Noir", "Horror", "Musical", "Mystery"),
    *("Romance", "Sci-Fi", "Thriller", "War", "Western"),
]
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
    extras: dict[str, Path]  # any of valid, test, users and items
    credit: str = ""


def open_bundle(path: Path, scratch: Path) -> Bundle:
    """Find the files of a data set. A zip's are unpacked into `scratch`."""
    with reading(path):
        if path.is_dir():
            chosen = _choose(path.name, _names_in(path))
            files = {role: _inside(path, name) for role, name in chosen.items()}
        elif path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                chosen = _choose(
                    path.name, [name for name in archive.namelist() if name[-1:] != "/"]
                )
                files = _unpack(archive, chosen, path.name, scratch)
        elif path.suffix.lower() == ".inter":
            beside = {f"{side}s": path.with_suffix(f".{side}") for side in ("user", "item")}
            found = {role: file.name for role, file in beside.items() if file.is_file()}
            return Bundle(path, {role: _inside(path.parent, name) for role, name in found.items()})
        else:
            return Bundle(path, {})
    from_grouplens = re.search(r"(^|/)ml-(\d|latest)", f"{path.name}/{chosen['interactions']}")
    return Bundle(files.pop("interactions"), files, GROUPLENS_CREDIT if from_grouplens else "")


def _names_in(folder: Path) -> list[str]:
    """Its files and those one level down. A link to a folder is not entered."""
    entries = sorted(folder.iterdir())
    for entry in entries.copy():
        if entry.is_dir() and entry.resolve().parent == folder.resolve():
            with suppress(PermissionError):
                entries += sorted(entry.iterdir())
    files = (entry for entry in entries if entry.is_symlink() or entry.is_file())
    return [file.relative_to(folder).as_posix() for file in files]


def _inside(folder: Path, name: str) -> Path:
    if not Path(os.path.realpath(folder / name)).is_relative_to(folder.resolve()):
        raise InputError(
            f"{name} is a link that leads out of {folder.name}, and is not followed. Put the "
            "file itself there."
        )
    return folder / name


def _choose(origin: str, names: list[str]) -> dict[str, str]:
    names = [name for name in names if not re.search(r"(^|/)(\.[^./]|__MACOSX|~\$)", name)]
    found = {
        role: [name for name in names if re.fullmatch(pattern, _last_part(name).lower())]
        for role, pattern in FILE_NAMES.items()
    }
    roles = ["users", "items"]
    tables = found["interactions"] or [
        name
        for name in names
        if re.search(f"{TABLE}$", name.lower())
        and name not in found["users"] + found["items"]
        and not re.search("readme|licen[sc]e", name.lower())
    ]
    if len(tables) != 1 and all(len(found[part]) == 1 for part in ("train", "valid", "test")):
        tables, roles = found["train"], [*roles, "valid", "test"]
    if len(tables) != 1:
        held = f"several tables ({', '.join(sorted(tables)[:5])})" if tables else "no table"
        raise InputError(
            f"{origin} holds {held}. Give the file of interactions itself, or name it ratings.csv."
        )
    beside = {
        role: name
        for role in roles
        for name in found[role]
        if role in ("valid", "test")
        or PurePosixPath(name).parent == PurePosixPath(tables[0]).parent
    }
    return {"interactions": tables[0], **beside}


def _last_part(name: str) -> str:
    return re.split(r"[/\\:]", name)[-1]


def _unpack(
    archive: zipfile.ZipFile, chosen: dict[str, str], origin: str, scratch: Path
) -> dict[str, Path]:
    limits.check_size(origin, sum(archive.getinfo(name).file_size for name in chosen.values()))
    files = {}
    for role, name in chosen.items():
        # Only the last part of a member's name is used, so nothing can land outside.
        files[role] = scratch / _last_part(name)
        try:
            with archive.open(name) as member, files[role].open("wb") as copy:
                shutil.copyfileobj(member, copy)
        except (RuntimeError, NotImplementedError) as error:
            raise InputError(f"{origin} cannot be unpacked: {error}.") from error
    return files


def read_member(
    path: Path, options: ReadOptions, notes: Notes, side: str | None = None
) -> pa.Table:
    """Like `read_table`, and it knows the columns of GroupLens's files that have no header."""
    separator, columns = BARE_FILES.get(path.name.lower(), (None, []))
    if separator is None or options.header_row or not _starts_with_number(path, separator):
        return read_table(path, options, notes, side)
    table = read_table(path, replace(options, separator=separator, header_row=0), notes)
    if columns[-1] == GENRES_100K[-1] and table.num_columns > len(GENRES_100K) + 2:
        return _films_100k(table)
    return table.rename_columns(columns) if table.num_columns == len(columns) else table


def _films_100k(table: pa.Table) -> pa.Table:
    """Each genre is a column of flags there."""
    rows = list(zip(*table.to_pydict().values(), strict=True))
    flags = (zip(GENRES_100K, row[-len(GENRES_100K) :], strict=True) for row in rows)
    genres = ["|".join(genre for genre, flag in film if flag == "1") for film in flags]
    years = [(row[2] or "")[-4:] for row in rows]
    return pa.table([table[0], table[1], years, genres], names=["item", "title", "year", "genres"])


def _starts_with_number(path: Path, separator: str) -> bool:
    with reading(path), path.open("rb") as file:
        return bool(re.match(rb"\d+" + re.escape(separator.encode()), file.read(40)))
