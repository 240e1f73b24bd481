"""The files of a data set in a folder or a zip: GroupLens's layouts, RecBole's, and plain ones."""

import re
import shutil
import zipfile
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from recsys_core.cells import limits
from recsys_core.data.notes import Notes
from recsys_core.errors import InputError
from recsys_core.readers.builtin.names import GROUPLENS_CREDIT
from recsys_core.readers.formats import readers
from recsys_core.readers.parquet_parts import (
    DELTA_TABLE,
    files_below,
    find_parts,
    inside,
    table_folder,
)
from recsys_core.readers.reader import file_errors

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
            chosen, parts = _choose_tables(path.name, files_below(path))
            files = {
                role: inside(path, table_folder(parts[name][0]) if name in parts else name)
                for role, name in chosen.items()
            }
        else:
            with zipfile.ZipFile(path) as archive:
                names = [name for name in archive.namelist() if not name.endswith("/")]
                chosen, parts = _choose_tables(path.name, names)
                files = _unpack(archive, chosen, parts, path.name, scratch)
    if re.search(r"(^|/)ml-(\d|latest)", f"{path.name}/{chosen['source']}"):
        notes.credit = GROUPLENS_CREDIT
    return files


def _choose_tables(origin: str, names: list[str]) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Each role's table, and the files of those in parts, which stand under their folder's name."""
    parts = {
        (folder or "parts").removesuffix(".parquet") + ".parquet": files
        for folder, files in find_parts(names).items()
    }
    members = {name for files in parts.values() for name in files}
    whole = [name for name in names if name not in members]
    usual = _suffix_pattern()
    if any(_is_named(name, "source", usual) for name in whole):
        parts = {name: parts[name] for name in parts if not _is_named(name, "source", usual)}
    if parts and any("_delta_log" in name.split("/") for name in names):
        raise InputError(DELTA_TABLE.format(origin))
    return _choose(origin, [*whole, *parts]), parts


def _choose(origin: str, names: list[str]) -> dict[str, str]:
    names = [name for name in names if not re.search(r"(^|/)(\.[^./]|__MACOSX|~\$)", name)]
    usual, every = _suffix_pattern(), _suffix_pattern(with_rare=True)
    found = _choose_among(names, usual)
    named = [any(_is_named(name, "source", kind) for name in names) for kind in (usual, every)]
    if not found["source"] or named == [False, True]:
        found = _choose_among(names, every)
    if len(tables := found["source"]) != 1:
        held = f"several tables ({', '.join(sorted(tables)[:5])})" if tables else "no table"
        raise InputError(
            f"{origin} holds {held}. Give the file of interactions itself, or name it ratings.csv."
        )
    return {role: matches[-1] for role, matches in found.items() if matches}


def _suffix_pattern(with_rare: bool = False) -> str:
    suffixes = [suffix for reader in readers() for suffix in reader.suffixes]
    if with_rare:
        suffixes += [suffix for reader in readers() for suffix in reader.rare_suffixes]
    return rf"({'|'.join(map(re.escape, suffixes))})(\.gz)?"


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
    archive: zipfile.ZipFile,
    chosen: dict[str, str],
    parts: dict[str, list[str]],
    origin: str,
    scratch: Path,
) -> dict[str, Path]:
    # Only the last part of a member's name and its partitions are used, so nothing lands outside.
    files = {role: scratch / _last_part(name) for role, name in chosen.items()}
    targets = {chosen[role]: file for role, file in files.items() if chosen[role] not in parts}
    for role, name in chosen.items():
        for part in parts.get(name, ()):
            steps = part.removeprefix(table_folder(part)).strip("/").split("/")
            targets[part] = files[role].joinpath(*(quote(step, safe="=%") for step in steps))
    limits.check_size(origin, sum(archive.getinfo(name).file_size for name in targets))
    for name, target in targets.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with archive.open(name) as member, target.open("wb") as copy:
                shutil.copyfileobj(member, copy)
        except (RuntimeError, NotImplementedError) as error:
            raise InputError(f"{origin} cannot be unpacked: {error}.") from error
    return files
