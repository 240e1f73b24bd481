"""Negative sampling on the CPU, for drawn negatives and for those within a batch."""

import numpy as np
from numpy import int64, ndarray, uint64

from recsys_core.training.kernels.jit import kernel


@kernel
def skip_seen(starts: ndarray, gaps: ndarray, users: ndarray, ranks: ndarray) -> None:
    """Turn each rank among a user's unseen items into a place among all items, in place."""
    for n in range(len(users)):
        start, end = int64(starts[users[n]]), int64(starts[users[n] + 1])
        for draw in range(ranks.shape[1]):
            low, count, rank = start, end - start, ranks[n, draw]
            while count > 1:  # a binary search with no branch to mispredict
                half = count >> 1
                low += half * (gaps[low + half - 1] <= rank)
                count -= half
            ranks[n, draw] = rank + low - start + (count == 1 and gaps[low] <= rank)


@kernel
def mark_seen(
    starts: ndarray, seen: ndarray, item_count: int, users: ndarray, items: ndarray, out: ndarray
) -> None:
    """out[n, m]: whether users[n] has items[m]."""
    last_owner = np.full(item_count, -1, np.int32)
    for n in range(len(users)):
        for place in range(starts[users[n]], starts[users[n] + 1]):
            last_owner[uint64(seen[uint64(place)])] = n
        for m in range(len(items)):
            out[n, m] = last_owner[uint64(items[m])] == n
