"""The best k of each row of scores."""

from typing import NamedTuple

import numpy as np

from recsys_core.evaluation.top_k import largest


class Entries(NamedTuple):
    """One value for each place in each list."""

    query: np.ndarray
    rank: np.ndarray  # from 1
    item: np.ndarray
    score: np.ndarray

    @classmethod
    def joined(cls, parts: list["Entries"]) -> "Entries":
        return cls(*map(np.concatenate, zip(np.zeros((4, 0), int), *parts, strict=True)))

    def take(self, positions: np.ndarray) -> "Entries":
        return Entries(*(column[positions] for column in self))


def best_of(scores: np.ndarray, k: int, counts: np.ndarray) -> Entries:
    """`scores` is [queries, items], -inf where excluded. Of equals, the better known goes first."""
    best, top = largest(scores, min(k + 1, scores.shape[1]))
    # Rows with a tie for the last place, or with a score that is no number.
    is_tied = (best[:, k:] == best[:, k - 1 : k]).any(1) & np.isfinite(best[:, -1])
    unsettled = (is_tied | ~(best < np.inf).all(1)).nonzero()[0]
    best, top = best[:, :k], top[:, :k]
    for row in unsettled:
        own = np.nan_to_num(scores[row], nan=-np.inf, neginf=-np.inf)
        last = np.partition(own, -top.shape[1])[-top.shape[1]]
        above, tied = (own > last).nonzero()[0], (own == last).nonzero()[0]
        top[row] = np.r_[above, tied[np.argsort(-counts[tied], kind="stable")]][:k]
        best[row] = own[top[row]]
    order = np.lexsort((top, -counts[top], -best))
    best, top = (np.take_along_axis(each, order, 1) for each in (best, top))
    query, place = np.isfinite(best).nonzero()
    return Entries(query, place + 1, top[query, place], best[query, place])
