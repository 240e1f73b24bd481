"""The -o of the commands that write a table. It is checked before anything takes time."""

from contextlib import suppress
from pathlib import Path

from recsys_core.errors import InputError
from recsys_core.experiments.reproduce import FILE_ROLES
from recsys_core.outputs import OutputKind, holds_data
from recsys_core.store.store import Store
from recsys_core.table_files import check_table_name


def check_table_output(path: Path, kind: OutputKind) -> None:
    """A file that was trained on is data, however much it looks like an output."""
    kind.check(path)
    check_table_name(path)
    for data in Store().datasets.summaries() if holds_data(path) else ():
        if any(is_same_file(path, data.source.get(role)) for role in ("source", *FILE_ROLES)):
            raise InputError(
                f"{path} was read into the data set {data.name}, so it is left as it is. Choose "
                "another name, or delete it first."
            )


def is_same_file(path: Path, other: str | Path | None) -> bool:
    with suppress(OSError):
        return other is not None and path.samefile(other)
    return False
