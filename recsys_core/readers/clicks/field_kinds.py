"""Whether a column holds quantities or codes. The label has no say, so no test answer leaks."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.cells.column_names import suits
from recsys_core.cells.columns import is_text
from recsys_core.cells.numbers import BLANK_WORDS, read_numbers
from recsys_core.readers.features import MOST_LEVELS_OF_A_CODE, MOST_STRAY_WORDS

NUMERIC, CATEGORICAL, UNUSED = "numeric", "categorical", "not used"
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


def decide(
    name: str, column: pa.ChunkedArray, levels: pd.Series, counts: np.ndarray, decimal: str | None
) -> Decision:
    """`levels` are the column's distinct texts, sorted, and `counts` the rows of each."""
    if len(levels) + (counts.sum() < len(column)) < 2:
        return Decision(UNUSED, "the same in every row")
    written = ~levels.str.lower().isin(BLANK_WORDS).to_numpy()
    decision = _by_contents(name, column, levels[written], counts[written], decimal)
    rows = counts.sum()
    if decision.kind == CATEGORICAL and len(levels) >= max(
        OWN_VALUE_SHARE * rows, FEWEST_ROWS_TO_JUDGE
    ):
        return Decision(UNUSED, "another value in nearly every row")
    return decision


def _by_contents(
    name: str, column: pa.ChunkedArray, levels: pd.Series, counts: np.ndarray, decimal: str | None
) -> Decision:
    if levels.empty or not _are_numbers(levels):
        return Decision(CATEGORICAL, "text")
    if levels.str.fullmatch(r"0\d+").any():
        return Decision(CATEGORICAL, "written with leading zeros")
    mark = decimal if is_text(column) else "point"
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
    cells = pa.chunked_array([pa.array(sample)])
    return any(read_numbers(cells, "", m)[1].mean() <= MOST_STRAY_WORDS for m in ("point", "comma"))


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
