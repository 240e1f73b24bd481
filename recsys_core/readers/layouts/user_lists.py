"""One line for each user, with their items in order, to one interaction per row."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from itertools import chain
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa

from recsys_core.cells import limits
from recsys_core.cells.column_names import suits
from recsys_core.cells.ids import check_digits, read_ids
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers.formats.delimited import SAMPLE_LINES, given_separator
from recsys_core.readers.frames import MOST_COLUMNS_OF_BARE_ROWS
from recsys_core.readers.headers import is_role_header
from recsys_core.readers.layouts.matrix import MOST_RATING_LEVELS
from recsys_core.readers.reader import File
from recsys_core.readers.text_files import BLOCK_CHARACTERS, read_text_blocks
from recsys_core.text.reading import Dropped

NUMBERED_ID = re.compile(r"""[^\s,;|"'\[\]]+""")
Split = Callable[[str], list[str]]
FEWEST_LINES = 5
FEWEST_LINES_OF_ONE_LENGTH = 20


def holds_lists(path: Path, options: ReadOptions) -> bool:
    """Whether a file of no given layout is plainly lists. Where it only may be, that is asked."""
    with closing(_blocks_of_lines(File(path, options))) as blocks:
        lines = next(blocks, [])[:SAMPLE_LINES]
    above = _lines_above(lines, options)
    body = lines[above:]
    header = [_names_in(line) for line in lines[:above]]
    header = [names for names in header if options.header_row or _is_header(names)]
    # A gap between separators is a blank cell, which a list has no use for.
    gaps = any(re.search(r"[,;\t|] *[,;\t|] *[^,;\t| ]", line) for line in body)
    if gaps or not body or (header and len(header[-1]) > 2):
        return False
    split = _splitter(body, options)
    if _starts_with_matrix_header(lines, above, max(len(split(line)) for line in body)):
        return False
    layout = _guess_layout([split(line) for line in body])
    if layout is None and not header:
        raise InputError(
            f"Is each line of {path.name} one interaction, one user's row of a "
            "matrix, or a user and then a list of their items?",
            "layout",
            ["rows", "matrix", "lists"],
        )
    return layout == "lists"


def read_lists(file: File) -> pa.Table:
    blocks = _blocks_of_lines(file)
    first = next(blocks, [])
    above = [line[:80] for line in first[: _lines_above(first, file.options)]]
    file.notes.drop(Dropped.ABOVE_TABLE(), len(above), above)
    del first[: len(above)]
    split, tables, rows = _splitter(first[:SAMPLE_LINES], file.options), [], 0
    for lines in chain([first], blocks):
        tables.append(_pairs(map(split, lines)))
        limits.check_shape(file.path.name, rows := rows + len(tables[-1]))
    if not rows:
        raise InputError(f"{file.path.name} is empty.")
    return pa.concat_tables(tables)


def unstack(table: pa.Table) -> pa.Table:
    """The same for a table, whose items are in one column of lists or in a column each."""
    cells = zip(*map(_texts, table.columns, table.column_names), strict=True)
    if table.num_columns == 2:  # lists were joined by | on the way in
        return _pairs([user, *items.split("|")] for user, items in cells)
    return _pairs(map(list, cells))


def _texts(column: pa.ChunkedArray, name: str) -> list[str]:
    check_digits(column, name)
    codes, ids = read_ids(column)
    return np.append(ids.to_numpy(object), "")[codes].tolist()


def _pairs(lists: Iterable[list[str]]) -> pa.Table:
    users: list[str] = []
    items: list[str] = []
    for user, *own in filter(any, lists):
        # A user with no items keeps a row, which is dropped and counted as any without an item.
        own = [item for item in own if item.strip()] or [""]
        users += [user] * len(own)
        items += own
    return pa.table({"user": pa.array(users, pa.string()), "item": pa.array(items, pa.string())})


def _blocks_of_lines(file: File) -> Generator[list[str], None, None]:
    rest = ""  # a very long line spans blocks
    for block in read_text_blocks(file):
        *lines, rest = (rest + block).split("\n")
        if not block.endswith("\n") and len(block) < BLOCK_CHARACTERS:  # the file's end
            lines, rest = [*lines, rest], ""
        if lines := [line for line in lines if line.strip(" \t,;")]:
            yield lines
    if rest.strip():
        yield [rest]


def _lines_above(lines: list[str], options: ReadOptions) -> int:
    """How many are comments, titles or a header."""
    if options.header_row is not None:
        return options.header_row
    count = next((n for n, line in enumerate(lines) if not line.startswith("#")), len(lines))
    for n, line in enumerate(lines[count : count + 10], count):
        if _is_header(_names_in(line)):
            return n + 1
    # Titles have words, where the lines under them have nothing but numbered ids.
    worded = [n for n, line in enumerate(lines) if not _is_numbered(line)]
    return worded[-1] + 1 if worded and worded[-1] < min(count + 3, len(lines) // 4) else count


def _names_in(line: str) -> list[str]:
    names = re.split(r"[,;\t|]", line[:1000].rstrip(",;\t|"))
    return names if len(names) > 1 else line[:1000].split()


def _is_header(names: list[str]) -> bool:
    return is_role_header(names) or any(suits(name, "user") for name in names[:1])


def _starts_with_matrix_header(lines: list[str], above: int, width: int) -> bool:
    """Its corner is empty, or it names every column."""
    titles = [_names_in(line) for line in lines[:above] if not line.startswith("#")]
    corner = re.match(r'("")?[,;\t]', lines[above])
    return bool(corner) or any(len(names) >= max(3, width - 1) for names in titles)


def _is_numbered(line: str) -> bool:
    return not re.search(r"""(^|[\s,;|"'\[\]])[^\d\s,;|"'\[\]]+($|[\s,;|"'\[\]])""", line[:1000])


def _splitter(lines: list[str], options: ReadOptions) -> Split:
    separator = given_separator(options)
    if not separator and all(map(_is_numbered, lines)):
        # Ids such as 17 or p17 stand apart whatever is between them, as in 4: [17, 2].
        return lambda line: NUMBERED_ID.findall(re.sub(r"^([^\s:]+):\s", r"\1 ", line))
    separator = separator or next(
        (mark for mark in "\t;,|" if sum(mark in line for line in lines) > len(lines) / 2), " "
    )
    if separator == " ":
        return str.split
    if len(separator) > 1 or options.quoting == "none":
        return lambda line: line.split(separator)
    escape = "\\" if options.quoting == "backslash" else None

    def split(line: str) -> list[str]:
        try:
            return next(csv.reader([line], delimiter=separator, escapechar=escape, strict=True))
        except csv.Error:
            return line.split(separator)  # its quotation marks are part of its ids

    return split


def _guess_layout(lines: list[list[str]]) -> str | None:
    """Lists of each user's items, the rows of an ordinary table, or None if it could be either."""
    lines = [cells for line in lines if (cells := [cell for cell in line if cell.strip()])]
    lists = [line[1:] for line in lines]
    places = [[own[n] for own in lists if len(own) > n] for n in range(4)]
    firsts, seconds = places[:2]
    if len(lines) < 3 or not seconds:
        return "rows"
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
        return "rows"
    stands_apart = len(lists[0]) == max(lengths) and {*lists[0]}.isdisjoint(items[len(lists[0]) :])
    if stands_apart and not alike:
        return "rows"  # the first line is a header
    if not ragged:
        many = len(lines) >= FEWEST_LINES_OF_ONE_LENGTH and len({*seconds}) > 10
        return None if one_each and many and pooled else "rows"
    # Ratings repeat within a line of a matrix, and a time is much longer than an id.
    few_levels = len({*items}) <= MOST_RATING_LEVELS and any(
        len({*own}) < len(own) for own in lists
    )
    sizes = [median(map(len, place)) for place in places if place]
    plain = alike and variety > 0.5 and not few_levels and max(sizes) - min(sizes) <= 3
    if one_each and plain and wide and len(lengths) >= 3 and len(lines) >= FEWEST_LINES:
        return "lists"
    return None if one_each or (wide and plain) else "rows"


def _spelled_alike(items: list[str]) -> bool:
    """As numbered ids or codes of one length are, and ratings, dates and words are not."""
    distinct = {*items}
    if not all(re.fullmatch(r"[\w-]+", item) for item in distinct):
        return False
    forms = {re.sub(r"\d+", "0", item) for item in distinct}
    return len(forms) == 1 or len({*map(len, distinct)}) == 1
