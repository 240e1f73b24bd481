"""A click table's columns to fields of quantities or codes.

The label has no say in which a column holds, so no test answer leaks.
"""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.cells import limits
from recsys_core.cells.column_names import find_column, suits
from recsys_core.cells.columns import first_cell, is_text
from recsys_core.cells.ids import MISSING, check_digits, read_sorted_ids
from recsys_core.cells.numbers import BLANK_WORDS, MOST_STRAY_WORDS, are_numbers, read_numbers
from recsys_core.data.dataset import FIELD, Feature
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers.features import MOST_LEVELS_OF_A_CODE, one_spelling
from recsys_core.readers.headers import index_column, unique_names
from recsys_core.readers.layouts.libfm import NUMBER_PREFIX
from recsys_core.readers.rows import Rows
from recsys_core.readers.values import MAX_UNREADABLE_SHARE
from recsys_core.text.finding import Finding
from recsys_core.text.reading import FeatureNote

NUMERIC, CATEGORICAL, UNUSED = "numeric", "categorical", "not used"
KIND_OPTIONS = {
    NUMERIC: "numeric_columns",
    CATEGORICAL: "category_columns",
    UNUSED: "ignored_columns",
}
GUESS_NOTES = {CATEGORICAL: FeatureNote.GUESSED_CODES, NUMERIC: FeatureNote.GUESSED_QUANTITIES}
# Names are matched word by word, or "bid" and "paid" would end in "id".
CODE_NAME = (
    r"c \d+|(.* )?(id|ids|code|cd|key|no|nr|zip|zipcode|postcode|sku|hash|type|category|cat|city|"
    r"country|region|state|store|brand|department|occupation)|.*(コード|番号)"
)
QUANTITY_NAME = (
    r"i \d+|(n|num|number of|no of) .*|(.* )?(age|price|cost|amount|count|cnt|total|sum|qty|"
    r"quantity|income|salary|balance|bid|spend|revenue|duration|seconds|minutes|hours|days|months|"
    r"years|year|length|width|height|weight|distance|score|rate|clicks|views|visits|impressions)"
    r"( (?!id|code|key|type)\w+)*|.*(数|額|価格|年齢)"
)
SAMPLE_LEVELS = 2000
OWN_VALUE_SHARE, FEWEST_ROWS_TO_JUDGE = 0.98, 50
LONGEST_QUANTITY = 1e15
COMMON_ROWS, FEWEST_JUMPS, JUMP_SHARE = 10, 4, 0.3
FEWEST_SERIAL_CODES, ROWS_PER_SERIAL_CODE = 100, 5


class Decision(NamedTuple):
    kind: str
    why: str
    is_guess: bool = False  # whole numbers, which could be either


def read_fields(rows: Rows) -> tuple[list[Feature], dict[str, dict[str, Any]]]:
    """The features, whose codes join `rows`, and what was decided of each column."""
    table, free, notes = rows.table, rows.free, rows.notes
    settled = _settled(rows) | _chosen(free, rows.options)
    features, decisions, sizes = [], {}, {}
    # A comma would cut the name in two in a list of features.
    for column, own in zip(free, unique_names([c.replace(",", " ") for c in free]), strict=True):
        cells = table[column]
        codes, levels = read_sorted_ids(cells)
        mark = rows.options.decimal if is_text(cells) else "point"
        decision = settled.get(column) or _decide(column, codes, levels, mark)
        decisions[column], sizes[column] = decision, len(levels)
        if decision.kind == UNUSED:
            continue
        if decision.kind == NUMERIC:
            codes, values = _numbers(rows, column)
        else:
            check_digits(cells, column)
            codes, values = _categories(codes, levels)
        features.append(Feature(FIELD, own, decision.kind, values))
        rows.columns[features[-1].name], sizes[column] = codes, len(values)
        if len(features) > limits.MAX_FEATURES:
            limit = f"There are more than {limits.MAX_FEATURES} fields, which is the limit."
            raise InputError(limit, "ignored_columns")
    _report(decisions, notes)
    if not features:
        why = notes.warnings[-1] if free else ""
        raise InputError(f"No column is left to predict {rows.roles['label']!r} from. {why}")
    return features, {
        column: {"kind": decision.kind, "values": sizes[column], "why": decision.why}
        for column, decision in decisions.items()
    }


def _settled(rows: Rows) -> dict[str, Decision]:
    """What the file's layout says."""
    if rows.layout == "libfm":
        numbers = Decision(NUMERIC, "an index with values other than 1")
        categories = Decision(CATEGORICAL, "indices that never share a line")
        return {n: numbers if n.startswith(NUMBER_PREFIX) else categories for n in rows.free}
    index = index_column(rows.table)
    return {index: Decision(UNUSED, "row numbers")} if index else {}


def _chosen(free: list[str], options: ReadOptions) -> dict[str, Decision]:
    """`all` stands for every column that no other option names."""
    named, rest = dict[str, Decision](), dict[str, Decision]()
    for kind, option in KIND_OPTIONS.items():
        names, decision = getattr(options, option) or (), Decision(kind, "your choice")
        is_all = [name.lower() for name in names] == ["all"] and not {*names} & {*free}
        found = rest if is_all else named
        for column in free if is_all else (find_column(free, name, option) for name in names):
            if found.setdefault(column, decision) != decision:
                raise InputError(f"The column {column!r} is given two kinds.", option)
    return rest | named


def _categories(codes: np.ndarray, levels: pd.Series) -> tuple[np.ndarray, list[Any]]:
    merged, texts = pd.factorize(one_spelling(levels, codes), sort=True)
    return _with_blank(np.append(merged, MISSING)[codes], texts.tolist())


def _numbers(rows: Rows, name: str) -> tuple[np.ndarray, list[Any]]:
    column, notes = rows.table[name], rows.notes
    numbers, unreadable = read_numbers(column, name, rows.options.decimal, notes=notes)
    if unreadable.any():
        found = not_numbers(column, name, unreadable)
        if unreadable.mean() > MAX_UNREADABLE_SHARE:
            raise InputError(f"{found}. Take it out of the numeric columns.")
        notes.warn(FeatureNote.COUNTED_AS_BLANK(found=found))
    codes, values = pd.factorize(numbers + 0.0, sort=True)
    return _with_blank(codes, values.tolist())


def not_numbers(column: pa.ChunkedArray, name: str, unreadable: np.ndarray) -> Finding:
    example = first_cell(column, unreadable)
    return FeatureNote.NOT_NUMBERS(cells=unreadable.sum(), column=name, example=example)


def _with_blank(codes: np.ndarray, values: list[Any]) -> tuple[np.ndarray, list[Any]]:
    """That a cell is blank often tells something, so it is a value too, and the last."""
    blank = codes == MISSING
    codes = np.where(blank, len(values), codes).astype(np.int32)
    return codes, [*values, None] if blank.any() else values


def _report(decisions: dict[str, Decision], notes: Notes) -> None:
    for kind, note in GUESS_NOTES.items():
        if names := [name for name, d in decisions.items() if d.is_guess and d.kind == kind]:
            notes.warn(note(columns=names))
    if unused := [f"{name} ({d.why})" for name, d in decisions.items() if d.kind == UNUSED]:
        notes.warn(FeatureNote.UNUSED_FIELDS(columns=unused))


def _decide(name: str, codes: np.ndarray, levels: pd.Series, mark: str | None) -> Decision:
    """`levels` are the column's distinct texts, sorted, and `mark` is its decimal mark."""
    counts = np.bincount(codes + 1, minlength=len(levels) + 1)[1:]
    if len(levels) + (counts.sum() < len(codes)) < 2:
        return Decision(UNUSED, "the same in every row")
    written = ~levels.str.lower().isin(BLANK_WORDS).to_numpy()
    decision = _by_contents(name, levels[written], counts[written], mark)
    is_varied = len(levels) >= max(OWN_VALUE_SHARE * counts.sum(), FEWEST_ROWS_TO_JUDGE)
    if decision.kind == CATEGORICAL and is_varied:
        return Decision(UNUSED, "another value in nearly every row")
    return decision


def _by_contents(name: str, levels: pd.Series, counts: np.ndarray, mark: str | None) -> Decision:
    if levels.empty or not _are_numbers(levels):
        return Decision(CATEGORICAL, "text")
    if levels.str.fullmatch(r"0\d+").any():
        return Decision(CATEGORICAL, "written with leading zeros")
    numbers = read_numbers(pa.chunked_array([pa.array(levels)]), name, mark)[0]
    tally = pd.Series(counts).groupby(numbers).sum()
    values, counts = tally.index.to_numpy(), tally.to_numpy()
    if (values % 1).any():
        return Decision(NUMERIC, "has fractions")
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W_]+", name)).lower()
    is_many = len(values) > MOST_LEVELS_OF_A_CODE
    if re.fullmatch(QUANTITY_NAME, words):
        return Decision(NUMERIC, "named as a quantity", is_many)
    if re.fullmatch(CODE_NAME, words) or suits(name, "user", "item"):
        return Decision(CATEGORICAL, "named as a code", is_many)
    if not is_many:
        return Decision(CATEGORICAL, "few values")
    return _by_frequencies(values, counts)


def _are_numbers(levels: pd.Series) -> bool:
    sample = levels.iloc[:: len(levels) // SAMPLE_LEVELS + 1]
    # Yes and no would pass as 1 and 0. Hashes would fail too, but slowly.
    if sample.str.contains(r"^[^\d]*$|^[a-z]|[a-df-z]\d").mean() > MOST_STRAY_WORDS:
        return False
    return are_numbers(pa.chunked_array([pa.array(sample)]))


def _by_frequencies(values: np.ndarray, counts: np.ndarray) -> Decision:
    """An age of 41 is about as common as 40. Department 41 has nothing to do with department 40."""
    if np.abs(values).max() >= LONGEST_QUANTITY:
        return Decision(CATEGORICAL, "too long for a quantity", True)
    if (values < 0).sum() > 1:  # one may stand for "unknown"
        return Decision(NUMERIC, "has negative values", True)
    low, high = np.sort([counts[:-1], counts[1:]], axis=0)
    common = high >= COMMON_ROWS
    # More than twice as common, and by more than three standard deviations of chance.
    jumps = np.count_nonzero(common & (high > 2 * low) & ((high - low) ** 2 > 9 * (high + low)))
    if jumps >= max(FEWEST_JUMPS, JUMP_SHARE * common.sum()):
        return Decision(CATEGORICAL, "neighbouring values are unequally common", True)
    is_dense = len(values) > max(FEWEST_SERIAL_CODES, 0.95 * np.ptp(values))
    is_flat = counts.var() < 2 * counts.mean()
    if is_dense and (counts.max() == 1 or (is_flat and counts.mean() >= ROWS_PER_SERIAL_CODE)):
        return Decision(CATEGORICAL, "evenly used serial numbers", True)
    return Decision(NUMERIC, "neighbouring values are about equally common", True)
