"""The metrics of top-k lists."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from recsys_core.scoring.lists import Entries


class Places(NamedTuple):
    """Where each held-out item stands in its list."""

    above: np.ndarray  # the items that score higher; k if it is not in the list
    tied: np.ndarray  # those that score the same, itself included; at least 1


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


def chance_listed(places: Places, k: int) -> np.ndarray:
    return np.minimum(places.tied, k - places.above) / places.tied


def list_metrics(places: Places, user: np.ndarray, k: int) -> dict[str, np.ndarray]:
    """For each user, numbered from 0, given the user of each held-out item.

    With context, a user's items stand in different lists and can share a place, so sums are capped.
    """
    targets, found = np.bincount(user), chance_listed(places, k)
    hits, best_case = np.bincount(user, found), np.minimum(targets, k)
    # A block is a user's listed items that tie. The best block comes first.
    blocks, wanted = np.unique(np.c_[user, *places][found > 0], axis=0, return_counts=True)
    owner, above, tied = blocks.T
    is_first = np.diff(owner, prepend=-1) != 0
    earlier = wanted.cumsum() - wanted
    earlier -= earlier[is_first][is_first.cumsum() - 1]
    slots, sharing = np.minimum(tied, k - above), np.minimum(wanted, tied)

    def summed(by_block: np.ndarray) -> np.ndarray:
        return np.bincount(owner, by_block, len(targets))

    ranks = np.arange(1, k + 1)
    gains, reciprocals = (np.r_[0, each.cumsum()] for each in (1 / np.log2(ranks + 1), 1 / ranks))
    gain, reciprocal = (each[above + slots] - each[above] for each in (gains, reciprocals))
    # Each place further into a tie has this many more of the user's items before it.
    crowding = (sharing - 1) / (tied - 1).clip(1)
    precisions = (earlier + 1) * reciprocal + crowding * (slots - (above + 1) * reciprocal)
    missed = np.ones(len(targets))
    np.multiply.at(missed, owner, _chance_of_none(tied, sharing, slots))
    return {
        "ndcg": (summed(wanted * gain / tied) / gains[best_case]).clip(max=1),
        "recall": hits / targets,
        "hit": 1 - missed,
        "precision": (hits / k).clip(max=1),
        "mrr": summed(_first_reciprocal(above, tied, sharing, slots * is_first)),
        "map": (summed(wanted * precisions / tied) / best_case).clip(max=1),
    }


def _first_reciprocal(
    above: np.ndarray, tied: np.ndarray, wanted: np.ndarray, slots: np.ndarray
) -> np.ndarray:
    """The mean of 1 / rank of the first wanted item in a tie, or 0 if it is beyond the slots."""
    total, none_yet = np.zeros(len(above)), np.ones(len(above))
    for slot in range(slots.max(initial=0)):
        here = none_yet * (wanted / (tied - slot).clip(1)).clip(max=1) * (slot < slots)
        total += here / (above + slot + 1)
        none_yet -= here
    return total


def _chance_of_none(pool: np.ndarray, wanted: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """That `drawn` of `pool`, without replacement, include none of the `wanted`."""
    spare = pool - wanted - drawn
    ways = gammaln(pool - wanted + 1) - gammaln(spare.clip(0) + 1)
    return np.where(spare < 0, 0, np.exp(ways - gammaln(pool + 1) + gammaln(pool - drawn + 1)))
