"""Negative sampling on the CPU."""

from numpy import int64, ndarray

from recsys_core.kernels.compiling import kernel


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
