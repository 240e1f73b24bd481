"""Which column of an item table holds the titles, and which others hold words."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys_core.cells.column_names import best_named, closeness, column_called, suits
from recsys_core.cells.columns import distinct
from recsys_core.cells.limits import MAX_FEATURES
from recsys_core.cells.times import looks_like_times
from recsys_core.data.notes import Notes
from recsys_core.readers.headers import has_header
from recsys_core.readers.rows import Rows
from recsys_core.text.reading import RoleNote

FEWEST_ROWS = 10  # in a shorter table, every column's values differ
SAMPLE_ROWS = 20_000
LONGEST_USUAL_TITLE = 120
FEWEST_SPACES_IN_SENTENCE = 5
# Addresses, file names, lists, and codes such as AB-1234.
NO_TITLE = r"://|^www\.|^/|\S@\S|\.(?:jpe?g|png|gif|webp|html?)$|\||^[0-9a-f-]{16,}$"
CODE = r"[A-Za-z_.-]*\d[A-Za-z\d_.-]*"


def title_among(
    table: pa.Table, key: str, others: list[str], rows: Rows
) -> tuple[str | None, list[str]]:
    """The item table's title column, if its titles are to be shown, and the columns left."""
    wanted = rows.options.title_column
    given = column_called(table.column_names, wanted) if wanted else None
    # Nothing is guessed from contents where there are titles already.
    by_contents = not (wanted or "title" in rows.roles or suits(key, "title"))
    title = given or _guess_title_column(table.select(others), by_contents, rows.notes)
    others = [name for name in others if name != title]
    if not title or (wanted and not given):  # none is wanted, or a column of the interactions
        return None, others
    rows.roles["title"] = title
    return title, others


def _guess_title_column(table: pa.Table, by_contents: bool, notes: Notes) -> str | None:
    """`table` is without its join column. Names come first, then contents if `by_contents`."""
    table = table.slice(0, SAMPLE_ROWS)
    names = table.column_names
    if not names:
        return None
    if not has_header(table):
        return next((name for name in names if _is_worded(table[name])), names[0])
    named = next(iter(best_named(names, "title")), None)
    if not by_contents or (named and closeness(named, "title") == 0):
        return named
    fitting = [
        name for name in names[:MAX_FEATURES] if name != named and _holds_titles(name, table[name])
    ]
    # Something called a name is a better title than a description is.
    called = [name for name in fitting if suits(name, "item name", "item")]
    called.sort(key=lambda name: not suits(name, "item name"))
    found = next(iter(called), named) or next(iter(fitting), None)
    if found and found != named and (not called or len(called) > 1):
        notes.warn(RoleNote.TITLES(column=found))
    return found


def titles_or_ids(titles: pa.ChunkedArray, ids: pd.Index) -> list[str]:
    texts = pc.utf8_trim_whitespace(titles.cast(pa.string()).fill_null(""))
    return pc.if_else(pc.equal(texts, ""), pa.array(ids, pa.string()), texts).to_pylist()


def _is_worded(column: pa.ChunkedArray) -> bool:
    texts = distinct(column)[1]
    return bool(texts.map(lambda text: any(map(str.isalpha, text))).astype(bool).mean() > 0.5)


def _holds_titles(name: str, column: pa.ChunkedArray) -> bool:
    """Short words that differ from item to item."""
    is_called_so = suits(name, "item name")
    if not is_called_so and suits(name, "attribute", "list", "code", "key"):
        return False
    codes, texts = distinct(column)
    filled = int((texts != "").to_numpy()[codes].sum())
    texts = texts[texts != ""]
    if is_called_so:
        return len(texts) > filled / 2 and _is_worded(column)
    return bool(
        filled >= max(FEWEST_ROWS, len(column) / 2)
        and len(texts) >= 0.8 * filled
        and texts.str.len().median() <= LONGEST_USUAL_TITLE
        and texts.str.contains(NO_TITLE).mean() < 0.5
        and holds_words(column)
    )


def holds_words(column: pa.ChunkedArray) -> bool:
    """And not addresses, file names, codes or dates. A sentence may well have an address in it."""
    column = column[:SAMPLE_ROWS]
    texts = distinct(column)[1]
    texts = texts[texts != ""]
    is_sentence = texts.str.count(" ") >= FEWEST_SPACES_IN_SENTENCE
    return bool(
        (texts.str.contains(NO_TITLE) & ~is_sentence).mean() < 0.5
        and texts.str.fullmatch(CODE).mean() < 0.5
        and _is_worded(column)
        and not looks_like_times(column)
    )
