"""Whether a table is a click table, and which of its columns are the label, group and time."""

import re

import pyarrow as pa

from recsys_core.data.dataset import Notes
from recsys_core.data.reading.click_layouts import CLICK_LAYOUTS
from recsys_core.data.reading.column_names import best_named, plain, suits
from recsys_core.data.reading.columns import distinct
from recsys_core.data.reading.headers import has_header
from recsys_core.data.reading.numbers import BLANK_WORDS, YES_NO
from recsys_core.data.reading.options import CLICK_OPTIONS, NONE, SHARED_OPTIONS, ReadOptions
from recsys_core.data.reading.roles import find_column
from recsys_core.data.reading.tables import Tables
from recsys_core.data.reading.times import looks_like_times
from recsys_core.errors import InputError

LABEL_NAMES = r"label|target|y|(is|has|was)?(click(ed)?|converted|conversion)|クリック|ラベル"
FEWEST_BARE_ROWS = 20  # in fewer, 0 and 1 may well be the ids of two users
OTHERWISE = "If its rows do have a user and an item, name those two columns instead."


def find_label(tables: Tables, options: ReadOptions, notes: Notes) -> str | None:
    """None for interactions of users and items."""
    table, wanted = tables.interactions, options.label_column
    names = table.column_names
    if wanted is not None and (wanted.lower() != NONE or wanted in names):
        return find_column(names, wanted, "label_column")
    if tables.layout in CLICK_LAYOUTS and "label" in names:
        return "label"
    if wanted is None and not _for_interactions(tables, options):
        has_ids = any(suits(name, "user", "item") for name in names)
        if not has_ids and (label := _guess_label(table, notes)):
            return label
    for option in CLICK_OPTIONS[1:]:
        if getattr(options, option):
            reason = f"{option} belongs to a click table. Which column is its label?"
            raise InputError(reason, "label_column", names)
    return None


def _guess_label(table: pa.Table, notes: Notes) -> str | None:
    names = table.column_names
    if not has_header(table):
        names = names[:1] if len(table) >= FEWEST_BARE_ROWS and len(names) > 2 else []
    candidates = [name for name in names if _is_yes_or_no(table[name])]
    named = [name for name in candidates if re.fullmatch(LABEL_NAMES, plain(name))]
    if len(named) == 1:
        notes.warn(
            f"No column is named as a user or an item, so this is read as a click table with the "
            f"label {named[0]!r}. {OTHERWISE}"
        )
        return named[0]
    if candidates:
        raise InputError(
            f"No user column or item column was found, so this may be a click table. {OTHERWISE} "
            "Which column is the label?",
            "label_column",
            [*(named or candidates), NONE],
        )
    return None


def _is_yes_or_no(column: pa.ChunkedArray) -> bool:
    if len(distinct(column.slice(0, 1000))[1]) > 10:
        return False
    texts = distinct(column)[1].str.lower().str.replace(r"^\+|[.,]0+$", "", regex=True)
    return set(texts[~texts.isin(BLANK_WORDS)].replace(YES_NO)) in ({"0", "1"}, {"-1", "1"})


def click_roles(tables: Tables, label: str, options: ReadOptions, notes: Notes) -> dict[str, str]:
    """The label, and any of the group and the time."""
    table, roles = tables.interactions, {"label": label}
    if idle := _for_interactions(tables, options):
        raise InputError(
            f"{idle[0]} does not go with a label column, which makes this a click table: a label "
            "and fields, with no user or item. For users and items, give the label as the rating."
        )
    for role in ("group", "time"):
        wanted, option = getattr(options, f"{role}_column"), f"{role}_column"
        if wanted is not None and (wanted.lower() != NONE or wanted in table.column_names):
            column = find_column(table.column_names, wanted, option)
            if column in roles.values():
                raise InputError(f"The column {column!r} is given two roles.", option)
            roles[role] = column
    if options.time_column is None:
        chosen = (options.numeric_columns, options.category_columns, options.ignored_columns)
        taken = {plain(name) for names in (*chosen, roles.values()) for name in names or ()}
        free = [name for name in table.column_names if plain(name) not in taken]
        timed = [n for n in best_named(free, "time") if looks_like_times(table[n], named=True)]
        if timed:
            roles["time"] = timed[0]
            notes.warn(f"{timed[0]!r} is read as the time: it can split the rows, and is no field.")
    return roles


def _for_interactions(tables: Tables, options: ReadOptions) -> list[str]:
    """What was given that only users and items could use."""
    given = [name for name, value in vars(options).items() if value not in (None, NONE, ())]
    idle = [name for name in given if name not in (*CLICK_OPTIONS, *SHARED_OPTIONS)]
    return idle + [f"A table of {side}s" for side in tables.features]
