"""What reading has to say, and the `load` that says it to a caller in Python."""

import warnings
from typing import Any

from recsys_core.data import loading
from recsys_core.data.dataset import Dataset, Notes
from recsys_core.data.reading.sources import Source


def dropped_lines(notes: Notes) -> list[str]:
    return [f"Left out: {count:,} ({reason})" for reason, count in notes.dropped.items()]


def load(
    source: Source,
    *,
    valid: Source | None = None,
    test: Source | None = None,
    users: Source | None = None,
    items: Source | None = None,
    **options: Any,
) -> Dataset:
    """Read interactions from a file, folder, zip, DataFrame, matrix or built-in name.

    With `valid` and `test`, `source` is the training part. `users` and `items` are tables of
    features, joined by id. `options` override what is guessed; docs/data.md lists them.
    With `label_column`, it is a click table: that label and fields, with no user or item.
    Rows that are left out, and whatever else should be checked, each get a `UserWarning`.
    Raises `InputError`, whose message says what to change.
    """
    data = loading.load(source, valid=valid, test=test, users=users, items=items, **options)
    _warn(data.summary.notes, stacklevel=2)
    return data


def as_dataset(data: Dataset | Source, stacklevel: int) -> Dataset:
    """A Dataset had its warnings when it was loaded. `stacklevel` counts from the caller."""
    if isinstance(data, Dataset):
        return data
    dataset = loading.load(data)
    _warn(dataset.summary.notes, stacklevel + 1)
    return dataset


def _warn(notes: Notes, stacklevel: int) -> None:
    for message in [*dropped_lines(notes), *notes.warnings]:
        warnings.warn(message, stacklevel=stacklevel + 1)
