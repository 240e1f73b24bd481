"""`load` and `split`. Neither needs PyTorch, which takes seconds to import."""

import warnings
from typing import Any

from recsys_core.data.dataset import Dataset
from recsys_core.data.notes import Notes
from recsys_core.readers import loading
from recsys_core.readers.sources import Source
from recsys_core.splits.parts import Parts, parts_of
from recsys_core.splits.protocol import Protocol
from recsys_core.text.reading import FileNote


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
    features, joined by id. `options` override what is guessed; see docs/reference/options.md.
    With `label_column`, it is a click table: that label and fields, with no user or item.
    Rows that are left out, and whatever else should be checked, each get a `UserWarning`.
    Raises `InputError`, whose message says what to change.
    """
    data = loading.load(source, valid=valid, test=test, users=users, items=items, **options)
    _warn(data.summary.notes, stacklevel=2)
    return data


def split(data: Dataset | Source, **options: Any) -> Parts:
    """The rows that `compare` trains, validates and tests on: `.train`, `.valid` and `.test`.

    `options` are the protocol's, such as task="ranking" or split="time". Give `compare` the same
    ones when you bring your scores back as `predictions`.
    """
    dataset = as_dataset(data, stacklevel=2)
    protocol = Protocol.from_options(dataset.summary, options)
    for warning in protocol.warnings(dataset.summary, options):
        warnings.warn(str(warning), stacklevel=2)
    return parts_of(dataset, protocol)


def as_dataset(data: Dataset | Source, stacklevel: int) -> Dataset:
    """A Dataset had its warnings when it was loaded. `stacklevel` counts from the caller."""
    if isinstance(data, Dataset):
        return data
    dataset = loading.load(data)
    _warn(dataset.summary.notes, stacklevel + 1)
    return dataset


def _warn(notes: Notes, stacklevel: int) -> None:
    for finding in notes.left_out(FileNote.LEFT_OUT) + notes.warnings:
        warnings.warn(str(finding), stacklevel=stacklevel + 1)
