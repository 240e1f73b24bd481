"""Columns of cells, handled a chunk at a time so that a long one is never held twice."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def is_text(column: pa.ChunkedArray) -> bool:
    """Text that repeats is kept as a dictionary. Nothing else is."""
    return pa.types.is_dictionary(column.type) or column.type in (pa.string(), pa.large_string())


def give_back_memory() -> None:
    """Arrow keeps what it has freed for its own next use, where NumPy cannot have it."""
    pa.default_memory_pool().release_unused()


def chunks_of(column: pa.ChunkedArray) -> Iterator[tuple[slice, pa.Array]]:
    start = 0
    for chunk in column.chunks:
        yield slice(start, start := start + len(chunk)), chunk


def holds(column: pa.ChunkedArray, test: Callable[[pa.Array], pa.Array]) -> np.ndarray:
    """Which cells of a text column pass the test."""
    passed = np.empty(len(column), bool)
    for rows, chunk in chunks_of(column):
        if not pa.types.is_dictionary(chunk.type):
            passed[rows] = test(chunk).fill_null(False)
        elif (words := test(chunk.dictionary)).true_count in (0, len(words)):
            passed[rows] = chunk.is_valid() if words.true_count else False
        else:
            passed[rows] = words.take(chunk.indices).fill_null(False)
    return passed


def filled(column: pa.ChunkedArray) -> np.ndarray:
    return holds(column, lambda cells: pc.not_equal(pc.utf8_trim_whitespace(cells), ""))


def take(column: pa.ChunkedArray, positions: np.ndarray | pa.Array) -> pa.ChunkedArray:
    """Taking joins the chunks' dictionaries, which their narrow indices could not count."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(pa.dictionary(pa.int32(), column.type.value_type))
    return column.take(positions)


def distinct(column: pa.ChunkedArray) -> tuple[np.ndarray, pd.Series]:
    """Each row's code, and the trimmed text of each code in order of appearance."""
    if pa.types.is_dictionary(column.type):
        return _distinct_in_dictionaries(column)
    encoded = pc.dictionary_encode(column, null_encoding="encode").combine_chunks()
    texts = encoded.dictionary.cast(pa.string()).fill_null("").to_pandas()
    return encoded.indices.to_numpy(), texts.str.strip()


def _distinct_in_dictionaries(column: pa.ChunkedArray) -> tuple[np.ndarray, pd.Series]:
    """Arrow's `unify_dictionaries` would keep words of dropped rows, and widen every index."""
    used = [pc.unique(chunk.indices) for chunk in column.chunks]
    words = [chunk.dictionary.take(own) for chunk, own in zip(column.chunks, used, strict=True)]
    word_codes, texts = distinct(pa.chunked_array(words, column.type.value_type))
    codes, start = np.empty(len(column), np.int32), 0
    for (rows, chunk), own in zip(chunks_of(column), used, strict=True):
        lookup = np.empty(len(chunk.dictionary) + 1, np.int32)  # the last entry is for nulls
        lookup[own.fill_null(-1)] = word_codes[start : (start := start + len(own))]
        codes[rows] = lookup.take(chunk.indices.fill_null(-1))
    return codes, texts


def places_in(many: pd.Index, few: pd.Index) -> np.ndarray:
    """Where each of the few is among the many, or -1. Only the few are hashed."""
    own = pc.index_in(pa.array(many, pa.string()), pa.array(few, pa.string())).fill_null(-1)
    found = np.full(len(few) + 1, -1)
    found[own] = np.arange(len(many))
    return found[:-1]


def first_cell(column: pa.ChunkedArray, among: np.ndarray) -> str:
    """As an example for the user."""
    return str(column[int(among.argmax())].as_py())[:40]


def describe_rows(table: pa.Table, positions: np.ndarray) -> list[str]:
    """The first few of these rows, as examples for the user."""
    shown = table.columns[:8]
    rows = ([column[int(n)].as_py() for column in shown] for n in positions[:3])
    texts = (["" if cell is None else str(cell)[:40] for cell in row] for row in rows)
    return [", ".join(cells).rstrip(", ") for cells in texts]
