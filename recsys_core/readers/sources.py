"""Stage 1, bytes: from names, folders and zips to the files that they stand for."""

import os
import re
import shutil
import zipfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias
from urllib.parse import quote

from recsys_core.cells import limits
from recsys_core.data.notes import Notes
from recsys_core.errors import InputError
from recsys_core.files import expanded
from recsys_core.readers.builtin import downloads
from recsys_core.readers.builtin import names as builtin
from recsys_core.readers.formats import readers
from recsys_core.readers.frames import InMemory, Opened
from recsys_core.readers.parquet_parts import (
    DELTA_TABLE,
    files_below,
    find_parts,
    inside,
    table_folder,
)
from recsys_core.readers.reader import file_errors

Source: TypeAlias = str | os.PathLike[str] | InMemory
# In a folder or a zip: GroupLens's names, RecBole's, and plain ones.
FILE_NAMES = {
    "source": r"u\.data|(ratings?|interactions){0}|.+\.inter",
    "train": r"(.+[._-])?train(ing)?({0}|\.inter)",
    "valid": r"(.+[._-])?(val|valid|validation|dev)({0}|\.inter)",
    "test": r"(.+[._-])?test({0}|\.inter)",
    "users": r"u\.user|(users|customers){0}|.+\.user",
    "items": r"u\.item|(movies|items|products){0}|.+\.item",
}


def open_sources(
    given: Mapping[str, Source], scratch: Path, notes: Notes
) -> tuple[str, dict[str, Opened]]:
    """The data set's name, and its source and any of valid, test, users and items."""
    if ("valid" in given) != ("test" in given):
        raise InputError("Validation and test files go together: give both, or neither.")
    source = given["source"]
    files: dict[str, Opened] = {}
    if isinstance(source, InMemory):
        name, files["source"] = "table", source
    elif isinstance(source, str) and source in builtin.MOVIELENS:
        files["source"], files["items"] = builtin.movielens(source)
        name, notes.credit = str(source), builtin.GROUPLENS_CREDIT
    elif source == "toy":
        name, files["source"], notes.credit = "toy", builtin.toy(), "Generated data, free of terms."
    elif is_download(source):
        name = str(source)
        files |= _find_files(downloads.download(name), scratch, notes)
    elif (path := existing_path(source)).is_dir() or path.suffix.lower() == ".zip":
        name = path.name
        files |= _find_files(path, scratch, notes)
    else:
        name, files["source"] = path.name, path
        if path.suffix.lower() == ".inter":  # RecBole keeps its other tables beside it
            for role, suffix in ("users", ".user"), ("items", ".item"):
                if (beside := path.with_suffix(suffix)).is_file():
                    files[role] = inside(path.parent, beside.name)
    for role, extra in given.items():
        if role != "source":
            files[role] = extra if isinstance(extra, InMemory) else existing_path(extra)
    return name, files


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


def _find_files(path: Path, scratch: Path, notes: Notes) -> dict[str, Path]:
    """The source, and any of valid, test, users and items. A zip's are unpacked into `scratch`."""
    with file_errors(path):
        if path.is_dir():
            chosen, parts = _choose_files(path.name, files_below(path))
            files = {
                role: inside(path, table_folder(parts[name][0]) if name in parts else name)
                for role, name in chosen.items()
            }
        else:
            with zipfile.ZipFile(path) as archive:
                names = [name for name in archive.namelist() if not name.endswith("/")]
                chosen, parts = _choose_files(path.name, names)
                files = _unpack(archive, chosen, parts, scratch)
    if re.search(r"(^|/)ml-(\d|latest)", f"{path.name}/{chosen['source']}"):
        notes.credit = builtin.GROUPLENS_CREDIT
    return files


def _choose_files(origin: str, names: list[str]) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Each role's file, and the parts of any in parts, which stands under its folder's name."""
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
    if len(sources := found["source"]) != 1:
        held = f"several tables ({', '.join(sorted(sources)[:5])})" if sources else "no table"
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
    sources = found["source"] or [
        name
        for name in names
        if re.search(f"{suffixes}$", name.lower())
        and name not in found["users"] + found["items"]
        and not re.search(r"readme|licen[sc]e|(metadata|datapackage|manifest)\.json", name.lower())
    ]
    if len(sources) != 1 and all(len(found[part]) == 1 for part in ("train", "valid", "test")):
        sources, roles = found["train"], [*roles, "valid", "test"]
    if len(sources) != 1:
        return {"source": sources}
    folder = PurePosixPath(sources[0]).parent
    for role in ("users", "items"):
        found[role] = [name for name in found[role] if PurePosixPath(name).parent == folder]
    return {"source": sources} | {role: found[role] for role in roles}


def _last_part(name: str) -> str:
    return re.split(r"[/\\:]", name)[-1]


def _unpack(
    archive: zipfile.ZipFile, chosen: dict[str, str], parts: dict[str, list[str]], scratch: Path
) -> dict[str, Path]:
    origin = Path(str(archive.filename)).name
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
