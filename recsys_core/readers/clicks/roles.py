"""Whether a table is a click table, and which of its columns are the label, group and time."""

import re

import pyarrow as pa

from recsys_core.cells.column_names import best_named, find_column, plain
from recsys_core.cells.columns import distinct
from recsys_core.cells.limits import MAX_FEATURES
from recsys_core.cells.numbers import BLANK_WORDS, yes_or_no
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import CLICK_OPTIONS, NONE, SHARED_OPTIONS, ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers.click_layouts import CLICK_LAYOUTS
from recsys_core.readers.headers import has_header
from recsys_core.readers.tables import Tables
from recsys_core.readers.time_columns import clock_beside, named_time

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
    has_users = best_named(names, "user") or _for_interactions(tables, options)
    if wanted is None and not has_users and (label := _guess_label(table, notes)):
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
    called = [name for name in names if re.fullmatch(LABEL_NAMES, plain(name))]
    named = [name for name in called if _is_yes_or_no(table[name])]
    has_items = bool(best_named(names, "item"))
    # Beside an item, a session or a device could stand for the user.
    if len(named) == 1 and not (has_items and best_named(names, "visitor")):
        notes.warn(
            f"No column is named as a user, so this is read as a click table with the label "
            f"{named[0]!r}. {OTHERWISE}"
        )
        return named[0]
    others = [] if has_items else names[:MAX_FEATURES]
    candidates = named or [name for name in others if _is_yes_or_no(table[name])]
    if candidates:
        raise InputError(
            f"No user column was found, so this may be a click table. {OTHERWISE} "
            "Which column is the label?",
            "label_column",
            [*candidates, NONE],
        )
    return None


def _is_yes_or_no(column: pa.ChunkedArray) -> bool:
    if len(distinct(column.slice(0, 1000))[1]) > 10:
        return False
    return {*yes_or_no(distinct(column)[1])} - {*BLANK_WORDS} in ({"0", "1"}, {"-1", "1"})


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
    chosen = (options.numeric_columns, options.category_columns, options.ignored_columns)
    taken = {plain(name) for names in (*chosen, roles.values()) for name in names or ()}
    free = [name for name in table.column_names if plain(name) not in taken]
    if options.time_column is None and (timed := named_time(table, free, options, notes)):
        roles["time"] = timed[0]
        notes.warn(f"{timed[0]!r} is read as the time: it can split the rows, and is no field.")
    if "time" in roles:
        roles |= clock_beside(table, roles["time"], free, options)
    return roles


def _for_interactions(tables: Tables, options: ReadOptions) -> list[str]:
    """What was given that only users and items could use."""
    given = [name for name, value in vars(options).items() if value not in (None, NONE, ())]
    idle = [name for name in given if name not in (*CLICK_OPTIONS, *SHARED_OPTIONS)]
    return idle + [f"A table of {side}s" for side in tables.features]
