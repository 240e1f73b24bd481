"""Stage 3, roles: which column is the user, the item, the rating, the time, and so on."""

import numpy as np
import pyarrow as pa

from recsys_core.cells.column_names import (
    best_named,
    closeness,
    column_called,
    find_column,
    suits,
)
from recsys_core.cells.columns import distinct
from recsys_core.cells.event_kinds import column_named_as_kinds, column_of_known_kinds
from recsys_core.cells.ids import check_single_ids
from recsys_core.cells.limits import MAX_FEATURES
from recsys_core.cells.numbers import read_numbers
from recsys_core.cells.times import looks_like_times
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import NONE, ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers.anonymous_rows import check_stand_ins
from recsys_core.readers.delimited import SEPARATORS
from recsys_core.readers.headers import has_header, index_column
from recsys_core.readers.time_columns import clock_beside, named_time
from recsys_core.text.phrases import listed

ROLES = ("user", "item", "rating", "time", "event", "title")
SAMPLE_ROWS = 5000
RATING_QUESTION = "No column is named as a rating. Which column, if any, is the rating?"


def assign_roles(
    table: pa.Table, options: ReadOptions, notes: Notes, item_table: pa.Table | None = None
) -> dict[str, str]:
    """Roles that were given come first, then names, then contents. What is unclear is asked."""
    names = table.column_names
    if len(names) < 2:
        raise InputError(
            f"The table has one column, {names[0]!r}, and needs a user column and an item column. "
            "If they are both in there, the separator was missed.",
            "separator",
            SEPARATORS,
        )
    roles, settled = _given_roles(
        names, options, [] if item_table is None else item_table.column_names
    )

    def free() -> list[str]:
        taken = {name for role, name in roles.items() if role != "title" or "item" in roles}
        taken |= {*(options.context_columns or ())}
        return [name for name in names if name not in taken]

    def spare() -> list[str]:
        """Those whose contents are looked at: as many as could be used."""
        return free()[:MAX_FEATURES]

    for role in ROLES:
        candidates = [] if role in (*settled, "event") else best_named(free(), role)
        weak = bool(candidates and closeness(candidates[0], role))
        if role == "time" and candidates:
            # Under the plainest of names, numbers that are no dates still give an order.
            dated = named_time(table, free(), options, notes)
            candidates = dated or ([] if weak or len(candidates) > 1 else candidates)
        if (
            role == "rating"
            and weak
            and not all(_star_like(_numbers(table[c])) for c in candidates)
        ):
            raise InputError(RATING_QUESTION, "rating_column", [*candidates, NONE])
        if len(candidates) > 1 and role != "title":
            raise InputError(f"Which column is the {role}?", f"{role}_column", candidates)
        if candidates:
            roles[role] = candidates[0]
    for role in ("user", "item"):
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
    for side in ("user", "item"):
        if side not in settled:
            check_stand_ins(table, side, roles[side], free(), notes)
    if "time" not in settled | roles.keys():
        timed = [
            name for name in spare() if looks_like_times(table[name]) and not suits(name, "code")
        ]
        if len(timed) == 1:
            roles["time"] = timed[0]
    if "time" in roles:
        roles |= clock_beside(table, roles["time"], free(), options)
    if "event" not in settled:
        # Beside ratings, such words may be context.
        is_rated = "rating" in roles and not suits(roles["rating"], "count", "quantity")
        able = best_named(free(), "event") + ([] if is_rated else spare())
        roles |= {"event": name} if (name := column_of_known_kinds(table, able)) else {}
    if (
        "rating" not in settled | roles.keys()
        and "event" not in roles
        and not options.event_weights
    ):
        roles |= _rating_by_contents(table, spare(), notes)
    if "event" not in settled | roles.keys() and ("rating" not in roles or options.event_weights):
        roles |= {"event": name} if (name := column_named_as_kinds(table, free())) else {}
    if options.event_weights and "event" not in roles:
        raise InputError("Which column holds the kinds of event?", "event_column", free())
    roles = {role: roles[role] for role in (*ROLES, "clock") if role in roles}
    if not has_header(table) and not {"user", "item"} <= settled:
        taken = ", ".join(f"{column} as the {role}" for role, column in roles.items())
        notes.warn(f"The table has no header, so it is read with {taken}.")
    return roles


def _given_roles(
    names: list[str], options: ReadOptions, in_item_table: list[str]
) -> tuple[dict[str, str], set[str]]:
    roles: dict[str, str] = {}
    settled = set()
    for role in ROLES:
        wanted = getattr(options, f"{role}_column")
        if wanted is None:
            continue
        settled.add(role)
        if wanted.lower() != NONE or wanted in names or role in ("user", "item"):
            if role == "title" and column_called(names, wanted) is None:
                find_column([*dict.fromkeys(in_item_table + names)], wanted, "title_column")
                continue  # it is the item table's, which is joined later
            column = find_column(names, wanted, f"{role}_column")
            if column in roles.values() and role != "title":
                raise InputError(
                    f"The column {column!r} is given two roles.", f"{role}_column", names
                )
            roles[role] = column
    return roles, settled


def _numbers(column: pa.ChunkedArray) -> np.ndarray | None:
    """A sample of the column's numbers, or None if it holds something else."""
    for mark in ("point", "comma"):
        numbers, unreadable = read_numbers(column.slice(0, SAMPLE_ROWS), "", mark)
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
        if suits(name, "count", "quantity"):
            notes.warn(
                f"There is no rating column, so each row counts as one interaction. To use "
                f"{name!r} as a count, choose it as the rating column."
            )
            return {}
    star_like = [n for n in numeric if _star_like(numeric[n]) and not suits(n, "code", "money")]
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
