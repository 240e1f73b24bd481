"""Stage 4, values: from the columns that have a role to ids, ratings and times."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys_core.data.dataset import Notes
from recsys_core.data.quality_checks import check_ids, check_ratings
from recsys_core.data.reading.column_names import suits
from recsys_core.data.reading.columns import describe_rows
from recsys_core.data.reading.ids import MISSING, read_ids
from recsys_core.data.reading.numbers import read_numbers
from recsys_core.data.reading.options import NONE, ReadOptions
from recsys_core.data.reading.tables import Tables
from recsys_core.data.reading.times import read_times
from recsys_core.errors import InputError

MAX_UNREADABLE_SHARE = 0.2
MAX_RATING = 1e12
SIDES = ("user", "item")


class Rows:
    """The parsed columns, and which of the table's rows are still kept."""

    def __init__(self, table: pa.Table, roles: dict[str, str], notes: Notes) -> None:
        self.table, self.roles, self.notes = table, roles, notes
        self.kept = np.ones(len(table), bool)
        self.columns: dict[str, np.ndarray] = {}
        self.ids: dict[str, pd.Index] = {}
        self.value_kind = "none"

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
            times = aside.submit(read_times, table[timed], timed, options.date_order)
        for side in SIDES:
            rows.columns[side], rows.ids[side] = read_ids(table[roles[side]])
            rows.drop(f"no {side}", rows.columns[side] == MISSING)
            check_ids(side, rows.ids[side], notes)
        if "rating" in roles:
            _read_ratings(rows, roles["rating"], options)
        if timed:
            _keep_times(rows, timed, times.result())
    if tables.part is not None:
        rows.columns["part"] = tables.part
    return rows


def _read_ratings(rows: Rows, name: str, options: ReadOptions) -> None:
    ratings, unreadable = read_numbers(rows.table[name], name, options.decimal, np.float32)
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
    levels = np.sort(pc.unique(pa.array(ratings, mask=~rows.kept)).drop_null())
    tallies = suits(name, "count") or (levels[-1] > 100 and not (levels % 1).any())
    if options.value_kind:
        rows.value_kind = options.value_kind
    elif levels.tolist() in ([0, 1], [-1, 1]):
        rows.value_kind = "binary"
    else:
        rows.value_kind = "counts" if tallies else "stars"
    if rows.value_kind == "counts":
        rows.drop("negative count", ratings < 0)
    else:
        check_ratings(name, levels, rows.notes)


def _keep_times(rows: Rows, name: str, times: np.ndarray) -> None:
    unknown = np.isnan(times) & rows.kept
    if unknown.sum() == rows.kept.sum():
        del rows.roles["time"]
        rows.notes.warn(
            f"The column {name!r} holds no readable dates, so it is not used as the time."
        )
        return
    if unknown.any():
        example = describe_rows(rows.table, unknown.nonzero()[0])[0]
        rows.notes.warn(
            f"{unknown.sum():,} rows have no readable time ({example}). They are kept, and "
            "count as the earliest."
        )
    rows.columns["time"] = times
