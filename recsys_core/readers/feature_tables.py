"""Join a user or item table to the ids of the interactions, and keep the ids that are new."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys_core.cells.column_names import best_named, closeness, find_column, plain, suits
from recsys_core.cells.columns import places_in, take
from recsys_core.cells.ids import check_digits, folded, read_ids
from recsys_core.cells.limits import MAX_FEATURES
from recsys_core.cells.numbers import are_numbers
from recsys_core.data.dataset import Catalogue, Feature, title_feature
from recsys_core.errors import InputError
from recsys_core.readers.features import make_feature, more_values
from recsys_core.readers.headers import has_header, index_column
from recsys_core.readers.rows import Rows
from recsys_core.readers.title_columns import title_among, titles_or_ids
from recsys_core.text.reading import FeatureNote, RoleNote

SAMPLE_ROWS = 20_000
Share = Callable[[str], float]  # of the ids of the interactions, in a column


@dataclass(frozen=True, eq=False)
class Joined:
    """Each column has a cell for each id of the interactions, and then one for each new id."""

    columns: dict[str, pa.ChunkedArray]  # those that may be features
    lists: list[str]  # those of them whose cells list the values of several rows
    titles: pa.ChunkedArray | None
    new_ids: pd.Index
    size: int  # how many ids the table has


def join_role(side: str) -> str:
    """What the join column is listed as, among a data set's columns."""
    return f"{side} join"


def join_table(side: str, rows: Rows) -> Joined:
    table = rows.side_tables[side]
    names, wanted = table.column_names, getattr(rows.options, f"{side}_join_column")
    key, codes, table_ids, found = _find_ids(side, rows)
    not_features = key, index_column(table)
    others = [name for name in names if name not in not_features]
    # Row numbers that were nearly taken for the ids describe nothing.
    if wanted and names[0] in others and has_header(table) and suits(names[0], "row number"):
        rows.notes.warn(FeatureNote.ROW_NUMBERS(side=side, column=others.pop(0)))
    present, firsts = np.unique(codes, return_index=True)
    firsts, title = firsts[present >= 0], None
    if side == "item":
        one_each = table
        if len(firsts) < len(table):
            one_each = pa.table({name: take(table[name], firsts) for name in names})
        title, others = title_among(one_each, key, others, rows)
    new = np.setdiff1d(np.arange(len(table_ids)), found, assume_unique=True)
    order = np.r_[found, new]
    places = pa.array(firsts[order], mask=order < 0)
    columns, lists = {name: take(table[name], places) for name in others}, []
    if repeats := int((codes >= 0).sum()) - len(table_ids):
        for name in others[:MAX_FEATURES]:
            may_be_list = _may_be_list(name, columns[name][: len(found)], rows.options.decimal)
            if may_be_list and (listing := values_as_lists(table[name], codes)) is not None:
                columns[name] = take(listing, pa.array(order, mask=order < 0))
                lists.append(name)
        note = FeatureNote.ALL_USED if lists else FeatureNote.FIRST_USED
        rows.notes.warn(note(side=side, rows=repeats, columns=lists))
    titles = take(table[title], places) if title else None
    return Joined(columns, lists, titles, table_ids[new], len(table_ids))


def _find_ids(side: str, rows: Rows) -> tuple[str, np.ndarray, pd.Index, np.ndarray]:
    """The join column, each row's code, the ids of the codes, and the code of each id in use."""
    table, ids, option = rows.side_tables[side], rows.ids[side], f"{side}_join_column"

    @cache
    def read(name: str) -> tuple[np.ndarray, pd.Index, np.ndarray]:
        codes, own = read_ids(table[name])
        return codes, own, places_in(own, ids)

    def share(name: str) -> float:
        return float((read(name)[2] >= 0).mean())

    if wanted := getattr(rows.options, option):
        key = find_column(table.column_names, wanted, option)
    else:
        key = _guess_join_column(side, table, share, rows)
    check_digits(table[key], key)
    codes, table_ids, found = read(key)
    if not share(key):
        raise InputError(
            f"No id in the {side} table's column {key!r} matches the interactions: they have "
            f"{', '.join(ids[:3])}, and the table has {', '.join(table_ids[:3])}.",
            option,
            table.column_names,
        )
    rows.notes.matched[f"{side}s"], rows.notes.columns[join_role(side)] = share(key), key
    if missing := np.count_nonzero(found < 0):
        rows.notes.warn(FeatureNote.NOT_IN_TABLE(missing=missing, ids=len(ids), side=side))
    return key, codes, table_ids, found


def values_as_lists(column: pa.ChunkedArray, owners: np.ndarray) -> pa.ChunkedArray | None:
    """Each owner's different values, joined by "|". None if nobody has several."""
    codes, texts = read_ids(column)
    alike = np.append(pd.factorize(folded(pd.Series(texts, dtype="str")))[0], -1)[codes]
    pairs = pd.DataFrame({"owner": owners, "alike": alike, "code": codes})
    pairs = pairs[(owners >= 0) & (codes >= 0)].drop_duplicates(["owner", "alike"])
    if pairs["owner"].is_unique:
        return None
    pairs = pairs.assign(text=texts[pairs["code"]]).sort_values(["owner", "text"])
    starts = np.searchsorted(pairs["owner"], np.arange(owners.max() + 2))
    lists = pa.ListArray.from_arrays(starts, pa.array(pairs["text"].to_numpy(), pa.string()))
    return pa.chunked_array([pc.binary_join(lists, "|")])


def _may_be_list(name: str, firsts: pa.ChunkedArray, decimal: str | None) -> bool:
    """Tags do add up. Numbers and free text do not."""
    if are_numbers(firsts) and not suits(name, "code", "list"):
        return False
    feature = make_feature("item", name, firsts, decimal)
    return not (feature.is_number or feature.is_text) if feature else len(read_ids(firsts)[1]) < 2


def describe_new_ids(rows: Rows, features: list[Feature], joined: dict[str, Joined]) -> str:
    """In JSON, the users and items that a feature table describes, and that have no rows yet."""
    options = rows.options
    ids: dict[str, list[str]] = {"user": [], "item": []}
    values: dict[str, list[Any]] = {}
    titles: list[str] = []
    for side, join in joined.items():
        own = [f for f in features if f.side == side and rows.roles[f.name] in join.columns]
        titled = [f for f in features if join.titles is not None and f.is_text]
        titled = [f for f in titled if rows.roles[f.name] == rows.roles["title"]]
        if not len(new := join.new_ids):
            continue
        if options.sample_users or getattr(options, f"min_{side}_interactions") or not own + titled:
            rows.notes.warn(FeatureNote.NEW_LEFT_OUT(new=len(new), size=join.size, side=side))
            continue
        rows.notes.warn(FeatureNote.NEW_KEPT(new=len(new), size=join.size, side=side))
        ids[side] = new.tolist()
        for feature in own:
            name = rows.roles[feature.name]
            values[feature.name] = more_values(feature, name, join.columns[name], options.decimal)
        if side == "item":
            named = join.titles
            titles = ids[side] if named is None else titles_or_ids(named[-len(new) :], new)
            values |= {f.name: title_feature(titles, ids[side]).values for f in titled}
    if not values:
        return ""
    blank = {side: [None] * len(ids.get(side, ())) for side in (*ids, "context")}
    described = [replace(f, values=values.get(f.name, blank[f.side])) for f in features]
    return Catalogue(ids["user"], ids["item"], titles, described).to_json()


def _guess_join_column(side: str, table: pa.Table, share_of: Share, rows: Rows) -> str:
    """Row numbers match numbered ids by chance, so a vague name gives way or is asked about."""
    id_column = rows.roles[side]
    named = _best_named_match(side, table, share_of, id_column)
    share = share_of(named)
    is_certain = has_header(table) and (plain(named) == plain(id_column) or suits(named, side))
    if is_certain and share in (0, 1):
        return named
    first = table.slice(0, SAMPLE_ROWS)
    names = table.column_names[:MAX_FEATURES]
    others = [n for n in names if n != named and _may_hold_ids(first, n)]
    shares = {name: share_of(name) for name in others}
    better = [name for name in others if shares[name] >= max(0.5, 2 * share)]
    if is_certain:
        if better:
            rows.notes.warn(RoleNote.BETTER_JOIN(side=side, column=named, other=better[0]))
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
