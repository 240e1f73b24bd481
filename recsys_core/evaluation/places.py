"""Where held-out items stand in lists."""

import numpy as np
from scipy import sparse

from recsys_core.metrics.lists import Places
from recsys_core.scoring.lists import Entries


def place(
    lists: Entries, query: np.ndarray, item: np.ndarray, k: int, shares_ties: bool = False
) -> Places:
    """Of the held-out `item` of each `query`.

    With `shares_ties`, equal scores earn what a random order among them would earn on average.
    """
    starts_tie = np.ones(len(lists.rank), bool)
    if shares_ties:
        starts_tie[1:] = (lists.rank[1:] == 1) | (lists.score[1:] != lists.score[:-1])
    tie = starts_tie.cumsum()  # from 1, as 0 stands for an item that is not listed
    above, tied = np.append(k, lists.rank[starts_tie] - 1), np.bincount(tie, minlength=1).clip(1)
    shape = [
        1 + max(a.max(initial=0), b.max()) for a, b in ((lists.query, query), (lists.item, item))
    ]
    own = sparse.csr_array((tie, (lists.query, lists.item)), tuple(shape))[query, item]
    return Places(above[own], tied[own])
