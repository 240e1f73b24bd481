"""Narrow many scores down to a few that are sure to hold the best, so that little is sorted."""

from math import isqrt
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse

LOWEST = np.finfo(np.float32).min
RUNS_PER_PLACE = 3


class Shortlist(NamedTuple):
    """One value for each candidate, in no order."""

    query: np.ndarray
    item: np.ndarray
    score: np.ndarray

    def take(self, positions: np.ndarray) -> "Shortlist":
        return Shortlist(*(column[positions] for column in self))


def of_every_item(scores: np.ndarray, k: int) -> Shortlist:
    """Deal the items into groups. None of the k best is under the k-th highest group maximum."""
    width = scores.shape[1]
    groups = -(-width // isqrt(width // k))
    whole = width // groups * groups
    maxima = torch.from_numpy(scores)[:, :whole].unflatten(1, (-1, groups)).amax(1).numpy()
    rest = maxima[:, : width - whole]
    np.maximum(rest, scores[:, whole:], out=rest)
    if np.isnan(maxima).any():
        return of_every_item(np.where(np.isnan(scores), -np.inf, scores), k)
    least = np.maximum(np.partition(maxima, -k)[:, -k], LOWEST)
    query, group = np.divmod(np.flatnonzero(maxima >= least[:, None]), groups)
    items = group[:, None] + np.arange(0, width, groups)
    found = scores.reshape(-1).take(items + width * query[:, None], mode="clip")
    kept = np.flatnonzero((found >= least[query, None]) & (items < width))
    return Shortlist(query[kept // items.shape[1]], items.take(kept), found.take(kept))


def of_candidates(scores: sparse.csr_array, depths: np.ndarray) -> tuple[Shortlist, np.ndarray]:
    """Cut a query's candidates into runs. None of the best is under their `depth`-th maximum.

    Also gives that bound for each query. It is -inf where the query has too few.
    """
    starts, values, lengths = scores.indptr[:-1], scores.data, np.diff(scores.indptr)
    least = np.full(len(lengths), -np.inf, np.float32)
    if (is_long := lengths >= depths).any():
        runs = np.minimum(lengths, np.where(is_long, RUNS_PER_PLACE * depths, 1))
        query, run = spread(runs)
        maxima = np.fmax.reduceat(values, starts[query] + run * lengths[query] // runs[query])
        keys = sort_keys(query, np.fmax(maxima, -np.inf))
        keys.sort()
        least[is_long] = scores_of(keys[(runs.cumsum() - runs + depths - 1)[is_long]])
    kept = np.flatnonzero(values >= np.maximum(least, LOWEST).repeat(lengths))
    query = np.arange(len(lengths)).repeat(np.diff(np.searchsorted(kept, scores.indptr)))
    return Shortlist(query, scores.indices[kept], values[kept]), least


def sort_keys(query: np.ndarray, score: np.ndarray) -> np.ndarray:
    """Numbers in the order of the queries, and of falling scores. They sort many times faster."""
    return query.astype(np.uint64) << 32 | _falling((score + 0).view(np.int32))  # no minus zero


def scores_of(keys: np.ndarray) -> np.ndarray:
    return _falling(keys.astype(np.uint32).view(np.int32)).view(np.float32)


def _falling(bits: np.ndarray) -> np.ndarray:
    """A float's bits as a number that falls as the float rises, and back again."""
    return (bits ^ (~(bits >> 31) & 0x7FFFFFFF)).view(np.uint32)


def spread(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For `counts` places in each row: every place's row, and its number there from 0."""
    rows = np.arange(len(counts)).repeat(counts)
    return rows, np.arange(len(rows)) - (counts.cumsum() - counts)[rows]
