"""Narrow many scores down to a few that are sure to hold the best, so that little is sorted."""

from math import isqrt
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse

LOWEST = np.finfo(np.float32).min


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
    """Cut a query's candidates into `depth` runs. So many reach the lowest of their maxima.

    Also gives that bound for each query. It is -inf where the query has too few.
    """
    starts, values = scores.indptr[:-1], scores.data
    lengths = np.diff(scores.indptr)
    least = np.full(len(lengths), -np.inf, np.float32)
    if (is_long := lengths >= depths).any():
        runs = np.where(is_long, depths, lengths > 0)
        query, run = spread(runs)
        maxima = np.maximum.reduceat(values, starts[query] + run * lengths[query] // runs[query])
        least[runs > 0] = np.minimum.reduceat(maxima, np.flatnonzero(run == 0))
        least[~is_long | np.isnan(least)] = -np.inf
    kept = np.flatnonzero(values >= np.maximum(least, LOWEST).repeat(lengths))
    query = np.arange(len(lengths)).repeat(np.diff(np.searchsorted(kept, scores.indptr)))
    return Shortlist(query, scores.indices[kept], values[kept]), least


def spread(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For `counts` places in each row: every place's row, and its number there from 0."""
    rows = np.arange(len(counts)).repeat(counts)
    return rows, np.arange(len(rows)) - (counts.cumsum() - counts)[rows]
