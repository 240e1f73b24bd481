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
FILE_NAMES = {
    "source": rf"u\.data|(ratings?|interactions){TABLE}|.+\.inter",
    "train": rf"(.+[._-])?train(ing)?({TABLE}|\.inter)",
    "valid": rf"(.+[._-])?(val|valid|validation|dev)({TABLE}|\.inter)",
    "test": rf"(.+[._-])?test({TABLE}|\.inter)",
    "users": rf"u\.user|(users|customers){TABLE}|.+\.user",
    "items": rf"u\.item|(movies|items|products){TABLE}|.+\.item",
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
    found = {
        role: [name for name in names if re.fullmatch(pattern, _last_part(name).lower())]
        for role, pattern in FILE_NAMES.items()
    }
    roles = ["users", "items"]
    tables = found["source"] or [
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
    return {"source": tables[0], **beside}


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
