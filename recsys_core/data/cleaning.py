"""A table with known roles to a Dataset. Every row that is dropped or merged is counted."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys_core.data import attributes
from recsys_core.data.dataset import Catalogue, Dataset, Feature, Notes
from recsys_core.data.doubts import doubts_about_ids, doubts_about_ratings
from recsys_core.data.reading import limits
from recsys_core.data.reading.columns import describe_rows, give_back_memory
from recsys_core.data.reading.names import suits
from recsys_core.data.reading.options import NONE, ReadOptions
from recsys_core.data.reading.roles import find_column
from recsys_core.data.reading.times import read_times
from recsys_core.data.reading.values import MISSING, read_ids, read_numbers
from recsys_core.data.summarising import make_dataset
from recsys_core.errors import InputError

MAX_UNREADABLE_SHARE = 0.2
MAX_RATING = 1e12
SAMPLE_ROWS = 500_000
SIDES = ("user", "item")


class Cleaner:
    """Holds the parsed columns, and which of the table's rows are still kept."""

    def __init__(self, table: pa.Table, options: ReadOptions, notes: Notes) -> None:
        self.table, self.options, self.notes = table, options, notes
        self.roles = notes.columns
        self.kept = np.ones(len(table), bool)
        self.columns: dict[str, np.ndarray] = {}
        self.ids: dict[str, pd.Index] = {}
        self.context: list[Feature] = []
        self.described: dict[str, list[str]] = {"user": [], "item": []}
        self.value_kind = "none"

    def dataset(
        self,
        name: str,
        part: np.ndarray | None,
        tables: dict[str, pa.Table],
        source: dict[str, Any],
    ) -> Dataset:
        with ThreadPoolExecutor(1) as aside:  # times take as long as the other columns together
            if timed := self.roles.get("time"):
                times = aside.submit(read_times, self.table[timed], timed, self.options.date_order)
            for side in SIDES:
                self._read_ids(side)
            if "rating" in self.roles:
                self._read_ratings(self.roles["rating"])
            if timed:
                self._keep_times(timed, times.result())
        if part is not None:
            self.columns["part"] = part
        self._sort_other_columns()
        give_back_memory()
        self._merge_repeats()
        self._filter()
        if not self.kept.all():
            self._close_gaps()
        catalogue = self._catalogue(tables)
        coded = pd.DataFrame(self.columns, copy=False)
        return make_dataset(name, catalogue, coded, self.value_kind, self.notes, source)

    def _drop(self, reason: str, rows: np.ndarray) -> None:
        positions = (rows & self.kept).nonzero()[0]
        self.notes.drop(reason, len(positions), describe_rows(self.table, positions))
        self.kept[positions] = False
        if not self.kept.any():
            reasons = ", ".join(f"{why}: {count:,}" for why, count in self.notes.dropped.items())
            raise InputError(f"No row is left ({reasons}).")

    def _read_ids(self, side: str) -> None:
        self.columns[side], ids = read_ids(self.table[self.roles[side]])
        self.ids[side] = ids
        self._drop(f"no {side}", self.columns[side] == MISSING)
        for warning in doubts_about_ids(side, ids):
            self.notes.warn(warning)

    def _read_ratings(self, name: str) -> None:
        ratings, unreadable = read_numbers(self.table[name], name, self.options.decimal, np.float32)
        unreadable |= (ratings > MAX_RATING) | (ratings < -MAX_RATING)
        if unreadable.mean() > MAX_UNREADABLE_SHARE:
            example = str(self.table[name][int(unreadable.argmax())].as_py())[:40]
            free = [other for other in self.table.column_names if other not in self.roles.values()]
            raise InputError(
                f"The rating column {name!r} holds {example!r}, which is neither a number nor yes "
                "or no. Which column, if any, is the rating?",
                "rating_column",
                [*free, NONE],
            )
        self._drop("rating is not a number", unreadable)
        self._drop("no rating", np.isnan(ratings))
        self.columns["rating"] = ratings
        levels = np.sort(pc.unique(pa.array(ratings, mask=~self.kept)).drop_null())
        tallies = suits(name, "count") or (levels[-1] > 100 and not (levels % 1).any())
        if self.options.value_kind:
            self.value_kind = self.options.value_kind
        elif levels.tolist() in ([0, 1], [-1, 1]):
            self.value_kind = "binary"
        else:
            self.value_kind = "counts" if tallies else "stars"
        if self.value_kind == "counts":
            self._drop("negative count", ratings < 0)
        else:
            for warning in doubts_about_ratings(name, levels):
                self.notes.warn(warning)

    def _keep_times(self, name: str, times: np.ndarray) -> None:
        unknown = np.isnan(times) & self.kept
        if unknown.sum() == self.kept.sum():
            del self.roles["time"]
            self.notes.warn(
                f"The column {name!r} holds no readable dates, so it is not used as the time."
            )
            return
        if unknown.any():
            example = describe_rows(self.table, unknown.nonzero()[0])[0]
            self.notes.warn(
                f"{unknown.sum():,} rows have no readable time ({example}). They are kept, and "
                "count as the earliest."
            )
        self.columns["time"] = times

    def _sort_other_columns(self) -> None:
        """Each describes the user, the item or the moment, or is left out."""
        names, chosen = self.table.column_names, self.options.context_columns
        context = [find_column(names, name, "context_columns") for name in chosen or ()]
        if clash := set(context) & set(self.roles.values()):
            raise InputError(f"The column {clash.pop()!r} is given two roles.", "context_columns")
        if "title" in self.roles and not self.options.title_column:
            self._check_titles()
        others = [name for name in names if name not in (*self.roles.values(), *context)]
        unused = others[limits.MAX_FEATURES :]
        for name in others[: limits.MAX_FEATURES]:
            side = attributes.side_of(*self._sample(name))
            if side in SIDES:
                self.described[side].append(name)
            elif side == "context" and chosen is None:
                context.append(name)
            else:
                unused.append(name)
        for name in context:
            feature, codes = attributes.context_feature(
                name, self.table[name], self.kept, self.options.decimal
            )
            if feature:
                self.context.append(feature)
                self.columns[feature.name] = codes
                self.roles[feature.name] = name
        if unused:
            self.notes.warn(
                f"Not used: {', '.join(unused[:12])}. Any column can be chosen as context."
            )

    def _sample(self, name: str) -> tuple[pa.ChunkedArray, np.ndarray, np.ndarray]:
        """A column's cells in some of the kept rows, with their users and items."""
        rows, step = np.zeros_like(self.kept), len(self.kept) // SAMPLE_ROWS + 1
        rows[self.kept.argmax() :: step] = True
        rows &= self.kept
        return self.table[name].filter(rows), self.columns["user"][rows], self.columns["item"][rows]

    def _check_titles(self) -> None:
        """A review's title or a customer's name changes among the rows of one item."""
        cells, _, items = self._sample(self.roles["title"])
        if len(np.unique(items)) < len(items) and attributes.commonest(cells, items)[1] < 0.5:
            del self.roles["title"]

    def _pairs(self) -> np.ndarray:
        """One number for each user and item, and a different one for each dropped row."""
        items, dropped = len(self.ids["item"]), (~self.kept).nonzero()[0]
        possible = len(self.ids["user"]) * items
        # Narrow numbers take half the memory, and sort faster.
        pairs = self.columns["user"].astype(np.min_scalar_type(possible + len(dropped)))
        pairs *= items
        np.add(pairs, self.columns["item"].view(np.uint32), out=pairs, casting="unsafe")
        pairs[dropped] = possible + np.arange(len(dropped))
        return pairs

    def _merge_repeats(self) -> None:
        """Keep the latest of a user's rows for an item, so that none leaks across a split."""
        pairs = self._pairs()
        pairs.sort()
        repeated = pairs[1:][pairs[1:] == pairs[:-1]]
        del pairs
        if not len(repeated):
            return
        positions = pd.Series(self._pairs(), copy=False).isin(repeated).to_numpy().nonzero()[0]
        rows = pd.DataFrame(
            {name: column[positions] for name, column in self.columns.items()}, positions
        )
        # With given files the earliest part wins, and nothing of a later part is added to it.
        order = {name: name == "time" for name in ("part", "time") if name in rows}
        rows = rows.sort_values(
            [*order], ascending=[*order.values()], na_position="first", kind="stable"
        )
        same = [*SIDES, *(feature.name for feature in self.context)]
        if self.value_kind == "counts":
            totals = rows.groupby([*same, *({"part"} & order.keys())])["rating"].transform("sum")
            self.columns["rating"][rows.index] = totals
        earlier = rows.duplicated(same, keep="last")
        merged = np.zeros(len(self.kept), bool)
        merged[rows.index[earlier]] = True
        self._drop("repeat merged", merged)
        if apart := rows[~earlier].duplicated([*SIDES]).sum():
            self.notes.warn(
                f"{apart:,} rows repeat a user and an item in another context. They are kept, so "
                "a pair can be both trained and tested on."
            )

    def _counts(self, side: str) -> np.ndarray:
        return np.bincount(self.columns[side][self.kept], minlength=len(self.ids[side]))

    def _filter(self) -> None:
        options = self.options
        if options.sample_users:
            drawn = np.random.default_rng(0).permutation(self._counts("user").nonzero()[0])
            self._drop(
                "user not in the sample",
                ~np.isin(self.columns["user"], drawn[: options.sample_users]),
            )
        minimums = {"user": options.min_user_interactions, "item": options.min_item_interactions}
        before = None
        while before != (before := self.kept.sum()):  # dropping users thins items, and back
            for side, minimum in minimums.items():
                if minimum:
                    few = self._counts(side) < minimum
                    self._drop(f"{side} has too few interactions", few[self.columns[side]])

    def _close_gaps(self) -> None:
        """Number what is left as if the dropped rows had never been there."""
        for name in self.columns:
            self.columns[name] = self.columns[name][self.kept]
        for side in SIDES:
            used = pd.unique(self.columns[side])
            codes = np.empty(len(self.ids[side]), np.int32)
            codes[used] = np.arange(len(used))
            self.columns[side], self.ids[side] = codes[self.columns[side]], self.ids[side][used]

    def _per_owner(self, name: str, side: str) -> pa.ChunkedArray:
        return attributes.commonest(self.table[name].filter(self.kept), self.columns[side])[0]

    def _catalogue(self, tables: dict[str, pa.Table]) -> Catalogue:
        features: list[Feature] = []
        titles = self._per_owner(self.roles["title"], "item") if "title" in self.roles else None
        for side in SIDES:
            columns = {name: self._per_owner(name, side) for name in self.described[side]}
            if side in tables:
                table = attributes.join_table(
                    side, tables[side], self.ids[side], self.roles[side], self.notes
                )
                columns |= dict(zip(table.column_names, table.columns, strict=True))
                if side == "item" and (title := attributes.title_column(table)):
                    titles = columns.pop(title)
            for name, column in columns.items():
                if feature := attributes.make_feature(side, name, column, self.options.decimal):
                    features.append(feature)
                    self.roles[feature.name] = name
        if len(features := features + self.context) > limits.MAX_FEATURES:
            raise InputError(
                f"There are {len(features)} features; the limit is {limits.MAX_FEATURES}."
            )
        item_ids = self.ids["item"].tolist()
        named = item_ids if titles is None else attributes.texts_of(titles)
        named = [title or item for title, item in zip(named, item_ids, strict=True)]
        return Catalogue(self.ids["user"].tolist(), item_ids, named, features)
