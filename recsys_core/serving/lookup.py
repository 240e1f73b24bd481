"""From the ids and context values that people type to internal codes."""

import csv
import re
import unicodedata
from collections.abc import Container, Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.cells.numbers import read_later_numbers
from recsys_core.data.dataset import Catalogue, Feature, ReadAs
from recsys_core.errors import InputError
from recsys_core.readers.features import find_levels
from recsys_core.splits.split import UNKNOWN
from recsys_core.text.finding import Finding
from recsys_core.text.serving import ListNote

Context: TypeAlias = Mapping[str, Any] | pd.DataFrame | None
WHOLE_WITH_ZEROS = re.compile(r"(-?\d+)[.,]0{1,2}")


def is_many(given: Any) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | bytes)


def as_list(given: Any) -> list[Any]:
    if isinstance(given, np.ndarray):
        return given.ravel().tolist()
    if isinstance(given, pd.DataFrame):
        raise InputError("Give one column of ids, not a whole table.")
    if isinstance(given, Mapping):
        raise InputError(
            "Give a list of ids, not a dict. For someone's ratings, use recommend_for."
        )
    return list(given) if is_many(given) else [given]


def find(given: Any, codes: Mapping[str, int]) -> tuple[np.ndarray, np.ndarray]:
    """Each id as text, and its code. It is read as loading reads it, so 196.0 finds "196"."""
    texts = [as_id(value, codes) for value in as_list(given)]
    found = np.fromiter((codes.get(text, UNKNOWN) for text in texts), np.int32, len(texts))
    return np.array(texts, object), found


def find_one(given: Any, codes: Mapping[str, int], side: str) -> tuple[str, int]:
    if is_many(given):
        raise InputError(f"Give one {side} id, not several.")
    texts, found = find(given, codes)
    return texts[0], int(found[0])


def as_id(value: Any, codes: Container[str]) -> str:
    text = str(value)
    if text in codes:
        return text
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    text = unicodedata.normalize("NFC", text.strip())
    whole = WHOLE_WITH_ZEROS.fullmatch(text)
    return whole[1] if whole and text not in codes else text


def split_ids(texts: Sequence[str], known: Container[str]) -> list[str]:
    """Separated by commas or line ends, and quoted as in CSV. A known value is never split."""
    lines = [line for text in texts for line in text.splitlines()]
    rows = ([ln] if ln in known else next(csv.reader([ln], skipinitialspace=True)) for ln in lines)
    return [cell for row in rows for cell in row if cell.strip()]


def no_such_items(ids: Sequence[str], catalogue: Catalogue) -> Finding:
    """People know an item by its title, so that is the likeliest slip."""
    missing = ListNote.NO_ITEMS(items=ids)
    if ids[0] in catalogue.titles:
        item = catalogue.item_ids[catalogue.titles.index(ids[0])]
        return ListNote.TITLE_FOR_ID(missing=missing, title=ids[0], item=item)
    return missing


def whole_number(name: str, value: Any) -> int:
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not whole or value < 1:
        raise InputError(f"{name} must be a whole number, 1 or more; got {value!r}.")
    return int(value)


def fill_context(
    keys: np.ndarray, context: Context, catalogue: Catalogue, read_as: ReadAs, strict: bool
) -> np.ndarray:
    """Write the context's codes into `keys`, and say for each row whether all were known."""
    known = np.ones(len(keys), bool)
    if context is None:
        return known
    if not hasattr(context, "items"):
        raise InputError("context must map columns to values, such as {'weather': 'rain'}.")
    for name, given in context.items():
        feature = _context_feature(str(name), catalogue)
        values = as_list(given)
        if len(values) not in (1, len(keys)):
            raise InputError(
                f"The context {feature.column!r} has {len(values):,} values for {len(keys):,} rows."
            )
        codes = _context_codes(feature, values, read_as.options.get("decimal"))
        unknown = (codes == UNKNOWN) & ~pd.isna(np.array(values, object))
        if strict and unknown.any():
            examples = ", ".join(str(value) for value in feature.values[:20] if value is not None)
            raise InputError(
                f"The context {feature.column!r} is never {values[unknown.argmax()]!r} in the "
                f"data. Its values include: {examples}."
            )
        keys[:, catalogue.key_column(feature)] = codes
        known &= ~unknown
    return known


def feature_called(name: str, features: Sequence[Feature]) -> Feature | None:
    """By its column, or failing that in any case and with or without its side."""
    wanted = name.strip().casefold()
    same = [feature for feature in features if feature.column == name]
    alike = [f for f in features if wanted in (f.column.casefold(), f.name.casefold())]
    return next(iter(same or alike), None)


def _context_feature(name: str, catalogue: Catalogue) -> Feature:
    features = [feature for feature in catalogue.features if feature.side == "context"]
    if found := feature_called(name, features):
        return found
    columns = ", ".join(feature.column for feature in features) or "none"
    raise InputError(f"There is no context column called {name!r}. This data has: {columns}.")


def _context_codes(feature: Feature, values: list[Any], decimal: str | None) -> np.ndarray:
    if not feature.is_number:
        levels = {value: code for code, value in enumerate(feature.values) if value is not None}
        texts, found = find(values, levels)
        if (unknown := found == UNKNOWN).any():
            found[unknown] = find_levels(pd.Series(texts[unknown], dtype="str"), feature)
        return np.where(pd.isna(np.array(values, object)), UNKNOWN, found)
    # The encoding holds only numbers that occur in the data, so the nearest stands in.
    numbers = pd.Series(feature.values, dtype=float).dropna().drop_duplicates().sort_values()
    wanted = np.array(pd.to_numeric(pd.Series(values, dtype=object), errors="coerce"), float)
    if typed := [n for n, value in enumerate(values) if isinstance(value, str)]:
        cells = pa.chunked_array([[values[n] for n in typed]])
        wanted[typed] = read_later_numbers(cells, feature.column, decimal, numbers.to_numpy())[0]
    middles = (numbers.to_numpy()[1:] + numbers.to_numpy()[:-1]) / 2
    nearest = numbers.index.to_numpy()[np.searchsorted(middles, wanted)]
    return np.where(np.isfinite(wanted), nearest, UNKNOWN)
