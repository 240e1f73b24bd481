"""Stage 3, roles: which column is the user, the item, the rating, the time, and so on."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.cells.column_names import (
    best_named,
    closeness,
    column_called,
    find_column,
    plain,
    suits,
)
from recsys_core.cells.columns import distinct
from recsys_core.cells.event_kinds import column_named_as_kinds, column_of_known_kinds
from recsys_core.cells.ids import MISSING, check_single_ids, folded, read_ids
from recsys_core.cells.limits import MAX_FEATURES
from recsys_core.cells.numbers import BLANK_WORDS, with_each_mark, yes_or_no
from recsys_core.cells.times import looks_like_times
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import CLICK_OPTIONS, LABEL_OPTIONS, NONE
from recsys_core.errors import InputError
from recsys_core.readers.formats.delimited import SEPARATORS
from recsys_core.readers.headers import has_header, index_column
from recsys_core.readers.purchase_columns import is_chosen_column
from recsys_core.readers.rows import SIDES, Rows
from recsys_core.readers.tables import CLICK_LAYOUTS, without_ignored
from recsys_core.readers.time_columns import clock_beside, named_time
from recsys_core.text.phrases import listed
from recsys_core.text.reading import IF_IDS, RoleNote

ROLES = ("user", "item", "rating", "time", "event", "title")
SAMPLE_ROWS = 5000
RATING_QUESTION = "No column is named as a rating. Which column, if any, is the rating?"
LABEL_NAMES = r"label|target|y|(is|has|was)?(click(ed)?|converted|conversion)|クリック|ラベル"
FEWEST_BARE_ROWS = 20  # in fewer, 0 and 1 may well be the ids of two users
NOBODY = (
    *BLANK_WORDS,
    *("0", "-1", "anonymous", "anon", "guest", "unknown", "undefined", "(not set)", "(none)"),
    *("<na>", "00000000-0000-0000-0000-000000000000", "ゲスト", "不明", "非会員"),
)
NO_RATINGS = ("code", "money", "price", "amount", "order id")
NAMED_AS = {"user": ("user", "visitor"), "item": ("item",)}


def assign_roles(rows: Rows) -> None:
    if label := _find_label(rows):
        rows.roles["label"] = label
        _roles_beside_label(rows)
        return
    if rows.layout != "matrix":  # whose columns are gone by now
        rows.table = without_ignored(rows.table, rows.options)
    _roles_with_ids(rows)


def _roles_beside_label(rows: Rows) -> None:
    if idle := _at_odds_with_label(rows):
        raise InputError(
            f"{idle[0]} does not go with a label column, which makes this a click table: a label "
            "and fields, with no user or item. For users and items, give the label as the rating."
        )
    roles, options = rows.roles, rows.options
    _take_given_roles(rows, ("group", "time"))
    chosen = (options.numeric_columns, options.category_columns, options.ignored_columns)
    taken = {plain(name) for names in (*chosen, roles.values()) for name in names or ()}
    free = [name for name in rows.free if plain(name) not in taken]
    if options.time_column is None and (timed := named_time(rows, free)):
        roles["time"] = timed[0]
        rows.notes.warn(RoleNote.TIME_IS_NO_FIELD(column=timed[0]))
    if "time" in roles:
        roles |= clock_beside(rows, roles["time"], free)


def _roles_with_ids(rows: Rows) -> None:
    """Roles that were given come first, then names, then contents. What is unclear is asked."""
    table, roles, options = rows.table, rows.roles, rows.options
    names = table.column_names
    if len(names) < 2:
        raise InputError(
            f"The table has one column, {names[0]!r}, and needs a user column and an item column. "
            "If they are both in there, the separator was missed.",
            "separator",
            SEPARATORS,
        )
    settled = _take_given_roles(rows, ROLES)
    # A chosen price is no guess for another role. A count stays, as it shows that none is a rating.
    priced = [n for n in names if is_chosen_column(n, options) and not suits(n, "count", "units")]

    def free() -> list[str]:
        taken = {name for role, name in roles.items() if role != "title" or "item" in roles}
        taken |= {*(options.context_columns or ())}
        return [name for name in names if name not in taken and name not in priced]

    def spare() -> list[str]:
        """Those whose contents are looked at: as many as could be used."""
        return free()[:MAX_FEATURES]

    def is_open(role: str) -> bool:
        return role not in settled and role not in roles

    for role in ROLES:
        candidates = [] if role in (*settled, "event") else best_named(free(), role)
        weak = bool(candidates and closeness(candidates[0], role))
        if role == "time" and candidates:
            # Under the plainest of names, numbers that are no dates still give an order.
            dated = named_time(rows, free())
            candidates = dated or ([] if weak or len(candidates) > 1 else candidates)
        samples = (_numbers(table[name]) for name in candidates)
        if role == "rating" and weak and not all(map(_star_like, samples)):
            raise InputError(RATING_QUESTION, "rating_column", [*candidates, NONE])
        if len(candidates) > 1 and role != "title":
            raise InputError(f"Which column is the {role}?", f"{role}_column", candidates)
        if candidates:
            roles[role] = candidates[0]
    for role in SIDES:
        if role in roles:
            continue
        if not has_header(table):
            check_single_ids(table[names[-1]], names[-1])
        if has_header(table) or not free() or _holds_no_ids(table[free()[0]]):
            raise InputError(
                f"No {role} column was found among {listed(names)}. "
                f"If the names are in another row, set header_row. If the rows have no {role}, "
                f"name their label column, to read a click table. Which holds the {role} ids?",
                f"{role}_column",
                free() or names,
            )
        roles[role] = free()[0]
    for side in SIDES:
        if side not in settled:
            _check_anonymous_rows(rows, side, free())
    if is_open("time"):
        timed = [n for n in spare() if looks_like_times(table[n]) and not suits(n, "code")]
        if len(timed) == 1:
            roles["time"] = timed[0]
    if "time" in roles:
        roles |= clock_beside(rows, roles["time"], free())
    if "event" not in settled:
        # Beside ratings, such words may be context.
        is_rated = "rating" in roles and not suits(roles["rating"], "count", "quantity")
        able = best_named(free(), "event") + ([] if is_rated else spare())
        if name := column_of_known_kinds(table, able):
            roles["event"] = name
    if is_open("rating") and "event" not in roles and not options.event_weights:
        roles |= _rating_by_contents(table, spare(), rows.notes)
    seeks_events = is_open("event") and ("rating" not in roles or options.event_weights)
    if seeks_events and (name := column_named_as_kinds(table, free())):
        roles["event"] = name
    if options.event_weights and "event" not in roles:
        raise InputError("Which column holds the kinds of event?", "event_column", free())
    for role in (*ROLES, "clock"):  # the order in which they are shown
        if role in roles:
            roles[role] = roles.pop(role)
    if not has_header(table) and not settled.issuperset(SIDES):
        taken = [RoleNote.COLUMN_AS(column=column, role=role) for role, column in roles.items()]
        rows.notes.warn(RoleNote.NO_HEADER(roles=taken))


def _take_given_roles(rows: Rows, among: tuple[str, ...]) -> set[str]:
    """Returns those that the options settle, be it as none."""
    names = rows.table.column_names
    in_item_table = rows.side_tables["item"].column_names if "item" in rows.side_tables else []
    given = {role: getattr(rows.options, f"{role}_column") for role in among}
    for role, wanted in given.items():
        if wanted is None or (wanted.lower() == NONE and wanted not in names and role not in SIDES):
            continue
        option = f"{role}_column"
        if role == "title" and column_called(names, wanted) is None:
            find_column([*dict.fromkeys(in_item_table + names)], wanted, option)
            continue  # it is the item table's, which is joined later
        column = find_column(names, wanted, option)
        if column in rows.roles.values() and role != "title":
            raise InputError(f"The column {column!r} is given two roles.", option, names)
        rows.roles[role] = column
    return {role for role, wanted in given.items() if wanted is not None}


def _numbers(column: pa.ChunkedArray) -> np.ndarray | None:
    """A sample of the column's numbers, or None if it holds something else."""
    for numbers, unreadable in with_each_mark(column.slice(0, SAMPLE_ROWS)):
        if unreadable.mean() < 0.05 and not np.isnan(numbers).all():
            return numbers[~np.isnan(numbers)]
    return None


def _holds_no_ids(column: pa.ChunkedArray) -> bool:
    """It holds fractions, stars, times, or the rows' own numbers."""
    numbers = _numbers(column)
    if numbers is None:
        return looks_like_times(column)
    steps = np.diff(numbers)
    stars = len(column) > 200 and numbers.max() <= 5 and (steps < 0).any()
    counts_up = len(numbers) > 10 and (steps > 0).all() and len(distinct(column)[1]) == len(column)
    return bool((numbers % 1).any() or stars or counts_up or looks_like_times(column))


def _star_like(numbers: np.ndarray | None) -> bool:
    return numbers is not None and bool(numbers.min() >= -10 and numbers.max() <= 100)


def _rating_by_contents(table: pa.Table, free: list[str], notes: Notes) -> dict[str, str]:
    numeric = {name: found for name in free if (found := _numbers(table[name])) is not None}
    for name in numeric:
        if suits(name, "count", "units"):
            notes.warn(RoleNote.COUNT_UNUSED(column=name))
            return {}
    star_like = [n for n in numeric if _star_like(numeric[n]) and not suits(n, *NO_RATINGS)]
    if has_header(table):
        index = index_column(table)
        candidates = [name for name in star_like if name != index]
    elif len(free) == 1 and star_like:
        return {"rating": free[0]}
    else:
        candidates = [*numeric]
    if candidates:
        raise InputError(RATING_QUESTION, "rating_column", [*candidates, NONE])
    return {}


def _find_label(rows: Rows) -> str | None:
    """None for interactions of users and items."""
    table, wanted = rows.table, rows.options.label_column
    names = table.column_names
    if wanted is not None and (wanted.lower() != NONE or wanted in names):
        return find_column(names, wanted, "label_column")
    if rows.layout in CLICK_LAYOUTS and "label" in names:
        return "label"
    has_users = best_named(names, "user") or _at_odds_with_label(rows)
    if wanted is None and not has_users and (label := _guess_label(table, rows.notes)):
        return label
    for option in CLICK_OPTIONS[1:]:
        if getattr(rows.options, option):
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
        notes.warn(RoleNote.LABEL(column=named[0]))
        return named[0]
    others = [] if has_items else names[:MAX_FEATURES]
    candidates = named or [name for name in others if _is_yes_or_no(table[name])]
    if candidates:
        raise InputError(
            f"No user column was found, so this may be a click table. {IF_IDS} "
            "Which column is the label?",
            "label_column",
            [*candidates, NONE],
        )
    return None


def _is_yes_or_no(column: pa.ChunkedArray) -> bool:
    if len(distinct(column.slice(0, 1000))[1]) > 10:
        return False
    return {*yes_or_no(distinct(column)[1])} - {*BLANK_WORDS} in ({"0", "1"}, {"-1", "1"})


def _at_odds_with_label(rows: Rows) -> list[str]:
    """What was given that only users and items could use."""
    given = [name for name, value in vars(rows.options).items() if value not in (None, NONE, ())]
    idle = [name for name in given if name not in LABEL_OPTIONS]
    return idle + [f"A table of {side}s" for side in rows.side_tables]


def _check_anonymous_rows(rows: Rows, side: str, free: list[str]) -> None:
    """Ask if the guessed column would lose most rows, or pool many under one id."""
    table, name = rows.table, rows.roles[side]
    others = [other for other in free if suits(other, *NAMED_AS[side])]
    if not others:
        return
    codes, pooled = _codes_and_nobodies(table[name])
    anonymous = (codes == MISSING) | pooled
    fuller = [other for other in others if anonymous.any() and _covers(table[other], anonymous)]
    if not fuller:
        return
    found = RoleNote.ANONYMOUS(
        column=name, side=side, blank=anonymous.sum(), rows=len(table), other=fuller[0]
    )
    if anonymous.mean() >= 0.5 or pooled.mean() >= 0.1:
        raise InputError(f"{found} Which column is the {side}?", f"{side}_column", [*fuller, name])
    rows.notes.warn(RoleNote.TELL_APART(found=found, side=side))


def _codes_and_nobodies(column: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's code, and whether it holds a word for nobody. 0 and NA can be real ids too."""
    codes, ids = read_ids(column)
    rows = np.bincount(codes + 1, minlength=len(ids) + 1)[1:]
    worded = folded(pd.Series(ids, dtype="str")).isin(NOBODY).to_numpy()
    is_pool = worded & (rows > 3 * rows[~worded].max(initial=0))
    # Among numbered ids, NA is nobody however few rows it has.
    if ids[~worded].str.contains(r"\d").all():
        is_pool |= worded & ~ids.isin(["0", "-1"])
    return codes, np.append(is_pool, False)[codes]


def _covers(column: pa.ChunkedArray, anonymous: np.ndarray) -> bool:
    codes, pooled = _codes_and_nobodies(column)
    known = codes[anonymous & (codes != MISSING) & ~pooled]
    return bool(len(known) > anonymous.sum() / 2 and known.min() < known.max())
