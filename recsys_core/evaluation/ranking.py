"""Judge top-k lists. Tied scores earn what a random order among them would earn on average."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.special import gammaln
from torch import Tensor


class Judged(NamedTuple):
    ndcg: np.ndarray  # per query
    recall: np.ndarray
    hit: np.ndarray
    found: np.ndarray  # per target: its chance of being in the list
    top: np.ndarray  # [queries, k] columns, -1 where there are too few candidates


def judge(scores: Tensor, query: np.ndarray, column: np.ndarray, k: int) -> Judged:
    """`scores` is [queries, candidates], -inf if excluded. Target n is at query[n], column[n]."""
    queries = len(scores)
    best, top = (part.numpy() for part in scores.topk(min(k, scores.shape[1])))
    own = scores.numpy()[query, column]
    above, tied = (best[query] > own[:, None]).sum(1), (best[query] == own[:, None]).sum(1)
    # A tie with the last of the list may go on beyond it.
    at_edge = (own == best[query, -1]) & np.isfinite(own)
    edge_queries, edge_of = np.unique(query[at_edge], return_inverse=True)
    tied[at_edge] = (scores.numpy()[edge_queries] == best[edge_queries, -1:]).sum(1)[edge_of]
    places = np.minimum(tied, k - above) * np.isfinite(own)
    found = places / np.maximum(tied, 1)

    gains = np.r_[0, (1 / np.log2(np.arange(2, k + 2))).cumsum()]
    gain = (gains[above + places] - gains[above]) / np.maximum(tied, 1)
    targets = np.bincount(query, minlength=queries)
    ndcg = np.bincount(query, gain, queries) / gains[np.minimum(targets, k)]
    recall = np.bincount(query, found, queries) / targets

    hit = np.zeros(queries)
    in_tie = np.bincount(query[at_edge], minlength=queries)[query[at_edge]]
    hit[query[at_edge]] = 1 - _chance_of_none(tied[at_edge], in_tie, places[at_edge])
    hit[query[found == 1]] = 1
    return Judged(ndcg, recall, hit, found, np.where(np.isfinite(best), top, -1))


def _chance_of_none(pool: np.ndarray, wanted: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """That `drawn` of `pool`, without replacement, include none of the `wanted`."""
    spare = pool - wanted - drawn
    ways = gammaln(pool - wanted + 1) - gammaln(spare.clip(0) + 1)
    return np.where(spare < 0, 0, np.exp(ways - gammaln(pool + 1) + gammaln(pool - drawn + 1)))


def is_flat(scores: Tensor) -> bool:
    """Whether no query tells any two of its candidates apart."""
    lowest = scores.nan_to_num(neginf=torch.inf).amin(1)
    return bool((scores.amax(1) <= lowest).all())
