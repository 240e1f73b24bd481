"""Rows that repeat a user and an item: how common they are, and how a part merges them."""

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Repeats
from recsys_core.splits.periods import find_periods, tenth_of

COMMON_SHARE = 0.1
SAME_VISIT_SECONDS = 3600


def repeats_earlier_row(users: np.ndarray, items: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Among the kept rows. Most rating files have none, which one sort shows."""
    pairs = _pair_numbers(users, items, kept)
    pairs.sort()
    repeated, marks = pairs[1:][pairs[1:] == pairs[:-1]], np.zeros(len(kept), bool)
    del pairs
    if len(repeated):
        series = pd.Series(_pair_numbers(users, items, kept), copy=False)
        series = series[series.isin(repeated)]
        marks[series.index[series.duplicated()]] = True
    return marks


def _pair_numbers(users: np.ndarray, items: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """One number for each user and item, and a different one for each dropped row."""
    width, dropped = int(items.max()) + 1, (~kept).nonzero()[0]
    possible = (int(users.max()) + 1) * width
    # Narrow numbers take half the memory, and sort faster.
    pairs = users.astype(np.min_scalar_type(possible + len(dropped)))
    pairs *= width
    np.add(pairs, items.view(np.uint32), out=pairs, casting="unsafe")
    pairs[dropped] = possible + np.arange(len(dropped))
    return pairs


def measure_repeats(events: pd.DataFrame) -> Repeats:
    """Coming back is the same kind of event an hour or more later: a view, then a purchase, is not.

    Only the answers are kept, so that a protocol can be settled without the rows.
    """
    by_split, turns = {}, np.zeros(0)
    times: np.ndarray | None
    same = [events[name] for name in ("user", "item", "event") if name in events]
    if "time" in events:
        times = events["time"].to_numpy()
        first = pd.Series(times, events.index).groupby(same, sort=False).transform("min").to_numpy()
        again = times >= first + SAME_VISIT_SECONDS
        turns = _turns(times, again)
        by_split["time"] = is_common_before(turns, find_periods(times).valid)
    else:
        times = events["order"].to_numpy() if "order" in events else None
        again = pd.concat(same, axis=1).duplicated().to_numpy()
    if "part" in events:
        by_split["given"] = _is_common(again[events["part"] == 0])
    elif times is not None:
        users = events["user"].to_numpy()
        from_last = pd.Series(times).groupby(users).rank(ascending=False)
        by_split["latest"] = _is_common(again[from_last > 2 * tenth_of(np.bincount(users))[users]])
        by_split["leave-last-out"] = _is_common(again[from_last > 2])
    return Repeats(by_split, turns.tolist())


def is_common_before(turns: np.typing.ArrayLike, moment: float) -> bool:
    return bool(np.searchsorted(turns, moment) % 2)


def _is_common(again: np.ndarray) -> bool:
    return bool(again.any() and again.mean() >= COMMON_SHARE)


def _turns(times: np.ndarray, again: np.ndarray) -> np.ndarray:
    moments, moment = np.unique(times, return_inverse=True)
    shares = np.bincount(moment, again).cumsum() / np.bincount(moment).cumsum()
    return moments[np.diff(shares >= COMMON_SHARE, prepend=False)]


def merge_repeats(events: pd.DataFrame, sums: bool, apart: list[str]) -> pd.DataFrame:
    """The latest row of each pair, or of each pair in each context that is kept `apart`.

    It gets the weight of the pair's weightiest event and, with `sums`, the pair's total.
    """
    pairs, merged = events.groupby("pair", sort=False), {}
    if sums:
        merged["rating"] = pairs["rating"].transform("sum")
    if "weight" in events:
        merged["weight"] = pairs["weight"].transform("max")
    return events.assign(**merged).drop_duplicates(["pair", *apart], keep="last")
