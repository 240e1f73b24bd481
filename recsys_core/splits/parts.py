"""The parts of a split as tables in the user's own ids, for training a model elsewhere."""

from dataclasses import dataclass, replace

import pandas as pd

from recsys_core.data.dataset import Dataset
from recsys_core.splits.holdout import PART_NAMES, TRAIN, hold_out
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import merged_rows


@dataclass(frozen=True, eq=False, repr=False)
class Parts:
    """Each has user and item, and any of rating, time, event, price, quantity, line_total,
    order_id, the context columns and like.

    Those of a click table have `row`, a number to give back with each score, and its own columns.
    """

    train: pd.DataFrame
    valid: pd.DataFrame
    test: pd.DataFrame

    def __repr__(self) -> str:
        rows = f"{len(self.train):,} training, {len(self.valid):,} validation"
        return f"<Parts: {rows} and {len(self.test):,} test rows>"


def parts_of(data: Dataset, protocol: Protocol) -> Parts:
    """Ranking keeps every event, as a model may use their number and their times."""
    task, holdout = protocol.task, hold_out(data, protocol)
    frames = []
    for number, name in enumerate(PART_NAMES):
        events = holdout.events[holdout.of(number)]
        if not task.ranks:
            events = merged_rows(events, data, protocol, number, by_context=number == TRAIN)
            if data.summary.repeated_rows:  # a row may then stand for several purchases
                events = events.drop(columns=data.summary.purchase_columns)
        if in_time := [column for column in ("time", "order") if column in events]:
            events = events.sort_values(in_time, kind="stable") if data.summary.is_log else events
        events = events.sort_values("row") if "row" in events else events
        frame = replace(data, coded=events.reset_index(drop=True)).to_frame()
        if task.has_classes:
            task.check_part(events["rating"].to_numpy(), name, protocol.description)
        if "row" in events:
            frame.insert(0, row_column([*frame]), events["row"].to_numpy())
        elif task.has_classes:
            frame["like"] = task.targets(frame["rating"].to_numpy()).astype(int)
        frames.append(frame)
    return Parts(*frames)


def row_column(names: list[str]) -> str:
    """What the rows' numbers are called beside these columns."""
    name = "row"
    while name in names:
        name += "_"
    return name
