"""The metrics of top-k lists. Equal scores earn what a random order would earn on average."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from recsys_core.metrics.metric import Estimate, mean_of, metric
from recsys_core.metrics.purchases import Purchases
from recsys_core.metrics.shown import Shown

NONE = np.zeros(0, int)


class Places(NamedTuple):
    """Where each held-out item stands in its list."""

    above: np.ndarray  # the items that score higher; k if it is not in the list
    tied: np.ndarray  # those that score the same, itself included; at least 1

    def chance_listed(self, k: int) -> np.ndarray:
        return np.minimum(self.tied, k - self.above) / self.tied


class Ties(NamedTuple):
    """Each is one user's listed held-out items that score the same. A user's best comes first."""

    user: np.ndarray
    above: np.ndarray
    size: np.ndarray  # all the items that have this score
    wanted: np.ndarray  # the held-out ones
    sharing: np.ndarray  # the same, but no more than `size`
    slots: np.ndarray  # the places that it has within the list
    is_first: np.ndarray


@dataclass(frozen=True, eq=False)
class Lists:
    """The judged users' lists, and where their held-out items stand. Users are numbered from 0.

    With context, a user's items stand in different lists and can share a place, so sums are capped.
    """

    k: int
    user: np.ndarray  # of each held-out item
    places: Places
    # For the metrics of the lists themselves.
    listed_user: np.ndarray = field(default_factory=NONE.copy)  # for each place in each list
    listed_item: np.ndarray = field(default_factory=NONE.copy)
    item_shares: np.ndarray = field(default_factory=NONE.copy)  # of training users who have each
    catalogue_size: int = 0  # the items that a list may hold
    purchases: Purchases | None = None  # whose rows are the held-out items here
    shown: Shown | None = None

    @cached_property
    def held_out(self) -> np.ndarray:
        """[users]: how many items each has held out."""
        return np.bincount(self.user)

    @cached_property
    def hits(self) -> np.ndarray:
        """[users]: how many of those are in the list."""
        return np.bincount(self.user, self.places.chance_listed(self.k))

    @cached_property
    def ties(self) -> Ties:
        listed = np.c_[self.user, *self.places][self.places.chance_listed(self.k) > 0]
        distinct, wanted = np.unique(listed, axis=0, return_counts=True)
        user, above, size = distinct.T
        sharing, slots = np.minimum(wanted, size), np.minimum(size, self.k - above)
        return Ties(user, above, size, wanted, sharing, slots, np.diff(user, prepend=-1) != 0)

    def by_user(self, users: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        """[users]: the sum of the values of each."""
        return np.bincount(users, values, len(self.held_out))


@metric("NDCG", "How near the top of the list the held-out items are; 1 is best.")
def ndcg(lists: Lists) -> Estimate:
    return mean_of(ndcg_by_user(lists))


def gains_of_top(k: int) -> np.ndarray:
    """[k + 1]: what hits in that many first places earn together."""
    return np.r_[0, (1 / np.log2(np.arange(2, k + 2))).cumsum()]


def ndcg_by_user(lists: Lists) -> np.ndarray:
    ties, gains = lists.ties, gains_of_top(lists.k)
    gain = gains[ties.above + ties.slots] - gains[ties.above]
    best = gains[np.minimum(lists.held_out, lists.k)]
    return (lists.by_user(ties.user, ties.wanted * gain / ties.size) / best).clip(max=1)


@metric(
    "New-item NDCG",
    "NDCG of the items that had no history, ranked among themselves for known users who took one.",
)
def new_item_ndcg(lists: Lists) -> Estimate:
    """It is given lists of its own, by evaluation/new_items.py."""
    return ndcg(lists)


@metric("Recall", "The share of a user's held-out items that make the list.")
def recall(lists: Lists) -> Estimate:
    return mean_of(lists.hits / lists.held_out)


@metric("Precision", "The share of a list's places that hold a held-out item.")
def precision(lists: Lists) -> Estimate:
    return mean_of((lists.hits / lists.k).clip(max=1))


@metric("Hit rate", "The share of lists that hold at least one held-out item.", is_share=True)
def hit(lists: Lists) -> Estimate:
    return mean_of(hit_by_user(lists))


def hit_by_user(lists: Lists) -> np.ndarray:
    ties, missed = lists.ties, np.ones(len(lists.held_out))
    np.multiply.at(missed, ties.user, _chance_of_none(ties.size, ties.sharing, ties.slots))
    return 1 - missed


def _chance_of_none(pool: np.ndarray, wanted: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """That `drawn` of `pool`, without replacement, include none of the `wanted`."""
    spare = pool - wanted - drawn
    ways = gammaln(pool - wanted + 1) - gammaln(spare.clip(0) + 1)
    return np.where(spare < 0, 0, np.exp(ways - gammaln(pool + 1) + gammaln(pool - drawn + 1)))


@metric("MRR", "One over the place of a list's first held-out item; 1 is best.")
def mrr(lists: Lists) -> Estimate:
    ties = lists.ties
    slots, total, none_yet = ties.slots * ties.is_first, np.zeros(len(ties.user)), 1.0
    for slot in range(slots.max(initial=0)):
        here = none_yet * (ties.sharing / (ties.size - slot).clip(1)).clip(max=1) * (slot < slots)
        total += here / (ties.above + slot + 1)
        none_yet -= here
    return mean_of(lists.by_user(ties.user, total))


@metric("MAP", "Precision at each held-out item's place, averaged; 1 is best.")
def map(lists: Lists) -> Estimate:
    ties, reciprocals = lists.ties, np.r_[0, (1 / np.arange(1, lists.k + 1)).cumsum()]
    reciprocal = reciprocals[ties.above + ties.slots] - reciprocals[ties.above]
    earlier = ties.wanted.cumsum() - ties.wanted
    earlier -= earlier[ties.is_first][ties.is_first.cumsum() - 1]
    # Each place further into a tie has this many more of the user's items before it.
    crowding = (ties.sharing - 1) / (ties.size - 1).clip(1)
    precisions = (earlier + 1) * reciprocal + crowding * (
        ties.slots - (ties.above + 1) * reciprocal
    )
    total = lists.by_user(ties.user, ties.wanted * precisions / ties.size)
    return mean_of((total / np.minimum(lists.held_out, lists.k)).clip(max=1))


@metric("Coverage", "The share of the catalogue that appears in any list.")
def coverage(lists: Lists) -> Estimate:
    """A user's influence is the items that only their list holds, as in the jackknife."""
    lists_of, size = np.bincount(lists.listed_item), lists.catalogue_size
    own = lists.by_user(lists.listed_user, lists_of[lists.listed_item] == 1) / size
    return Estimate(float(np.count_nonzero(lists_of) / size), own - own.mean())


@metric(
    "Novelty", "How rare the listed items are, in bits: one more is half as common.", most=np.inf
)
def novelty(lists: Lists) -> Estimate:
    bits = lists.by_user(lists.listed_user, -np.log2(lists.item_shares[lists.listed_item]))
    return mean_of(bits / lists.by_user(lists.listed_user).clip(1))
