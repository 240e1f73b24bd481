"""Whether lines of values are each a user and their items, or the rows of an ordinary table."""

import re
from collections import Counter
from enum import Enum, auto
from statistics import median

from recsys_core.readers.matrix import MOST_COLUMNS_OF_BARE_ROWS, MOST_RATING_LEVELS

FEWEST_LINES = 5
FEWEST_LINES_OF_ONE_LENGTH = 20


class Verdict(Enum):
    ROWS = auto()
    UNCLEAR = auto()
    LISTS = auto()


def judge(lines: list[list[str]]) -> Verdict:
    lines = [cells for line in lines if (cells := [cell for cell in line if cell.strip()])]
    lists = [line[1:] for line in lines]
    firsts, seconds = ([own[n] for own in lists if len(own) > n] for n in (0, 1))
    if len(lines) < 3 or not seconds:
        return Verdict.ROWS
    items = [item for own in lists for item in own]
    lengths = Counter(map(len, lists))
    ragged = max(lengths.values()) < 0.9 * len(lines)
    wide = max(lengths) >= MOST_COLUMNS_OF_BARE_ROWS
    one_each = len({line[0] for line in lines}) == len(lines)
    # A table's second and third columns differ in kind. A list's first and second items do not.
    variety = (len({*seconds}) / len(seconds)) / (len({*firsts}) / len(firsts))
    pooled = len({*firsts} & {*seconds}) > 0.3 * len({*seconds}) and variety > 0.5
    alike = _spelled_alike(items)
    if not (alike or pooled) or any(":" in item for item in seconds):
        return Verdict.ROWS
    if (
        not alike
        and len(lists[0]) == max(lengths)
        and {*lists[0]}.isdisjoint(items[len(lists[0]) :])
    ):
        return Verdict.ROWS  # the first line is a header
    if not ragged:
        many = len(lines) >= FEWEST_LINES_OF_ONE_LENGTH and len({*seconds}) > 10
        return Verdict.UNCLEAR if one_each and many and pooled else Verdict.ROWS
    # Ratings repeat within a line of a matrix, and a time is much longer than an id.
    few_levels = len({*items}) <= MOST_RATING_LEVELS and any(
        len({*own}) < len(own) for own in lists
    )
    sizes = [
        median(len(own[n]) for own in lists if len(own) > n) for n in range(min(4, max(lengths)))
    ]
    plain = alike and variety > 0.5 and not few_levels and max(sizes) - min(sizes) <= 3
    if one_each and plain and wide and len(lengths) >= 3 and len(lines) >= FEWEST_LINES:
        return Verdict.LISTS
    return Verdict.UNCLEAR if one_each or (wide and plain) else Verdict.ROWS


def _spelled_alike(items: list[str]) -> bool:
    """As numbered ids or codes of one length are, and ratings, dates and words are not."""
    distinct = {*items}
    if not all(re.fullmatch(r"[\w-]+", item) for item in distinct):
        return False
    forms = {re.sub(r"\d+", "0", item) for item in distinct}
    return len(forms) == 1 or len({*map(len, distinct)}) == 1
