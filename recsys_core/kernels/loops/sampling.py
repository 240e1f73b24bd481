"""Negative sampling on the CPU, for drawn negatives and for those within a batch."""

import numpy as np
from numpy import int64, ndarray, uint64

from recsys_core.kernels.loops.jit import kernel, prefetch

USERS_AHEAD = 4


@kernel
def skip_seen(starts: ndarray, gaps: ndarray, users: ndarray, ranks: ndarray) -> None:
    """Turn each rank among a user's unseen items into a place among all items, in place."""
    lows = np.empty(ranks.shape[1], int64)
    for n in range(len(users)):
        start = int64(starts[users[n]])
        count, lows[:] = int64(starts[users[n] + 1]) - start, start
        # A user's binary searches go in step, so that they wait for memory together.
        while count:
            half = (count + 1) >> 1
            for draw in range(len(lows)):
                is_below = (gaps[uint64(lows[draw] + half - 1)] - ranks[n, draw] - 1) >> 63
                lows[draw] += half & is_below  # a mask, as a branch would be mispredicted
            count -= half
        for draw in range(len(lows)):
            ranks[n, draw] += lows[draw] - start


@kernel
def mark_seen(
    starts: ndarray, seen: ndarray, item_count: int, users: ndarray, items: ndarray, out: ndarray
) -> None:
    """out[n, m]: whether users[n] has items[m]."""
    last_column = np.zeros(item_count, np.int32)  # counted from 1, as is each one's earlier twin
    earlier = np.empty(len(items), np.int32)
    for m in range(len(items)):
        earlier[m], last_column[items[m]] = last_column[items[m]], m + 1
    out[:] = False
    for n in range(len(users)):
        if n + USERS_AHEAD < len(users):
            prefetch(int64(seen.ctypes.data) + starts[users[n + USERS_AHEAD]] * seen.itemsize)
        for place in range(starts[users[n]], starts[users[n] + 1]):
            column = last_column[uint64(seen[uint64(place)])]
            while column:
                out[n, column - 1], column = True, earlier[column - 1]
