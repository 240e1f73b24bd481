"""The files of a data set in a folder or a zip: GroupLens's layouts, RecBole's, and plain ones."""

import os
import re
import shutil
import zipfile
from pathlib import Path, PurePosixPath

from recsys_core.data.builtin import GROUPLENS_CREDIT
from recsys_core.data.dataset import Notes
from recsys_core.data.reading import limits
from recsys_core.data.reading.file_errors import file_errors
from recsys_core.errors import InputError

TABLE = r"\.(csv|tsv|txt|dat|parquet|jsonl|ndjson|xlsx|xls|ods|npy)(\.gz)?"
# Beside a table of the usual kinds, such a file is more often settings or notes.
RARER_TABLE = r"\.(json|pq|xlsm|xlsb|tab)(\.gz)?"
FILE_NAMES = {
    "source": r"u\.data|(ratings?|interactions){0}|.+\.inter",
    "train": r"(.+[._-])?train(ing)?({0}|\.inter)",
    "valid": r"(.+[._-])?(val|valid|validation|dev)({0}|\.inter)",
    "test": r"(.+[._-])?test({0}|\.inter)",
    "users": r"u\.user|(users|customers){0}|.+\.user",
    "items": r"u\.item|(movies|items|products){0}|.+\.item",
}


def find_files(path: Path, scratch: Path, notes: Notes) -> dict[str, Path]:
    """The source, and any of valid, test, users and items. A zip's are unpacked into `scratch`."""
    with file_errors(path):
        if path.is_dir():
            chosen = _choose(path.name, _names_in(path))
            files = {role: _inside(path, name) for role, name in chosen.items()}
        elif path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                names = [name for name in archive.namelist() if not name.endswith("/")]
                chosen = _choose(path.name, names)
                files = _unpack(archive, chosen, path.name, scratch)
        elif path.suffix.lower() == ".inter":
            beside = {f"{side}s": path.with_suffix(f".{side}") for side in ("user", "item")}
            found = {role: file.name for role, file in beside.items() if file.is_file()}
            return {"source": path} | {role: _inside(path.parent, found[role]) for role in found}
        else:
            return {"source": path}
    if re.search(r"(^|/)ml-(\d|latest)", f"{path.name}/{chosen['source']}"):
        notes.credit = GROUPLENS_CREDIT
    return files


def _names_in(folder: Path) -> list[str]:
    """Its files and those one level down. A link to a folder elsewhere is not entered."""
    below = (
        file for file in folder.glob("*/*") if file.parent.resolve().parent == folder.resolve()
    )
    entries = [*sorted(folder.iterdir()), *sorted(below)]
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
    found = _choose_among(names, TABLE)
    named = [
        any(_is_named(name, "source", kind) for name in names) for kind in (TABLE, RARER_TABLE)
    ]
    if not found["source"] or named == [False, True]:
        found = _choose_among(names, f"({TABLE}|{RARER_TABLE})")
    if len(tables := found["source"]) != 1:
        held = f"several tables ({', '.join(sorted(tables)[:5])})" if tables else "no table"
        raise InputError(
            f"{origin} holds {held}. Give the file of interactions itself, or name it ratings.csv."
        )
    return {role: matches[-1] for role, matches in found.items() if matches}


def _is_named(name: str, role: str, suffixes: str) -> bool:
    return bool(re.fullmatch(FILE_NAMES[role].format(suffixes), _last_part(name).lower()))


def _choose_among(names: list[str], suffixes: str) -> dict[str, list[str]]:
    """Each role's files. Unless one file is the source, no other role is looked for."""
    found = {
        role: [name for name in names if _is_named(name, role, suffixes)] for role in FILE_NAMES
    }
    roles = ["users", "items"]
    tables = found["source"] or [
        name
        for name in names
        if re.search(f"{suffixes}$", name.lower())
        and name not in found["users"] + found["items"]
        and not re.search(r"readme|licen[sc]e|(metadata|datapackage|manifest)\.json", name.lower())
    ]
    if len(tables) != 1 and all(len(found[part]) == 1 for part in ("train", "valid", "test")):
        tables, roles = found["train"], [*roles, "valid", "test"]
    if len(tables) != 1:
        return {"source": tables}
    folder = PurePosixPath(tables[0]).parent
    for role in ("users", "items"):
        found[role] = [name for name in found[role] if PurePosixPath(name).parent == folder]
    return {"source": tables} | {role: found[role] for role in roles}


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
