"""Which column of a user or item table holds the ids of the interactions."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from recsys_core.cells.column_names import best_named, closeness, plain, suits
from recsys_core.cells.ids import read_ids
from recsys_core.cells.limits import MAX_FEATURES
from recsys_core.data.notes import Notes
from recsys_core.errors import InputError
from recsys_core.readers.headers import has_header

SAMPLE_ROWS = 20_000
Share = Callable[[str], float]  # of the ids of the interactions, in a column


def guess_join_column(
    side: str, table: pa.Table, share_of: Share, id_column: str, notes: Notes
) -> str:
    """Row numbers match numbered ids by chance, so a vague name gives way or is asked about."""
    named = _best_named_match(side, table, share_of, id_column)
    share = share_of(named)
    is_certain = has_header(table) and (plain(named) == plain(id_column) or suits(named, side))
    if is_certain and share in (0, 1):
        return named
    first = table.slice(0, SAMPLE_ROWS)
    others = [
        n for n in table.column_names[:MAX_FEATURES] if n != named and _may_hold_ids(first, n)
    ]
    shares = {name: share_of(name) for name in others}
    better = [name for name in others if shares[name] >= max(0.5, 2 * share)]
    if is_certain:
        if better:
            notes.warn(
                f"The {side} table is joined on {named!r}, though {better[0]!r} holds more of "
                "the ids. Either can be chosen as its join column."
            )
        return named
    rivals = [
        name
        for name in others
        if shares[name] > 0
        and shares[name] >= share * (0.5 if suits(name, "key") else 0.9)
        # Beside a column called id, a mere number such as a price has to fit better.
        and (plain(named) != "id" or suits(name, "key") or shares[name] > share)
        and not _are_alike(table[name], table[named])
    ]
    if not rivals:
        return named
    if rivals == better and len(better) == 1:
        return better[0]
    fitting = [*rivals, named] if share else rivals
    found = ", ".join(f"{name!r} has {shares.get(name, share):.0%}" for name in fitting)
    raise InputError(
        f"Which column of the {side} table holds the {side} ids? Of those ids, {found}.",
        f"{side}_join_column",
        fitting,
    )


def _best_named_match(side: str, table: pa.Table, share_of: Share, id_column: str) -> str:
    """The best-named column that holds any of the ids."""
    names = table.column_names
    if not has_header(table):
        return names[0]
    candidates = [name for name in names if plain(name) == plain(id_column)]
    candidates += best_named(names, side) + best_named(names, "id")
    # An index would match numbered ids by chance, so it is the key only if nothing else is.
    guesses = [name for name in names if not suits(name, "unnamed")][:1] + names[:1]
    candidates = (candidates or guesses) + best_named(names, "title")
    # A column such as Product may hold names, beside the ids in one such as Ref.
    if closeness(candidates[0], side):
        candidates += [name for name in names if suits(name, "key")]
    return next(filter(share_of, candidates), candidates[0])


def _may_hold_ids(table: pa.Table, name: str) -> bool:
    if has_header(table) and suits(name, "row number", "rank", "unnamed"):
        return False
    return suits(name, "key") or len(read_ids(table[name])[1]) >= 0.9 * len(table)


def _are_alike(one: pa.ChunkedArray, other: pa.ChunkedArray) -> bool:
    (codes, ids), (other_codes, other_ids) = read_ids(one), read_ids(other)
    return ids.equals(other_ids) and np.array_equal(codes, other_codes)
