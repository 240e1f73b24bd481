"""Join a user or item table to the ids of the interactions."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys_core.cells.column_names import column_called, find_column, suits
from recsys_core.cells.columns import places_in, take
from recsys_core.cells.ids import check_digits, folded, read_ids
from recsys_core.cells.limits import MAX_FEATURES
from recsys_core.cells.numbers import read_later_numbers
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers.features import MOST_STRAY_WORDS, make_feature
from recsys_core.readers.headers import has_header, index_column
from recsys_core.readers.join_columns import guess_join_column
from recsys_core.readers.title_columns import guess_title_column
from recsys_core.readers.values import Rows
from recsys_core.text.phrases import counted, listed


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


def join_table(side: str, table: pa.Table, rows: Rows, options: ReadOptions) -> Joined:
    names, wanted = table.column_names, getattr(options, f"{side}_join_column")
    key, codes, table_ids, found = _find_ids(side, table, wanted, rows)
    not_features = key, index_column(table)
    others = [name for name in names if name not in not_features]
    # Row numbers that were nearly taken for the ids describe nothing.
    if wanted and names[0] in others and has_header(table) and suits(names[0], "row number"):
        rows.notes.warn(f"Not used: the row numbers in the {side} table's {others.pop(0)!r}.")
    present, firsts = np.unique(codes, return_index=True)
    firsts, title = firsts[present >= 0], None
    if side == "item":
        one_each = table if len(firsts) == len(table) else _rows_at(table, firsts)
        title, others = _title_among(one_each, key, others, rows, options.title_column)
    new = np.setdiff1d(np.arange(len(table_ids)), found, assume_unique=True)
    order = np.r_[found, new]
    places = pa.array(firsts[order], mask=order < 0)
    columns, lists = {name: take(table[name], places) for name in others}, []
    if repeats := int((codes >= 0).sum()) - len(table_ids):
        for name in others[:MAX_FEATURES]:
            may_be_list = _may_be_list(name, columns[name][: len(found)], options)
            if may_be_list and (listing := _as_lists(table[name], codes)) is not None:
                columns[name] = take(listing, pa.array(order, mask=order < 0))
                lists.append(name)
        used = f"Each id has all its values of {listed(lists)}; otherwise the" if lists else "The"
        rows.notes.warn(
            f"The {side} table repeats an id in {counted(repeats, 'row')}. {used} first is used."
        )
    titles = take(table[title], places) if title else None
    return Joined(columns, lists, titles, table_ids[new], len(table_ids))


def _find_ids(
    side: str, table: pa.Table, wanted: str | None, rows: Rows
) -> tuple[str, np.ndarray, pd.Index, np.ndarray]:
    """The join column, each row's code, the ids of the codes, and the code of each id in use."""
    names, ids, option = table.column_names, rows.ids[side], f"{side}_join_column"

    @cache
    def read(name: str) -> tuple[np.ndarray, pd.Index, np.ndarray]:
        codes, own = read_ids(table[name])
        return codes, own, places_in(own, ids)

    def share(name: str) -> float:
        return float((read(name)[2] >= 0).mean())

    if wanted:
        key = find_column(names, wanted, option)
    else:
        key = guess_join_column(side, table, share, rows.roles[side], rows.notes)
    check_digits(table[key], key)
    codes, table_ids, found = read(key)
    if not share(key):
        raise InputError(
            f"No id in the {side} table's column {key!r} matches the interactions: they have "
            f"{', '.join(ids[:3])}, and the table has {', '.join(table_ids[:3])}.",
            option,
            names,
        )
    rows.notes.matched[f"{side}s"], rows.notes.columns[join_role(side)] = share(key), key
    if missing := np.count_nonzero(found < 0):
        rows.notes.warn(f"{missing:,} of {len(ids):,} {side}s are not in the {side} table.")
    return key, codes, table_ids, found


def _rows_at(table: pa.Table, places: np.ndarray) -> pa.Table:
    return pa.table({name: take(table[name], places) for name in table.column_names})


def _as_lists(column: pa.ChunkedArray, owners: np.ndarray) -> pa.ChunkedArray | None:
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


def _may_be_list(name: str, firsts: pa.ChunkedArray, options: ReadOptions) -> bool:
    """Tags do add up. Numbers and free text do not."""
    is_number = read_later_numbers(firsts, name, options.decimal)[1].mean() <= MOST_STRAY_WORDS
    if is_number and not suits(name, "code", "list"):
        return False
    feature = make_feature("item", name, firsts, options.decimal)
    return feature.kind != "numeric" if feature else len(read_ids(firsts)[1]) < 2


def _title_among(
    table: pa.Table, key: str, others: list[str], rows: Rows, wanted: str | None
) -> tuple[str | None, list[str]]:
    """The item table's title column, if its titles are to be shown, and the columns left."""
    title = column_called(table.column_names, wanted) if wanted else None
    if title is None:
        # Nothing is guessed from contents where there are titles already.
        by_contents = not (wanted or "title" in rows.roles or suits(key, "title"))
        title = guess_title_column(table.select(others), by_contents, rows.notes)
        if wanted:  # none, or a column of the interactions
            return None, [name for name in others if name != title]
    if title:
        rows.roles["title"] = title
    return title, [name for name in others if name != title]
