"""What a data set's rows decide of its protocol: the usual split, and who has no say in it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Summary
from recsys_core.splits.dislikes import holds_showings
from recsys_core.splits.periods import FEWEST_ROWS_TO_HOLD_OUT, find_periods
from recsys_core.splits.protocol import possible_splits

KNOWN_SHARE = 0.5
FEWEST_USERS = 10
BUSY_QUANTILE, TIMES_A_BUSY_USER = 0.95, 20
SHARE_OF_ROWS = 0.03


def usual_split(events: pd.DataFrame, data: Summary) -> str:
    """From the events that count: the positives, or a click table's rows, that have a time.

    With times, nobody is judged on their own past.
    """
    if data.has_given_split:
        return "given"
    is_timed = data.has_time and data.untimed_rows <= data.rows / 2
    if not is_timed or not events["time"].min() < events["time"].max():
        return "random"
    times, users = events["time"].to_numpy(), events["user"].to_numpy()
    part = find_periods(times).part_of(times)
    has_periods = np.bincount(part, minlength=3).all()
    are_opinions = data.value_kind in ("stars", "binary") and not holds_showings(data)
    if has_periods and (not are_opinions or _knows_enough(users, part)):
        return "time"
    if "latest" in possible_splits(data) and np.bincount(users).max() >= FEWEST_ROWS_TO_HOLD_OUT:
        return "latest"
    return "time" if has_periods else "random"


def _knows_enough(users: np.ndarray, part: np.ndarray) -> bool:
    """Many people rate all in one sitting, and a later period then tests only newcomers."""
    rows = [np.bincount(users[part == n], minlength=users.max() + 1) for n in range(3)]
    known = rows[0] > 0
    return all(
        np.average(known, weights=weights) >= KNOWN_SHARE
        for held_out in rows[1:]
        for weights in (held_out, held_out > 0)
    )


def find_outsized(users: np.ndarray) -> list[int]:
    """The codes of users with so many rows, as a bot has, that they would decide for everyone."""
    rows = np.bincount(users)
    if len(rows) < FEWEST_USERS:
        return []
    busy = np.quantile(rows, BUSY_QUANTILE, method="lower")
    most = max(TIMES_A_BUSY_USER * busy, SHARE_OF_ROWS * len(users))
    return np.flatnonzero(rows > most).tolist()


def without_users(events: pd.DataFrame, users: Sequence[int]) -> pd.DataFrame:
    return events[~events["user"].isin(users)] if users else events
