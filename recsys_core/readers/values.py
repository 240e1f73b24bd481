"""Stage 4, values: from the columns that have a role to ids, ratings, times and kinds of event."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys_core.cells.column_names import closeness, suits
from recsys_core.cells.columns import describe_rows
from recsys_core.cells.event_kinds import read_kinds
from recsys_core.cells.ids import MISSING, check_digits, check_single_ids, read_ids
from recsys_core.cells.numbers import read_numbers, unrated_number
from recsys_core.cells.times import looks_like_times
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import NONE, ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers.quality_checks import check_ids
from recsys_core.readers.scales import LARGE_SCALE, has_long_tail, off_the_scale, unrated_mark
from recsys_core.readers.stray_times import check_times
from recsys_core.readers.tables import Tables
from recsys_core.readers.time_columns import times_of

MAX_UNREADABLE_SHARE = 0.2
MAX_RATING = 1e12
SIDES = ("user", "item")
BINARY = ([0, 1], [-1, 1])
PART_NAMES = ("training", "validation", "test")


class Rows:
    """The parsed columns, and which of the table's rows are still kept."""

    def __init__(self, table: pa.Table, roles: dict[str, str], notes: Notes) -> None:
        self.table, self.roles, self.notes = table, roles, notes
        self.kept = np.ones(len(table), bool)
        self.columns: dict[str, np.ndarray] = {}
        self.ids: dict[str, pd.Index] = {}
        self.value_kind = "none"
        self.event_weights: dict[str, float] = {}

    def drop(self, reason: str, mask: np.ndarray) -> None:
        positions = (mask & self.kept).nonzero()[0]
        self.notes.drop(reason, len(positions), describe_rows(self.table, positions))
        self.kept[positions] = False
        if not self.kept.any():
            reasons = ", ".join(f"{why}: {count:,}" for why, count in self.notes.dropped.items())
            raise InputError(f"No row is left ({reasons}).")


def read_values(tables: Tables, roles: dict[str, str], options: ReadOptions, notes: Notes) -> Rows:
    table = tables.interactions
    rows = Rows(table, roles, notes)
    with ThreadPoolExecutor(1) as aside:  # times take as long as the other columns together
        if timed := roles.get("time"):
            times = aside.submit(times_of, table, dict(roles), options, notes)
        check_single_ids(table[roles["item"]], roles["item"])
        for side in SIDES:
            rows.drop(f"{side} id has lost digits", check_digits(table[roles[side]], roles[side]))
            rows.columns[side], rows.ids[side] = read_ids(table[roles[side]])
            rows.drop(f"no {side}", rows.columns[side] == MISSING)
            check_ids(side, rows.ids[side], notes)
        if "rating" in roles:
            _read_ratings(rows, roles["rating"], options, tables.part)
        elif options.unrated not in (None, NONE):
            raise InputError(
                "A mark for no rating needs a column of ratings.",
                "rating_column",
                table.column_names,
            )
        if rows.value_kind in ("none", "counts") or options.returns:
            _drop_returns(rows, options)
        if timed:
            _keep_times(rows, timed, times.result())
    if name := roles.get("event"):
        given = options.event_weights or {}
        rows.columns["event"], rows.event_weights = read_kinds(table[name], name, given, notes)
    if tables.is_ordered:
        rows.columns["order"] = np.arange(len(table), dtype=np.int32)
    if tables.part is not None:
        rows.columns["part"] = tables.part
    return rows


def _read_ratings(rows: Rows, name: str, options: ReadOptions, part: np.ndarray | None) -> None:
    ratings, unreadable = read_numbers(
        rows.table[name], name, options.decimal, np.float32, rows.notes
    )
    unreadable |= (ratings > MAX_RATING) | (ratings < -MAX_RATING)
    if unreadable.mean() > MAX_UNREADABLE_SHARE:
        example = str(rows.table[name][int(unreadable.argmax())].as_py())[:40]
        free = [other for other in rows.table.column_names if other not in rows.roles.values()]
        raise InputError(
            f"The rating column {name!r} holds {example!r}, which is neither a number nor yes "
            "or no. Which column, if any, is the rating?",
            "rating_column",
            [*free, NONE],
        )
    rows.drop("rating is not a number", unreadable)
    rows.drop("no rating", np.isnan(ratings))
    rows.columns["rating"] = ratings
    if options.unrated is not None:
        rows.columns["rating"] = ratings = _without_unrated(rows, name, options)
    levels, counts = _levels(ratings, rows.kept & ~np.isnan(ratings))
    kind = options.value_kind
    may_be_stars = kind != "counts" and not suits(name, "count", "quantity")
    if may_be_stars and (strays := off_the_scale(levels, counts)).any():
        _drop_strays(rows, name, levels[~strays], kind, part)
        levels, counts = levels[~strays], counts[~strays]
        kind = "binary" if levels.tolist() in BINARY else "stars"
    rows.value_kind = kind or _guess_kind(name, levels, counts, rows.notes)
    if rows.value_kind == "counts" and options.returns != "keep":
        rows.drop("negative count", ratings < 0)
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


def _without_unrated(rows: Rows, name: str, options: ReadOptions) -> np.ndarray:
    """The ratings, with NaN for the mark. Its rows stay, as the user did have those items."""
    ratings, mark = rows.columns["rating"], unrated_number(options)
    if mark is None:
        return ratings
    count = np.count_nonzero(rows.kept & (ratings == mark))
    if count == rows.kept.sum():
        raise InputError(f"Every row of {name!r} is {mark:g}.", "rating_column", [NONE])
    if count:
        rows.notes.warn(
            f"{count:,} rows have {mark:g} in {name!r}, which stands for no rating. They count for "
            "ranking, and are left out of the rating and like tasks."
        )
    return np.where(ratings == mark, np.nan, ratings)


def _drop_returns(rows: Rows, options: ReadOptions) -> None:
    """A return is no purchase. It cancels none either, or the future would change the past."""
    others = (name for name in rows.table.column_names if name not in rows.roles.values())
    for name in (name for name in others if suits(name, "quantity", "count")):
        # The sign is the same whichever the decimal mark is.
        point, comma = (read_numbers(rows.table[name], name, m)[0] for m in ("point", "comma"))
        returned = (point < 0) | (comma < 0)
        if options.returns != "keep":
            rows.drop(f"return: negative {name}", returned)
        elif count := np.count_nonzero(rows.kept & returned):
            rows.notes.warn(f"{count:,} rows with a negative {name!r} count as purchases.")


def _levels(ratings: np.ndarray, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct ratings in order, and how many rows hold each."""
    tally = pc.value_counts(pa.array(ratings, mask=~kept))
    tally = tally.filter(tally.field("values").is_valid())
    levels, counts = tally.field("values").to_numpy(), tally.field("counts").to_numpy()
    order = levels.argsort()
    return levels[order], counts[order]


def _drop_strays(
    rows: Rows, name: str, scale: np.ndarray, kind: str | None, part: np.ndarray | None
) -> None:
    """Only once the user has said that the column holds stars."""
    ratings = rows.columns["rating"]
    strays = rows.kept & ((ratings < scale[0]) | (ratings > scale[-1]))
    values = np.unique(ratings[strays])
    listed = ", ".join(f"{value:g}" for value in values[:3]) + " and more" * (len(values) > 3)
    where = f"{strays.sum():,} {'row' if strays.sum() == 1 else 'rows'}"
    if part is not None:
        parts = (PART_NAMES[code] for code in np.unique(part[strays]))
        where += f" of the {' and '.join(parts)} data"
    found = f"{name!r} runs from {scale[0]:g} to {scale[-1]:g}, apart from {listed} in {where}"
    if kind is None:
        example = describe_rows(rows.table, strays.nonzero()[0])[0]
        raise InputError(
            f"{found} ({example}). Does it hold stars, so that such rows are left out, or counts?",
            "value_kind",
            ["stars", "counts"],
        )
    rows.notes.warn(f"{found}. Such rows are left out.")
    rows.drop("rating off the scale", strays)


def _guess_kind(name: str, levels: np.ndarray, counts: np.ndarray, notes: Notes) -> str:
    if levels.tolist() in BINARY:
        return "binary"
    if suits(name, "count", "quantity"):
        return "counts"
    if has_long_tail(levels, counts, closeness(name, "rating") == 0):
        why = f"has a long tail, up to {levels[-1]:g}"
    elif levels[-1] > LARGE_SCALE and not (levels % 1).any():
        why = f"holds whole numbers up to {levels[-1]:g}"
    else:
        return "stars"
    notes.warn(
        f"{name!r} {why}, so it is read as counts or amounts. If it holds ratings, choose stars "
        "as the kind of value."
    )
    return "counts"


def _keep_times(rows: Rows, name: str, times: np.ndarray) -> None:
    if (np.isnan(times) | ~rows.kept).all():
        if looks_like_times(rows.table[name]):  # and the split would be random without them
            raise InputError(
                f"The times in {name!r}, such as {rows.table[name][int(rows.kept.argmax())]}, "
                "cannot be read. Write them as 2024-03-01 13:05, or go on with no time.",
                "time_column",
                [NONE],
            )
        del rows.roles["time"]
        rows.roles.pop("clock", None)
        rows.notes.warn(
            f"The column {name!r} holds no readable dates, so it is not used as the time."
        )
        return
    check_times(times, rows.table, rows.kept, rows.notes)
    rows.columns["time"] = times
