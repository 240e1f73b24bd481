"""Stage 4, values: from the columns with a role to ids, ratings or labels, times and events."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys_core.cells.column_names import closeness, suits
from recsys_core.cells.columns import describe_rows, first_cell
from recsys_core.cells.event_kinds import read_kinds
from recsys_core.cells.ids import (
    MISSING,
    check_digits,
    check_single_ids,
    folded,
    read_ids,
    read_sorted_ids,
)
from recsys_core.cells.numbers import BLANK_WORDS, read_numbers, unrated_number, with_each_mark
from recsys_core.data.dataset import LABEL
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import NONE
from recsys_core.errors import InputError
from recsys_core.readers.rows import SIDES, Rows
from recsys_core.readers.scales import LARGE_SCALE, has_long_tail, off_the_scale, unrated_mark
from recsys_core.readers.time_columns import keep_times, times_of
from recsys_core.splits.holdout import PART_NAMES
from recsys_core.text.phrases import listed
from recsys_core.text.reading import Dropped, ValueNote

MAX_UNREADABLE_SHARE = 0.2
MAX_RATING = 1e12
BINARY = ([0, 1], [-1, 1])


def read_values(rows: Rows) -> None:
    """Of whatever roles there are. The order of the columns is part of a data set's key."""
    roles, options, notes = rows.roles, rows.options, rows.notes
    if name := roles.get("label"):
        _read_label(rows, name)
    table = rows.table
    with ThreadPoolExecutor(1) as aside:  # times take as long as the other columns together
        if "time" in roles:
            times = aside.submit(times_of, table, dict(roles), options, notes)
        if name := roles.get("item"):
            check_single_ids(table[name], name)
        for side in SIDES:
            _read_side(rows, side)
        if name := roles.get("group"):
            _read_groups(rows, name)
        if name := roles.get("rating"):
            _read_ratings(rows, name)
        elif options.unrated not in (None, NONE):
            reason = "A mark for no rating needs a column of ratings."
            raise InputError(reason, "rating_column", table.column_names)
        if rows.value_kind in ("none", "counts") or options.returns:
            _drop_returns(rows)
        if "time" in roles:
            keep_times(rows, times.result())
    if name := roles.get("event"):
        given = options.event_weights or {}
        rows.columns["event"], rows.event_weights = read_kinds(table[name], name, given, notes)
    if rows.layout == "lists":  # which has each user's items in the order had
        rows.columns["order"] = np.arange(len(table), dtype=np.int32)
    if rows.part is not None:
        rows.columns["part"] = rows.part


def _read_side(rows: Rows, side: str) -> None:
    if side not in rows.roles:  # every row gets the code 0, so that keys keep their shape
        rows.columns[side], rows.ids[side] = np.zeros(len(rows.table), np.int32), pd.Index([""])
        return
    name = rows.roles[side]
    rows.drop(Dropped.ROUNDED_ID(side=side), check_digits(rows.table[name], name))
    rows.columns[side], rows.ids[side] = read_ids(rows.table[name])
    rows.drop(Dropped.BLANK(role=side), rows.columns[side] == MISSING)
    _check_ids(side, rows.ids[side], rows.notes)


def _check_ids(side: str, ids: pd.Index, notes: Notes) -> None:
    """These look like accidents, and are kept as they are."""
    spellings = folded(pd.Series(ids))
    if alike := len(ids) - spellings.nunique():
        notes.warn(ValueNote.IDS_ALIKE(ids=alike, side=side))
    if len(blank := ids[spellings.isin(BLANK_WORDS)]):
        notes.warn(ValueNote.BLANK_WORD_AS_ID(id=blank[0], side=side))
    if len(broken := ids[ids.str.contains("\n")]):
        notes.warn(ValueNote.IDS_SPAN_LINES(id=broken[0][:40], side=side))


def _read_groups(rows: Rows, name: str) -> None:
    check_digits(rows.table[name], name)
    codes, levels = read_sorted_ids(rows.table[name])
    if blank := np.count_nonzero(codes == MISSING):
        rows.notes.warn(ValueNote.NO_GROUP(rows=blank, column=name))
        codes[codes == MISSING] = len(levels) + np.arange(blank)
    rows.columns["group"] = codes


def _read_label(rows: Rows, name: str) -> None:
    """As a rating of 1 or 0. A row without one goes at once, and has no say in any guess."""
    column = rows.table[name]
    numbers, unreadable = read_numbers(column, name, rows.options.decimal or "point")
    if np.isnan(numbers).mean() > MAX_UNREADABLE_SHARE and not rows.options.decimal:
        numbers, unreadable = read_numbers(column, name, None)
    levels = np.unique(numbers[~np.isnan(numbers)])
    if len(levels) != 2 or unreadable.mean() > MAX_UNREADABLE_SHARE:
        texts = read_sorted_ids(column)[1].str[:20].tolist()
        raise InputError(
            f"The label {name!r} holds {listed(texts) or 'nothing'}. A click table's label has "
            "two values: 1 and 0, 1 and -1, yes and no, or true and false."
        )
    if levels.tolist() not in BINARY:
        rows.notes.warn(ValueNote.YES_AND_NO(column=name, yes=levels[1], no=levels[0]))
    rows.drop(Dropped.NOT_A_LABEL(), unreadable)
    rows.drop(Dropped.BLANK(role="label"), np.isnan(numbers))
    rows.columns["rating"] = (numbers[rows.kept] == levels[1]).astype(np.float32)
    rows.value_kind = LABEL
    if not rows.kept.all():
        rows.part = None if rows.part is None else rows.part[rows.kept]
        rows.table, rows.kept = rows.table.filter(rows.kept), rows.kept[rows.kept]


def _read_ratings(rows: Rows, name: str) -> None:
    column, options = rows.table[name], rows.options
    ratings, unreadable = read_numbers(column, name, options.decimal, np.float32, rows.notes)
    unreadable |= (ratings > MAX_RATING) | (ratings < -MAX_RATING)
    if unreadable.mean() > MAX_UNREADABLE_SHARE:
        example = first_cell(column, unreadable)
        raise InputError(
            f"The rating column {name!r} holds {example!r}, which is neither a number nor yes "
            "or no. Which column, if any, is the rating?",
            "rating_column",
            [*rows.free, NONE],
        )
    rows.drop(Dropped.NOT_A_RATING(), unreadable)
    rows.drop(Dropped.BLANK(role="rating"), np.isnan(ratings))
    rows.columns["rating"] = ratings = _without_unrated(rows, name, ratings)
    levels, counts = _levels(ratings, rows.kept & ~np.isnan(ratings))
    kind = options.value_kind
    may_be_stars = kind != "counts" and not suits(name, "count", "quantity")
    if may_be_stars and (strays := off_the_scale(levels, counts)).any():
        _drop_strays(rows, name, levels[~strays])
        levels, counts = levels[~strays], counts[~strays]
        kind = "binary" if levels.tolist() in BINARY else "stars"
    rows.value_kind = kind or _guess_kind(name, levels, counts, rows.notes)
    if rows.value_kind == "counts" and options.returns != "keep":
        rows.drop(Dropped.NEGATIVE_COUNT(), ratings < 0)
    if rows.value_kind == "stars" and options.unrated is None:
        _ask_about_unrated(name, levels, counts)
    if len(levels) == 1 and rows.value_kind != "counts":  # repeats may yet add up
        rows.value_kind = "none"


def _ask_about_unrated(name: str, levels: np.ndarray, counts: np.ndarray) -> None:
    if (mark := unrated_mark(levels, counts)) is not None:
        rest, rows = levels[levels != mark], counts[levels == mark].sum()
        raise InputError(
            f"{name!r} is {mark:g} in {rows:,} of {counts.sum():,} rows, and the rest runs from "
            f"{rest[0]:g} to {rest[-1]:g}. Does {mark:g} stand for no rating, or does none?",
            "unrated",
            [f"{mark:g}", NONE],
        )


def _without_unrated(rows: Rows, name: str, ratings: np.ndarray) -> np.ndarray:
    """The ratings, with NaN for the mark. Its rows stay, as the user did have those items."""
    if (mark := unrated_number(rows.options)) is None:
        return ratings
    count = np.count_nonzero(rows.kept & (ratings == mark))
    if count == rows.kept.sum():
        raise InputError(f"Every row of {name!r} is {mark:g}.", "rating_column", [NONE])
    if count:
        rows.notes.warn(ValueNote.UNRATED(rows=count, mark=mark, column=name))
    return np.where(ratings == mark, np.nan, ratings)


def _drop_returns(rows: Rows) -> None:
    """A return is no purchase. It cancels none either, or the future would change the past."""
    for name in (name for name in rows.free if suits(name, "quantity", "count")):
        # The sign is the same whichever the decimal mark is.
        (point, _), (comma, _) = with_each_mark(rows.table[name])
        returned = (point < 0) | (comma < 0)
        if rows.options.returns != "keep":
            rows.drop(Dropped.RETURN(column=name), returned)
        elif count := np.count_nonzero(rows.kept & returned):
            rows.notes.warn(ValueNote.RETURNS_KEPT(rows=count, column=name))


def _levels(ratings: np.ndarray, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct ratings in order, and how many rows hold each."""
    tally = pc.value_counts(pa.array(ratings, mask=~kept))
    tally = tally.filter(tally.field("values").is_valid())
    levels, counts = tally.field("values").to_numpy(), tally.field("counts").to_numpy()
    order = levels.argsort()
    return levels[order], counts[order]


def _drop_strays(rows: Rows, name: str, scale: np.ndarray) -> None:
    """Only once the user has said that the column holds stars."""
    ratings = rows.columns["rating"]
    strays = rows.kept & ((ratings < scale[0]) | (ratings > scale[-1]))
    values = np.unique(ratings[strays])
    shown = ", ".join(f"{value:g}" for value in values[:3])
    if len(values) > 3:
        shown += " and more"
    found = ValueNote.STRAYS(
        column=name, low=scale[0], high=scale[-1], values=shown, rows=strays.sum()
    )
    if (part := rows.part) is not None:
        parts = " and ".join(PART_NAMES[code] for code in np.unique(part[strays]))
        found = ValueNote.IN_PARTS(found=found, parts=parts)
    if rows.options.value_kind is None:
        example = describe_rows(rows.table, strays.nonzero()[0])[0]
        raise InputError(
            f"{found} ({example}). Does it hold stars, so that such rows are left out, or counts?",
            "value_kind",
            ["stars", "counts"],
        )
    rows.notes.warn(ValueNote.STRAYS_LEFT_OUT(found=found))
    rows.drop(Dropped.OFF_SCALE(), strays)


def _guess_kind(name: str, levels: np.ndarray, counts: np.ndarray, notes: Notes) -> str:
    if levels.tolist() in BINARY:
        return "binary"
    if suits(name, "count", "quantity"):
        return "counts"
    if has_long_tail(levels, counts, closeness(name, "rating") == 0):
        note = ValueNote.LONG_TAIL
    elif levels[-1] > LARGE_SCALE and not (levels % 1).any():
        note = ValueNote.LARGE_NUMBERS
    else:
        return "stars"
    notes.warn(note(column=name, high=levels[-1]))
    return "counts"
