"""libFM's layout: a label, then `index:value` for each feature that is not zero.

The file names no fields, so they are worked out. An index with values other than 1 is a column of
numbers. The others are categories, and those of one field never share a line.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys_core.cells import limits
from recsys_core.data.dataset import Feature
from recsys_core.errors import InputError
from recsys_core.readers.reader import File, file_errors
from recsys_core.readers.text_files import read_text_blocks

NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
LINE = rf"{NUMBER}([ \t]+\d{{1,15}}:{NUMBER})*"
NUMBER_PREFIX, CATEGORY_PREFIX = "feature ", "field "  # before an index, and before a count from 1
COLUMN_NAME = rf"({NUMBER_PREFIX}|{CATEGORY_PREFIX})\d+"


class Entries(NamedTuple):
    labels: np.ndarray  # one for each line
    row: np.ndarray  # the rest have one for each `index:value`, in the order of the file
    column: np.ndarray
    value: np.ndarray


def is_libfm(lines: list[str]) -> bool:
    """A number and a time of day, such as `7 12:30`, would fit too, but lacks a value of 1."""
    fits = [
        line for line in lines if ":" in line and re.fullmatch(LINE, line.partition("#")[0].strip())
    ]
    is_plain = any(re.search(r":1(\s|$)", line) or line.count(":") > 1 for line in fits)
    return is_plain and len(fits) > sum(not line.startswith("#") for line in lines) / 2


def read_libfm(files: Sequence[File]) -> list[pa.Table]:
    """A table for each file. They are read together, so that they share their fields."""
    parts = [_read_entries(file) for file in files]
    entries = _joined(parts)
    numeric = np.unique(entries.column[(entries.value != 1) & (entries.value != 0)])
    is_category = ~np.isin(entries.column, numeric) & (entries.value != 0)
    row, index, count = entries.row[is_category], entries.column[is_category], len(entries.labels)
    field = _by_place(row, index, count)
    field = _by_range(row, index) if field is None else field
    fields = int(field.max(initial=-1)) + 1
    if fields + len(numeric) > limits.MAX_FEATURES:
        raise InputError(
            f"{files[0].path.name} would need {fields + len(numeric):,} fields, and the limit is "
            f"{limits.MAX_FEATURES}. Indices that share a line cannot be values of one field, so "
            "long lists, such as words or a user's history, do not fit a click table."
        )
    columns = {"label": pa.array(entries.labels)}
    for n in range(fields):
        own = field == n
        columns[f"{CATEGORY_PREFIX}{n + 1}"] = _categories(row[own], index[own], count)
    columns |= {f"{NUMBER_PREFIX}{each}": _numbers(entries, each) for each in numeric}
    table, sizes = pa.table(columns), [len(part.labels) for part in parts]
    return [table.slice(sum(sizes[:n]), size) for n, size in enumerate(sizes)]


def read_libfm_as(file: File, features: Sequence[Feature]) -> pa.Table:
    """Into the fields of an earlier file. A new index goes with the nearest known one below it."""
    if not all(re.fullmatch(COLUMN_NAME, feature.column) for feature in features):
        raise InputError(f"{file.path.name} is in libFM's layout, and the model's data was not.")
    entries = _read_entries(file)
    numeric = {f.column: int(f.column.split()[1]) for f in features if NUMBER_PREFIX in f.column}
    columns = {name: _numbers(entries, index) for name, index in numeric.items()}
    fields = [feature for feature in features if feature.column not in numeric]
    owners = pd.Series({int(v): f.column for f in fields for v in f.values if v}).sort_index()
    rest = ~np.isin(entries.column, [*numeric.values()]) & (entries.value != 0)
    row, index = entries.row[rest], entries.column[rest]
    known_last = np.argsort(np.isin(index, owners.index), kind="stable")  # and so they stand
    row, index = row[known_last], index[known_last]
    place = (np.searchsorted(owners.index, index, "right") - 1).clip(0)
    for field in fields:
        own = (owners == field.column).to_numpy()[place]
        columns[field.column] = _categories(row[own], index[own], len(entries.labels))
    return pa.table({"label": pa.array(entries.labels)} | columns)


def _read_entries(file: File) -> Entries:
    path = file.path
    blocks, lines_above, size = [], 0, 0
    with file_errors(path):
        for block in read_text_blocks(file):
            lines = pa.array(block.removesuffix("\n").split("\n"))
            lines = pc.utf8_trim_whitespace(pc.replace_substring_regex(lines, "#.*", ""))
            bad = pc.index(pc.match_substring_regex(lines, f"^({LINE})?$"), False).as_py()
            if bad >= 0:
                raise InputError(
                    f"Line {lines_above + bad + 1:,} of {path.name}, {lines[bad].as_py()[:60]!r}, "
                    "is not in libFM's layout: a label, then index:value for each feature."
                )
            lines_above += len(lines)
            blocks.append(_parse(lines.filter(pc.not_equal(lines, ""))))
            limits.check_shape(path.name, size := size + len(blocks[-1].labels))
    if not size:
        raise InputError(f"{path.name} is empty.")
    return _joined(blocks)


def _parse(lines: pa.Array) -> Entries:
    words = pc.split_pattern_regex(lines, r"[ \t:]+")
    numbers = pc.utf8_ltrim(words.flatten(), "+").cast(pa.float64()).to_numpy()
    starts = words.offsets.to_numpy()[:-1]
    pairs = np.delete(numbers, starts).reshape(-1, 2)
    row = np.arange(len(lines)).repeat(words.value_lengths().to_numpy() // 2)
    return Entries(numbers[starts], row, pairs[:, 0].astype(np.int64), pairs[:, 1])


def _joined(parts: list[Entries]) -> Entries:
    firsts = np.cumsum([0, *(len(part.labels) for part in parts)])
    moved = [p._replace(row=p.row + first) for p, first in zip(parts, firsts, strict=False)]
    return Entries(*map(np.concatenate, zip(*moved, strict=True)))


def _by_place(row: np.ndarray, index: np.ndarray, count: int) -> np.ndarray | None:
    """Each entry's field, if all lines are equally long and every index keeps to one place."""
    if np.ptp(np.bincount(row, minlength=count)):
        return None
    places = index.reshape(count, -1).T
    if sum(len(pd.unique(place)) for place in places) != len(pd.unique(index)):
        return None
    return np.tile(np.arange(len(places)), count)


def _by_range(row: np.ndarray, index: np.ndarray) -> np.ndarray:
    """A field is a run of indices. It ends before the first that shares a line with one of them."""
    order = np.lexsort((index, row))
    below = np.where(np.diff(row[order], prepend=-1) == 0, np.roll(index[order], 1), -1)
    starts: list[int] = []
    for each, highest_below in pd.Series(below).groupby(index[order]).max().items():
        if not starts or highest_below >= starts[-1]:
            starts.append(each)
    return np.searchsorted(starts, index, "right") - 1


def _categories(row: np.ndarray, index: np.ndarray, count: int) -> pa.Array:
    cells = np.full(count, -1)
    cells[row] = index
    return pa.array(cells, mask=cells < 0)


def _numbers(entries: Entries, index: int) -> pa.Array:
    own, cells = entries.column == index, np.zeros(len(entries.labels))
    cells[entries.row[own]] = entries.value[own]
    return pa.array(cells)
